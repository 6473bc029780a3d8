//! One job, from its claim until the server knows how it ended.

use std::{pin::pin, sync::Arc, time::Duration};

use anteroom_api::{
    Call, Code, Json, Lease,
    queues::{ClaimedJob, CompleteJob, Completion, FailJob, Heartbeat, JobState, ReleaseJob, RenewLease},
};
use tokio::{
    select,
    sync::watch,
    task::{JoinError, JoinHandle},
    time::{Instant, sleep, sleep_until, timeout},
};
use tokio_util::task::AbortOnDropHandle;

use super::{Done, Ending, Failed, Progress, Report, Task, Worker};
use crate::{Error, retry::Backoff};

/// Heartbeats also bring the news of a cancellation, so a long lease does not space them out further than this.
const LONGEST_HEARTBEAT_GAP: Duration = Duration::from_secs(2);
/// Bounds the requests of a handler that reports progress in a tight loop.
const SHORTEST_HEARTBEAT_GAP: Duration = Duration::from_millis(200);
/// How long an aborted worker still tries to reach the server.
const ABORT_GRACE: Duration = Duration::from_secs(2);

/// Spawns the handler on a task.
pub(super) type Start<'a> = &'a (dyn Fn(Task<Json>) -> JoinHandle<Result<Done, Failed>> + Send + Sync);

pub(super) enum Finished {
    /// The server knows, or need not be told.
    Told(Report),
    /// Done with nothing to say, so the next claim can carry the completion.
    Untold(Lease, Report),
    /// Has a result or a failure, which takes a request of its own.
    Returned(Box<Returned>),
}

pub(super) struct Returned {
    attempt: Attempt,
    outcome: Result<Done, Failed>,
    took: Duration,
    progress: watch::Receiver<Json>,
}

impl Returned {
    /// Tells the server, and keeps the lease alive for as long as that takes.
    pub(super) async fn tell(mut self: Box<Self>) -> Report {
        let mut telling = pin!(self.attempt.tell(self.outcome));
        let ending = select! {
            biased;
            ending = &mut telling => ending,
            // A heartbeat is also refused when it arrives just after our own completion.
            _ = self.attempt.keep_alive(&mut self.progress) => telling.await,
        };
        self.attempt.report(self.took, ending)
    }
}

pub(super) struct Attempt {
    worker: Arc<Worker>,
    lease: Lease,
    number: u16,
    began: Instant,
    /// Counted from the claim's answer, since the server's clock may differ from ours.
    deadline: Instant,
}

impl Attempt {
    /// Starts the handler, unless the worker is stopping, and returns the future that sees the job through.
    pub(super) fn begin(worker: Arc<Worker>, job: ClaimedJob, start: Start) -> impl Future<Output = Finished> + use<> {
        let began = Instant::now();
        let deadline = began + job.timeout.into();
        let attempt = Self { lease: job.lease, number: job.attempt, began, deadline, worker };
        let (progress, reported) = watch::channel(Json::default());
        let is_wanted = !attempt.worker.stopper.draining.is_cancelled();
        let handler = is_wanted.then(|| AbortOnDropHandle::new(start(Task::new(job, Progress(progress)))));
        async move {
            match handler {
                Some(handler) => attempt.supervise(handler, reported).await,
                None => Finished::Told(attempt.report(Duration::ZERO, attempt.tell(Err(Failed::release())).await)),
            }
        }
    }

    async fn supervise(
        self,
        mut handler: AbortOnDropHandle<Result<Done, Failed>>,
        mut progress: watch::Receiver<Json>,
    ) -> Finished {
        let returned = select! {
            biased;
            returned = &mut handler => Ok(returned.unwrap_or_else(|error| Err(crashed(error)))),
            () = sleep_until(self.deadline) => Err(Ending::TimedOut),
            () = self.worker.stopper.aborting.cancelled() => Err(Ending::Released),
            ending = self.keep_alive(&mut progress) => Err(ending),
        };
        let took = self.began.elapsed();
        let ending = match returned {
            Ok(Ok(Done(Completion { result: None, then: None }))) => {
                return Finished::Untold(self.lease, self.report(took, Ending::Done { result: None }));
            }
            Ok(outcome) => return Finished::Returned(Box::new(Returned { attempt: self, outcome, took, progress })),
            Err(ending) => {
                handler.abort();
                // The slot is free only once the handler has let go of whatever it holds.
                let _ = handler.await;
                if ending == Ending::Released { self.tell(Err(Failed::release())).await } else { ending }
            }
        };
        Finished::Told(self.report(took, ending))
    }

