//! Giving ready jobs to a worker, within the queue's limits.

use anteroom_api::{
    Duration, Id, Json, Lease,
    queues::{ClaimedJob, JobState},
};
use rand::RngExt;

use super::{
    job::{Run, Stage},
    rate,
};
use crate::{
    base::{Steady, Step},
    log::Blob,
    state::State,
};

/// What a running job is expected to take until the queue has measured some.
const FIRST_GUESS_MICROS: i64 = 1000;

/// What a worker asks for.
#[derive(Clone, Copy)]
pub struct Terms {
    pub max: u32,
    pub lease: Option<Duration>,
    /// The worker is this process itself.
    pub is_own: bool,
}

/// How many more jobs the queue's pause, concurrency and rate allow now.
fn allowance(state: &State, queue: Id, step: &Step) -> u32 {
    let settings = &state.queues[queue].settings;
    let running = state.jobs.index().get(queue).map_or(0, |book| book.count(JobState::Running));
    let slots = settings.concurrency().map(|limit| u64::from(limit).saturating_sub(running) as u32);
    let by_rate = settings.rate.map(|rate| rate::allowance(state, queue, rate, step.now()));
    if settings.is_paused() { 0 } else { slots.into_iter().chain(by_rate).min().unwrap_or(u32::MAX) }
}

fn next_in_line(state: &State, queue: Id, group_limit: Option<u32>, step: &Step) -> Option<Id> {
    let book = state.jobs.index().get(queue)?;
    let expected = book.mean_run_micros.unwrap_or(FIRST_GUESS_MICROS);
    book.shares.next(group_limit, expected, step.clock.steady_micros())
}

/// Whether a claim would get a job now.
pub fn has_work(state: &State, queue: Id, step: &Step) -> bool {
    let group_limit = state.queues[queue].settings.group_concurrency;
    allowance(state, queue, step) > 0 && next_in_line(state, queue, group_limit, step).is_some()
}

/// After a claim that got nothing: whether that was for a limit, and not for a pause or a lack of jobs.
pub fn is_held_back(state: &State, queue: Id) -> bool {
    !state.queues[queue].settings.is_paused()
        && state.jobs.index().get(queue).is_some_and(|book| book.shares.offers_any())
}

/// Starts an attempt of the next jobs, and gives each to `take` with the payload that it still lacks.
///
/// `fits` says whether the answer has room for one more payload.
pub fn hand_out<A>(
    state: &mut State,
    queue: Id,
    terms: Terms,
    answer: &mut A,
    fits: impl Fn(&A, Blob) -> bool,
    take: impl Fn(&mut A, ClaimedJob, Blob),
    step: &mut Step,
) -> u32 {
    let settings = &state.queues[queue].settings;
    let (group_limit, rate, queue_timeout) = (settings.group_concurrency, settings.rate, settings.timeout());
    let max = terms.max.min(allowance(state, queue, step));
    let mut count = 0;
    while count < max
        && let Some(id) = next_in_line(state, queue, group_limit, step)
    {
        let job = &state.jobs[id];
        // It may be what killed its last worker, so it must not take others with it.
        let goes_alone = job.losses > 0 && !terms.is_own;
        if (goes_alone && count > 0) || !fits(answer, job.payload) {
            break;
        }
        let (class, payload) = (job.class.clone(), job.payload);
        state.jobs.index_mut().open(queue).shares.serve(&class, step.clock.steady_micros());
        take(answer, start(state, id, class.timeout.unwrap_or(queue_timeout), terms, step), payload);
        count += 1;
        if goes_alone {
            break;
        }
    }
    if let Some(rate) = rate.filter(|_| count > 0) {
        rate::spend(state, queue, rate, count, step);
    }
    count
}

fn start(state: &mut State, id: Id, timeout: Duration, terms: Terms, step: &mut Step) -> ClaimedJob {
    let (clock, secret) = (step.clock, step.rng.random());
    let mut run = Run {
        started_at: clock.wall(),
        timeout_at: clock.steady() + timeout,
        is_own: terms.is_own,
        lease: terms.lease,
        expires_at: Steady::default(),
        started_micros: Some(clock.steady_micros()),
    };
    run.renew(clock.steady());
    let (lease_expires_at, timeout_at) = (clock.shown(run.expires_at), clock.shown(run.timeout_at));
    state.jobs.update(id, step, |job| {
        job.stage = Stage::Running(Box::new(run));
        (job.attempt, job.lease, job.lease_end) = (job.attempt.saturating_add(1), secret, None);
        if let Some(extra) = &mut job.extra {
            extra.progress = None;
        }
        ClaimedJob {
            id,
            lease: Lease { job: id, secret },
            lease_expires_at,
            timeout_at,
            timeout,
            attempt: job.attempt,
            group: job.class.group.clone(),
            key: job.key().cloned(),
            order_key: job.order_key().cloned(),
            source: job.source().cloned(),
            payload: Json::default(),
        }
    })
}
