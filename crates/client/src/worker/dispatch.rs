//! Keeps a worker's slots full.
//!
//! Two kinds of claim may be open, one of each. A *poll* waits for jobs and carries nothing. A *swap* carries
//! completions, takes whatever jobs are ready and never waits, so no completion sits behind a parked request.

use std::{collections::HashSet, sync::Arc, time::Duration};

use anteroom_api::{
    self as api, Lease, MAX_BATCH, Wait,
    queues::{Claim, ClaimJobs, Claimed},
};
use tokio::{
    select,
    task::{JoinSet, yield_now},
    time::{Instant, sleep, sleep_until},
};

use super::{
    Ending, Report, Summary, Worker,
    attempt::{Attempt, Finished, Start},
};
use crate::{Error, LONG_POLL, retry::Backoff};

/// A job handed to a poll just as it is dropped is stuck for a lease period, so an answer on its way may still land.
const POLL_GRACE: Duration = Duration::from_millis(200);
/// A server that is shutting down answers polls at once, which must not make them spin.
const SHORTEST_EMPTY_POLL: Duration = Duration::from_millis(100);

/// One claim, as it is sent.
struct Request {
    slots: usize,
    /// Empty in a poll.
    completing: Vec<(Lease, Report)>,
}

enum Answer {
    Claimed(Claimed),
    /// The queue has nothing more for a worker that runs until it is empty.
    Empty,
    Failed(Error),
}

/// One of the two kinds of claim.
#[derive(Default)]
struct Lane {
    is_open: bool,
    backoff: Backoff,
    /// How long the next request holds back, after a failure.
    pause: Duration,
}

struct Dispatcher<'a> {
    worker: Arc<Worker>,
    start: Start<'a>,
    attempts: JoinSet<Finished>,
    /// Results and failures on their way to the server. Their slots are free, so the next claim shares their commit.
    tellings: JoinSet<Report>,
    claims: JoinSet<(Request, Answer)>,
    poll: Lane,
    swap: Lane,
    /// Slots that are neither running a job nor promised to an open claim.
    free: usize,
    untold: Vec<(Lease, Report)>,
    has_reached_server: bool,
    is_cut_off: bool,
    summary: Summary,
    refusal: Option<Error>,
}

pub(super) async fn run(worker: Arc<Worker>, start: Start<'_>) -> Result<Summary, Error> {
    let mut dispatcher = Dispatcher {
        free: worker.concurrency,
        worker,
        start,
        attempts: JoinSet::new(),
        tellings: JoinSet::new(),
        claims: JoinSet::new(),
        poll: Lane::default(),
        swap: Lane::default(),
        untold: Vec::new(),
        has_reached_server: false,
        is_cut_off: false,
        summary: Summary::default(),
        refusal: None,
    };
    loop {
        dispatcher.claim();
        select! {
            Some(finished) = dispatcher.attempts.join_next() => {
                dispatcher.finish(finished.expect("attempts do not panic"));
            }
            Some(report) = dispatcher.tellings.join_next() => dispatcher.report(&report.expect("tellings do not panic")),
            Some(answered) = dispatcher.claims.join_next() => {
                let (request, answer) = answered.expect("claims do not panic");
                dispatcher.receive(request, answer);
            }
            else => return dispatcher.refusal.map_or(Ok(dispatcher.summary), Err),
        }
        dispatcher.gather().await;
    }
}