    fn report(&self, took: Duration, ending: Ending) -> Report {
        Report { id: self.lease.job, attempt: self.number, took, ending }
    }

    /// Sends heartbeats until one is refused. Silence stops nothing: a restarted server renews every lease.
    async fn keep_alive(&self, progress: &mut watch::Receiver<Json>) -> Ending {
        let gap = (self.worker.lease / 3).min(LONGEST_HEARTBEAT_GAP);
        let client = self.worker.client.clone().timeout(self.worker.lease / 2);
        let mut unsent = None;
        loop {
            let last = Instant::now();
            sleep(gap.min(SHORTEST_HEARTBEAT_GAP)).await;
            select! {
                biased;
                Ok(()) = progress.changed() => unsent = Some(progress.borrow_and_update().clone()),
                () = sleep_until(last + gap) => {}
            }
            let body = Heartbeat { progress: unsent.clone() };
            match client.call(RenewLease { lease: self.lease, body }).await {
                Ok(_) => unsent = None,
                Err(Error::Refused(problem)) => match ending_for(problem.code) {
                    Some(ending) => return ending,
                    None => {
                        tracing::warn!(id = %self.lease.job, "a heartbeat was refused: {problem}");
                        unsent = None;
                    }
                },
                Err(error) => tracing::debug!(id = %self.lease.job, %error, "a heartbeat failed"),
            }
        }
    }

    /// Tells the server what the handler returned.
    async fn tell(&self, outcome: Result<Done, Failed>) -> Ending {
        let lease = self.lease;
        let failed = match outcome {
            Ok(Done(body)) => {
                let call = CompleteJob { lease, body };
                match self.insist(&call).await {
                    Ok(_) => return Ending::Done { result: call.body.result },
                    // Another attempt would do the work again, only to be refused again.
                    Err(Error::Refused(problem)) if is_about_the_body(problem.code) => {
                        Failed::new(format!("the work was done, but its completion was refused: {problem}")).for_good()
                    }
                    Err(error) => return ending_after(&error),
                }
            }
            Err(failed) => failed,
        };
        let told = match failed.0 {
            Some(body) => {
                let call = FailJob { lease, body };
                self.insist(&call).await.map(|job| Ending::Failed {
                    error: call.body.error.unwrap_or_default(),
                    dead: job.state == JobState::Dead,
                })
            }
            None => self.insist(&ReleaseJob { lease }).await.map(|_| Ending::Released),
        };
        told.unwrap_or_else(|error| ending_after(&error))
    }

    /// Repeats a call until it is answered, or an answer could no longer matter.
    async fn insist<C: Call>(&self, call: &C) -> Result<C::Answer, Error> {
        let answered = async {
            let mut backoff = Backoff::default();
            loop {
                match self.worker.client.call_ref(call, None).await {
                    Err(error) if !matches!(error, Error::Refused(_)) && Instant::now() < self.deadline => {
                        sleep(backoff.pause_after(&error)).await;
                    }
                    answer => return answer,
                }
            }
        };
        select! {
            answer = answered => answer,
            () = self.worker.patience_ends() => Err(Error::OutcomeUnknown("the worker has stopped".into())),
        }
    }
}

impl Worker {
    /// Resolves when a stopping worker has waited long enough for a server that is away.
    pub(super) async fn patience_ends(&self) {
        self.stopper.draining.cancelled().await;
        if timeout(self.lease, self.stopper.aborting.cancelled()).await.is_ok() {
            sleep(ABORT_GRACE).await;
        }
    }
}

/// What a refusal of a lease call says about the job, if it is no longer ours.
fn ending_for(code: Code) -> Option<Ending> {
    match code {
        Code::Cancelled => Some(Ending::Cancelled),
        Code::TimedOut => Some(Ending::TimedOut),
        _ => matches!(code.status(), 401 | 403 | 404 | 409 | 410).then_some(Ending::Lost),
    }
}

fn ending_after(error: &Error) -> Ending {
    error.code().and_then(ending_for).unwrap_or_else(|| {
        tracing::warn!("the server could not be told how a job ended: {error}");
        Ending::Lost
    })
}

/// A missing grant counts, since `then` needs the right to put.
fn is_about_the_body(code: Code) -> bool {
    matches!(code.status(), 400 | 403 | 413 | 422)
}

fn crashed(error: JoinError) -> Failed {
    let Ok(panic) = error.try_into_panic() else { return Failed::release() };
    let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    Failed::new(format!("the handler panicked: {}", message.unwrap_or("no message")))
}
