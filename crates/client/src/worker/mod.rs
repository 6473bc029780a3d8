//! The worker loop: `dispatch` keeps the slots full, and `attempt` sees one job through.

mod attempt;
mod dispatch;
mod task;

use std::{sync::Arc, time::Duration};

use anteroom_api::{Id, Json, Name};
use serde::de::DeserializeOwned;
pub use task::{Done, Failed, Progress, Task};
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use crate::{Client, Error};

/// Runs a handler over the jobs of one queue. Made by [`Client::worker`].
pub struct Worker {
    /// Tries once: the loop has its own reasons for when to go on.
    client: Client,
    queue: Name,
    concurrency: usize,
    lease: Duration,
    until_empty: bool,
    stopper: Stopper,
    /// Rings whenever the server has been told how an attempt ended.
    reported: Notify,
    on_report: Box<dyn Fn(&Report) + Send + Sync>,
}

impl Client {
    /// A worker for `queue`, to be set up and then run.
    pub fn worker(&self, queue: Name) -> Worker {
        Worker {
            client: self.clone().retry_for(Duration::ZERO),
            queue,
            concurrency: 1,
            lease: Duration::from_secs(30),
            until_empty: false,
            stopper: Stopper::default(),
            reported: Notify::new(),
            on_report: Box::new(log),
        }
    }
}

impl Worker {
    /// How many jobs run at once: by default 1. Jobs are claimed only for free slots, so this bounds batches too.
    ///
    /// # Panics
    /// If `slots` is 0.
    pub fn concurrency(self, slots: usize) -> Self {
        assert!(slots > 0, "a worker needs a concurrency of at least 1");
        Self { concurrency: slots, ..self }
    }

    /// How soon the server gives this worker's jobs to another if it falls silent: by default 30 s.
    pub fn lease(self, lease: Duration) -> Self {
        Self { lease, ..self }
    }

    /// Returns once no job is ready and none of its own is running. Jobs due later, retries too, are not waited for.
    pub fn until_empty(self, until_empty: bool) -> Self {
        Self { until_empty, ..self }
    }

    /// Hears how each attempt ended, in place of the log. Claims wait while it runs.
    pub fn on_report(self, listener: impl Fn(&Report) + Send + Sync + 'static) -> Self {
        Self { on_report: Box::new(listener), ..self }
    }

    /// The handle that stops this worker.
    pub fn stopper(&self) -> Stopper {
        self.stopper.clone()
    }

    /// Works until it is stopped, waiting out any absence of the server. A refused claim, as after the token is
    /// revoked, drains the worker and is returned.
    ///
    /// Each job's future is a task of its own. It is dropped at its next `await` when the job times out, is cancelled
    /// or has gone to another worker. A panic, or a payload that is not a `P`, fails that attempt alone.
    pub async fn run<P, H, F>(self, handler: H) -> Result<Summary, Error>
    where
        P: DeserializeOwned + Send + 'static,
        H: Fn(Task<P>) -> F + Send + Sync + 'static,
        F: Future<Output = Result<Done, Failed>> + Send + 'static,
    {
        let handler = Arc::new(handler);
        let start = move |task: Task<Json>| {
            let handler = handler.clone();
            tokio::spawn(async move { handler(task.typed()?).await })
        };
        dispatch::run(Arc::new(self), &start).await
    }
}

/// Stops a [`Worker`], from any task or thread.
#[derive(Clone, Debug, Default)]
pub struct Stopper {
    draining: CancellationToken,
    aborting: CancellationToken,
}

impl Stopper {
    /// Claims nothing more, and lets the running jobs finish.
    pub fn drain(&self) {
        self.draining.cancel();
    }

    /// Stops the running handlers too, and hands their jobs back without using an attempt.
    pub fn abort(&self) {
        self.drain();
        self.aborting.cancel();
    }
}

/// How one attempt went, once the server has been told.
#[derive(Clone, Debug)]
pub struct Report {
    /// The job.
    pub id: Id,
    /// 1 the first time.
    pub attempt: u16,
    /// How long the handler ran.
    pub took: Duration,
    /// What became of the job.
    pub ending: Ending,
}

/// How an attempt ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The job is completed.
    Done {
        /// What the handler gave to [`Done::with`].
        result: Option<Json>,
    },
    /// The job is tried again, unless it is `dead`.
    Failed {
        /// As the job keeps it.
        error: String,
        /// Whether that was its last attempt.
        dead: bool,
    },
    /// The handler was stopped at the job's timeout.
    TimedOut,
    /// The handler was stopped because the job was cancelled.
    Cancelled,
    /// The lease no longer held the job, or the server could not be told in time. The job may run again.
    Lost,
    /// Handed back without using an attempt.
    Released,
}

/// Counts of attempts, by how they ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Summary {
    /// Completed.
    pub done: u64,
    /// Failed or timed out.
    pub failed: u64,
    /// Cancelled, lost or released.
    pub stopped: u64,
}

fn log(Report { id, attempt, took, ending }: &Report) {
    match ending {
        Ending::Done { .. } => tracing::debug!(%id, attempt, ?took, "job done"),
        Ending::Failed { error, dead } => tracing::warn!(%id, attempt, dead, error, "job failed"),
        Ending::TimedOut | Ending::Lost => tracing::warn!(%id, attempt, ?ending, "job stopped"),
        Ending::Cancelled | Ending::Released => tracing::info!(%id, attempt, ?ending, "job stopped"),
    }
}
