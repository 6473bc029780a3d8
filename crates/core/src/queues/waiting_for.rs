//! Why a job still waits. Of several causes, the one that has to go first is named.

use anteroom_api::{Duration, Id, WaitCode, WaitingFor, queues::JobState, shorten};

use super::{
    access::may_handle,
    book::Book,
    job::{Job, LeaseEnd},
    queue::Settings,
    rate,
};
use crate::{
    base::{Caller, Step, Topic, wording::counted},
    state::State,
    subject::Subject,
};

/// A worker that took or ended a job this recently is taken to be between two calls.
const WORKER_GRACE_MICROS: i64 = 10_000_000;
const ERROR_BYTES: usize = 200;

/// As a manager of the queue is told.
pub fn waiting_for(state: &State, id: Id, step: &Step) -> Option<Box<WaitingFor>> {
    cause(state, id, |_| true, step)
}

/// Names no job that the caller could not read.
pub fn waiting_for_as(caller: &Caller, state: &State, id: Id, step: &Step) -> Option<Box<WaitingFor>> {
    cause(state, id, |job| may_handle(state, job, caller), step)
}

fn cause(state: &State, id: Id, may_name: impl Fn(&Job) -> bool, step: &Step) -> Option<Box<WaitingFor>> {
    let job = &state.jobs[id];
    let (book, settings) = (state.jobs.index().get(job.class.queue)?, &state.queues.get(job.class.queue)?.settings);
    match job.state() {
        JobState::Scheduled => Some(time(job, settings)),
        JobState::Ready if settings.is_paused() => Some(WaitingFor::new(WaitCode::Paused, "The queue is paused.")),
        JobState::Ready => other_job(state, id, book, may_name)
            .or_else(|| limit(state, job, book, settings, step))
            .or_else(|| Some(worker(job, book, settings, step))),
        _ => None,
    }
}

/// Adds the last error to a backoff. Errors are read from the log, so lists do without.
pub fn add_error(cause: &mut WaitingFor, error: &str) {
    if cause.code == WaitCode::Backoff {
        cause.sentence += " The error was: ";
        cause.sentence += &shorten(error.trim().lines().next().unwrap_or_default(), ERROR_BYTES);
    }
}

fn time(job: &Job, settings: &Settings) -> Box<WaitingFor> {
    let due = job.due;
    let how = match job.lease_end {
        Some(LeaseEnd::Failed) => "failed",
        Some(LeaseEnd::Lost) => "lost its worker",
        Some(LeaseEnd::TimedOut) => "timed out",
        _ => return WaitingFor::new(WaitCode::DueTime, format!("It is not due until {due}.")).until(due),
    };
    let most = job.class.max_attempts.unwrap_or_else(|| settings.max_attempts());
    let sentence = format!("Attempt {} of {most} {how}, so it backs off until {due}.", job.attempt);
    WaitingFor::new(WaitCode::Backoff, sentence).until(due)
}

fn other_job(state: &State, id: Id, book: &Book, may_name: impl Fn(&Job) -> bool) -> Option<Box<WaitingFor>> {
    let job = &state.jobs[id];
    let (code, other, relation) = if job.is_held() {
        let first = job.owner().and_then(|owner| state.first_job_of(owner));
        (WaitCode::EarlierStep, first, "is an earlier step of its schedule".to_owned())
    } else if let Some((key, other)) = job.order_key().and_then(|key| Some((key, book.chains.get(key)?.blocker(id)?))) {
        (WaitCode::OrderKey, other, format!("has the same order key `{key}`"))
    } else {
        let other = job.is_suspect().then(|| book.suspects.blocker(id))??;
        (WaitCode::RunsAlone, other, "has also lost two workers: such jobs run one at a time".to_owned())
    };
    Some(match other {
        Some(other) if !state.jobs.get(other).is_some_and(may_name) => {
            WaitingFor::new(code, format!("It is behind another user's job, which {relation}."))
        }
        Some(other) => WaitingFor::new(code, format!("It is behind job {other}, which {relation}.")).behind(other),
        None => WaitingFor::new(code, format!("It is behind a running job, which {relation}.")),
    })
}

fn limit(state: &State, job: &Job, book: &Book, settings: &Settings, step: &Step) -> Option<Box<WaitingFor>> {
    let running = book.count(JobState::Running);
    if let Some(limit) = settings.concurrency().filter(|limit| running >= u64::from(*limit)) {
        let sentence = format!("The queue runs {}, and its `concurrency` is {limit}.", counted(running, "job"));
        return Some(WaitingFor::new(WaitCode::Concurrency, sentence));
    }
    if let Some((group, limit)) = job.class.group.as_ref().zip(settings.group_concurrency)
        && book.shares.running_in(group) >= limit
    {
        let running = counted(book.shares.running_in(group).into(), "job");
        let sentence = format!("Group `{group}` runs {running}, and the queue's `group_concurrency` is {limit}.");
        return Some(WaitingFor::new(WaitCode::GroupConcurrency, sentence));
    }
    let rate = settings.rate?;
    let opens_at = step.clock.shown(rate::opens_at(state, job.class.queue, rate, step.now())?);
    let sentence = format!("The rate limit of {} per {} is used up until {opens_at}.", rate.max, rate.per);
    Some(WaitingFor::new(WaitCode::RateLimit, sentence).until(opens_at))
}

fn worker(job: &Job, book: &Book, settings: &Settings, step: &Step) -> Box<WaitingFor> {
    let running = book.count(JobState::Running);
    let silence = book.shares.served_at.max(book.reported_at).map(|at| step.clock.steady_micros() - at);
    let was_just_here = silence.is_some_and(|micros| micros < WORKER_GRACE_MICROS);
    let is_asking = step.topics.count(&Topic::Of(Subject::Queue(job.class.queue))) > 0;
    let sentence = match (running, silence) {
        _ if settings.webhook.is_some() => "The server's webhook sender is busy with other jobs.".to_owned(),
        // A worker that has died without a lease looks busy until its job's timeout.
        (1.., Some(micros @ WORKER_GRACE_MICROS..)) => {
            let (jobs, silence) = (counted(running, "other job"), Duration::secs(micros as u64 / 1_000_000));
            format!("The workers are busy with {jobs}, or gone: none has taken or ended a job for {silence}.")
        }
        (1.., _) => format!("The workers are busy with {}.", counted(running, "other job")),
        _ if was_just_here || is_asking => "A worker was here just now, and has not asked for it yet.".to_owned(),
        _ => return WaitingFor::new(WaitCode::NoWorker, "No worker is connected to the queue."),
    };
    WaitingFor::new(WaitCode::WorkersBusy, sentence)
}