impl Dispatcher<'_> {
    /// Collects jobs for as long as they keep finishing back to back, so that one claim serves them all.
    async fn gather(&mut self) {
        while !self.attempts.is_empty() {
            yield_now().await;
            let before = self.attempts.len();
            while let Some(finished) = self.attempts.try_join_next() {
                self.finish(finished.expect("attempts do not panic"));
            }
            if self.attempts.len() == before {
                return;
            }
        }
    }

    fn finish(&mut self, finished: Finished) {
        self.free += 1;
        match finished {
            Finished::Told(report) => self.report(&report),
            Finished::Untold(lease, report) => self.untold.push((lease, report)),
            Finished::Returned(returned) => drop(self.tellings.spawn(returned.tell())),
        }
    }

    fn report(&mut self, report: &Report) {
        match report.ending {
            Ending::Done { .. } => self.summary.done += 1,
            Ending::Failed { .. } | Ending::TimedOut => self.summary.failed += 1,
            Ending::Cancelled | Ending::Lost | Ending::Released => self.summary.stopped += 1,
        }
        (self.worker.on_report)(report);
        self.worker.reported.notify_waiters();
    }

    /// Opens the claim that is called for now, if any.
    fn claim(&mut self) {
        // While the server takes no results, new jobs would only pile up more of them.
        let unclogged = self.free.saturating_sub(self.tellings.len().saturating_sub(self.worker.concurrency));
        let slots = if self.worker.stopper.draining.is_cancelled() { 0 } else { unclogged.min(MAX_BATCH) };
        let is_swap = !self.untold.is_empty();
        if self.swap.is_open || (!is_swap && (self.poll.is_open || slots == 0)) {
            return;
        }
        let is_idle = self.free == self.worker.concurrency && self.tellings.is_empty();
        let lane = if is_swap { &mut self.swap } else { &mut self.poll };
        lane.is_open = true;
        self.free -= slots;
        let request = Request { slots, completing: self.untold.drain(..self.untold.len().min(MAX_BATCH)).collect() };
        let (worker, pause) = (self.worker.clone(), lane.pause);
        self.claims.spawn(async move {
            let answer =
                if is_swap { worker.swap(&request, pause).await } else { worker.poll(slots, is_idle, pause).await };
            (request, answer.unwrap_or_else(Answer::Failed))
        });
    }

    fn receive(&mut self, Request { slots, completing }: Request, answer: Answer) {
        self.free += slots;
        let lane = if completing.is_empty() { &mut self.poll } else { &mut self.swap };
        *lane = match &answer {
            Answer::Failed(error) => Lane { is_open: false, pause: lane.backoff.pause_after(error), ..*lane },
            Answer::Claimed(_) | Answer::Empty => Lane::default(),
        };
        match answer {
            Answer::Claimed(Claimed { jobs, refused, .. }) => {
                self.has_reached_server = true;
                if !self.worker.stopper.draining.is_cancelled() && std::mem::take(&mut self.is_cut_off) {
                    tracing::info!("the server is back");
                }
                self.free = self.free.saturating_sub(jobs.len());
                for job in jobs {
                    self.attempts.spawn(Attempt::begin(self.worker.clone(), job, self.start));
                }
                let refused: HashSet<_> = refused.into_iter().collect();
                for (lease, report) in completing {
                    self.report(&if refused.contains(&lease) {
                        Report { ending: Ending::Lost, ..report }
                    } else {
                        report
                    });
                }
            }
            Answer::Empty => self.worker.stopper.drain(),
            Answer::Failed(error) if self.is_final(&error) => {
                self.refusal.get_or_insert(error);
                self.worker.stopper.drain();
                for (_, report) in completing {
                    self.report(&Report { ending: Ending::Lost, ..report });
                }
            }
            Answer::Failed(error) => {
                if !std::mem::replace(&mut self.is_cut_off, true) {
                    tracing::warn!("{error}; trying again until the server is back");
                }
                self.untold.extend(completing);
            }
        }
    }

    fn is_final(&self, error: &Error) -> bool {
        match error {
            Error::Refused(problem) => problem.code.status() < 500 && problem.code != api::Code::RequestTimeout,
            // At first this is a wrong URL. Later it is a proxy whose server is restarting.
            Error::Protocol(_) => !self.has_reached_server,
            _ => false,
        }
    }
}

impl Worker {
    fn claim(&self, slots: usize, wait: Option<api::Duration>, complete: Option<Vec<Lease>>) -> ClaimJobs {
        let body = Claim { max: Some(slots as u32), lease: Some(self.lease.into()), complete };
        ClaimJobs { queue: self.queue.clone(), query: Wait { wait }, body }
    }

    /// A stopping worker insists on its last completions for a while, and then counts them as lost.
    async fn swap(&self, request: &Request, mut pause: Duration) -> Result<Answer, Error> {
        let leases = || request.completing.iter().map(|(lease, _)| *lease).collect();
        let call = self.claim(request.slots, None, Some(leases()));
        // A request that hangs must leave time for another before the leases run out.
        let client = self.client.clone().timeout((self.lease / 2).max(Duration::from_secs(5)));
        let answered = async {
            let mut backoff = Backoff::default();
            loop {
                hold_back(pause).await;
                match client.call_ref(&call, None).await {
                    Err(error) if request.slots == 0 && !matches!(error, Error::Refused(_)) => {
                        pause = backoff.pause_after(&error);
                    }
                    answer => return answer,
                }
            }
        };
        select! {
            answer = answered => answer.map(Answer::Claimed),
            () = self.patience_ends() => Ok(Answer::Claimed(Claimed { refused: leases(), ..Claimed::default() })),
        }
    }

    async fn poll(&self, slots: usize, is_idle: bool, pause: Duration) -> Result<Answer, Error> {
        let answered = async {
            hold_back(pause).await;
            let (began, reported) = (Instant::now(), self.reported.notified());
            // A worker that is to notice an empty queue waits here and not at the server, where it could not break off.
            let claimed = self.client.call(self.claim(slots, (!self.until_empty).then_some(LONG_POLL), None)).await?;
            if claimed.jobs.is_empty() {
                if self.until_empty && is_idle && !claimed.held_back {
                    return Ok(Answer::Empty);
                }
                select! {
                    () = sleep_until(began + SHORTEST_EMPTY_POLL) => {}
                    () = reported, if self.until_empty => {}
                }
            }
            Ok(Answer::Claimed(claimed))
        };
        let abandoned = async {
            self.stopper.draining.cancelled().await;
            sleep(POLL_GRACE).await;
        };
        select! {
            biased;
            answer = answered => answer,
            () = abandoned => Ok(Answer::Empty),
        }
    }
}

/// Even a sleep of zero waits for the timer's next tick, which is longer than a whole claim.
async fn hold_back(pause: Duration) {
    if !pause.is_zero() {
        sleep(pause).await;
    }
}
