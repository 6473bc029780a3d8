//! What a handler gets and gives.

use std::{error::Error, fmt::Display, time::Duration};

use anteroom_api::{
    Id, Json, Lease, Name, Tag, Timestamp,
    queues::{ClaimedJob, Completion, Failure, NewJob},
};
use serde::{Serialize, de::DeserializeOwned};
use tokio::sync::watch;

/// One attempt at a job. Take `Task<Json>` for the payload exactly as it was put.
#[derive(Debug)]
#[non_exhaustive]
pub struct Task<P> {
    /// The job's payload, read as a `P`.
    pub payload: P,
    /// The same on every attempt, so it can key the job's side effects.
    pub id: Id,
    /// 1 the first time.
    pub attempt: u16,
    /// For calls about this attempt that the worker does not make itself.
    pub lease: Lease,
    /// When the handler is stopped, on the server's clock.
    pub timeout_at: Timestamp,
    /// The group with which the job shares worker time.
    pub group: Option<Tag>,
    /// The key under which the job waited.
    pub key: Option<Tag>,
    /// No other job with this order key runs meanwhile.
    pub order_key: Option<Tag>,
    /// What put the job, if not a caller.
    pub source: Option<Json>,
    /// Where the handler reports how far it has come.
    pub progress: Progress,
}

impl Task<Json> {
    pub(super) fn new(job: ClaimedJob, progress: Progress) -> Self {
        let ClaimedJob { payload, id, attempt, lease, timeout_at, group, key, order_key, source, .. } = job;
        Self { payload, id, attempt, lease, timeout_at, group, key, order_key, source, progress }
    }

    pub(super) fn typed<P: DeserializeOwned>(self) -> Result<Task<P>, Failed> {
        let Self { payload, id, attempt, lease, timeout_at, group, key, order_key, source, progress } = self;
        // Retried like any failure, because a newer worker may be on its way.
        let payload = payload.read().map_err(|error| Failed::new(format!("the payload does not fit: {error}")))?;
        Ok(Task { payload, id, attempt, lease, timeout_at, group, key, order_key, source, progress })
    }
}

/// Shows how far a job has come to those who read it.
#[derive(Clone, Debug)]
pub struct Progress(pub(super) watch::Sender<Json>);

impl Progress {
    /// Never waits: the latest value goes out with the next heartbeat. The server takes up to 4 KiB.
    pub fn set(&self, value: &(impl Serialize + ?Sized)) -> serde_json::Result<()> {
        self.0.send_replace(Json::of(value)?);
        Ok(())
    }
}

/// A handler's success. The default has no result, which lets the worker complete many jobs in one request.
#[derive(Clone, Debug, Default)]
pub struct Done(pub(super) Completion);

impl Done {
    /// Success with a result.
    pub fn with(result: &(impl Serialize + ?Sized)) -> Result<Self, Failed> {
        Ok(Json::of(result)?.into())
    }

    /// Puts another job in the same commit as the completion.
    pub fn then(mut self, queue: Name, job: impl Into<NewJob>) -> Self {
        self.0.then.get_or_insert_default().push(NewJob { queue: Some(queue), ..job.into() });
        self
    }
}

impl From<Json> for Done {
    fn from(result: Json) -> Self {
        Self(Completion { result: Some(result).filter(|result| !result.is_null()), then: None })
    }
}

/// A handler's failure. Any error turns into one with `?`, and the job is then tried again after the queue's backoff.
#[derive(Clone, Debug)]
pub struct Failed(pub(super) Option<Failure>);

impl Failed {
    /// Keeps a failure from being refused for its size.
    const MAX_ERROR_BYTES: usize = 4096;

    /// A failure with this text as the attempt's error, cut at 4 KiB.
    pub fn new(error: impl Display) -> Self {
        let mut error = error.to_string();
        error.truncate(error.floor_char_boundary(Self::MAX_ERROR_BYTES));
        Self(Some(Failure { error: Some(error), ..Failure::default() }))
    }

    /// Not the job's fault: it is handed back at once, without using an attempt.
    pub fn release() -> Self {
        Self(None)
    }

    /// Makes the job dead, whatever attempts it has left.
    pub fn for_good(self) -> Self {
        Self(self.0.map(|failure| Failure { retry: Some(false), retry_in: None, ..failure }))
    }

    /// Tries again after `delay`, in place of the queue's backoff.
    pub fn retry_in(self, delay: Duration) -> Self {
        Self(self.0.map(|failure| Failure { retry: None, retry_in: Some(delay.into()), ..failure }))
    }
}

impl<E: Into<Box<dyn Error + Send + Sync>>> From<E> for Failed {
    fn from(error: E) -> Self {
        let error = error.into();
        let causes = std::iter::successors(Some::<&dyn Error>(&*error), |&cause| cause.source());
        Self::new(causes.map(ToString::to_string).collect::<Vec<_>>().join(": "))
    }
}
