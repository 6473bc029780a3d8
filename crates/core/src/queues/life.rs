//! The changes in a job's life, from being put to its end. Handing out is in `hand_out`.

use anteroom_api::{
    Duration, Id, Json, Name, Timestamp,
    queues::{Backoff, JobEvent, JobState},
};
use rand::RngExt;

use super::{
    job::{Class, End, Error, Extra, Job, LeaseEnd, Stage},
    queue,
};
use crate::{
    base::{EndTime, News, Result, Step},
    log::Blob,
    state::State,
    targets::{self, Post},
};

/// A job that has lost this many leases is taken to kill its workers.
pub const MAX_LOSSES: u8 = 3;

pub fn insert(
    state: &mut State,
    class: &Class,
    payload: Blob,
    due: Timestamp,
    extra: Option<Extra>,
    step: &mut Step,
) -> Id {
    let class = state.jobs.index_mut().share(class);
    let extra = extra.map(Box::new);
    let mut job =
        Job { class, due, payload, stage: Stage::Ready, attempt: 0, losses: 0, lease: 0, lease_end: None, extra };
    job.wait_until(due, step.clock.wall());
    state.jobs.insert(job, step)
}

/// Puts a job of the server's own.
pub fn post(state: &mut State, queue: &Name, post: Post, step: &mut Step) -> Id {
    let Post { is_event, owner, source, is_held, max_attempts, .. } = post;
    let class = Class { queue: queue::ensure(state, queue, step), is_event, max_attempts, ..Class::default() };
    let extra = owner.is_some().then(|| Extra { owner, source, is_held, ..Extra::default() });
    insert(state, &class, post.payload, step.clock.wall(), extra, step)
}

/// Keeps a job from workers, or lets it go. This is how an owner orders its jobs, even across queues.
pub fn hold(state: &mut State, id: Id, is_held: bool, step: &mut Step) {
    if state.jobs[id].is_held() != is_held {
        state.jobs.update(id, step, |job| job.extra.get_or_insert_default().is_held = is_held);
    }
}

/// Lets a running job finish its attempt, and cancels it if it would run again.
pub fn allow_no_retry(state: &mut State, id: Id, step: &mut Step) {
    state.jobs.update(id, step, |job| job.extra.get_or_insert_default().is_last_attempt = true);
}

/// Whether a job that was allowed no retry has been cancelled for wanting one, and not by a caller.
pub fn was_denied_retry(state: &State, id: Id) -> bool {
    let is_denied = |job: &Job| job.state() == JobState::Cancelled && job.lease_end != Some(LeaseEnd::Cancelled);
    state.jobs.get(id).is_some_and(is_denied)
}

fn cancel_unwanted_retry(state: &mut State, id: Id, step: &mut Step) {
    if state.jobs[id].extra.as_ref().is_some_and(|extra| extra.is_last_attempt) {
        cancel(state, id, step);
    }
}

/// What becomes of a job after a failed attempt, if it has attempts left.
#[derive(Clone, Copy)]
pub enum Retry {
    AfterBackoff,
    In(Duration),
    Never,
}

pub fn complete(state: &mut State, id: Id, result: Option<Blob>, step: &mut Step) {
    end(state, id, JobState::Done, step, |job| {
        job.lease_end = Some(LeaseEnd::Completed);
        result
    });
}

/// Cancels a job in any state but done, where it is too late.
pub fn cancel(state: &mut State, id: Id, step: &mut Step) {
    if !matches!(state.jobs[id].state(), JobState::Done | JobState::Cancelled) {
        end(state, id, JobState::Cancelled, step, |job| {
            job.lease_end = job.lease_end.or(Some(LeaseEnd::Cancelled));
            None
        });
    }
}

/// Ends the running attempt with an error.
pub fn fail(state: &mut State, id: Id, how: LeaseEnd, error: &str, retry: Retry, step: &mut Step) {
    let job = &state.jobs[id];
    let settings = &state.queues[job.class.queue].settings;
    let losses = job.losses + u8::from(how == LeaseEnd::Lost);
    let is_spent = job.attempt >= job.class.max_attempts.unwrap_or_else(|| settings.max_attempts());
    let delay = match retry {
        _ if is_spent || losses >= MAX_LOSSES => None,
        Retry::AfterBackoff => Some(backoff(settings.backoff(), job.attempt, step)),
        Retry::In(delay) => Some(delay),
        Retry::Never => None,
    };

    let text = step.keep(&Json::of(error).expect("a string is JSON"));
    let (error, kept) = (Error { attempt: job.attempt, at: step.clock.wall(), text }, step.limits.errors);
    let record = |job: &mut Job| {
        (job.losses, job.lease_end) = (losses, Some(how));
        let errors = &mut job.extra.get_or_insert_default().errors;
        // A first push would make room for four, and most dead jobs have one.
        errors.reserve_exact(1);
        errors.push(error);
        errors.drain(..errors.len().saturating_sub(kept));
        None
    };
    let Some(delay) = delay else { return end(state, id, JobState::Dead, step, record) };
    note_run(state, job.class.queue, job.run().and_then(|run| run.started_micros), how == LeaseEnd::Failed, step);
    let (due, now) = (step.clock.due_in(delay), step.clock.wall());
    state.jobs.update(id, step, |job| {
        record(job);
        job.wait_until(due, now);
    });
    cancel_unwanted_retry(state, id, step);
}

fn backoff(backoff: Backoff, attempt: u16, step: &mut Step) -> Duration {
    let doublings = u32::from(attempt.saturating_sub(1));
    let full = backoff.first.millis().saturating_mul(2u64.saturating_pow(doublings)).min(backoff.max.millis());
    // Jitter keeps jobs that failed together from returning together.
    Duration::from_millis(step.rng.random_range(full - full / 4..=full))
}

/// Hands a running job back to its old place, without using an attempt.
pub fn release(state: &mut State, id: Id, step: &mut Step) {
    state.jobs.update(id, step, |job| {
        (job.stage, job.lease_end) = (Stage::Ready, Some(LeaseEnd::Released));
        job.attempt -= 1;
    });
    cancel_unwanted_retry(state, id, step);
}

/// Gives a dead job fresh attempts, at the back of the line. Its errors stay. Its owner may forbid it.
pub fn revive(state: &mut State, id: Id, step: &mut Step) -> Result<()> {
    if let Some(owner) = state.jobs[id].owner() {
        state.ask_revival(owner, id, step)?;
    }
    let now = step.clock.wall();
    state.jobs.update(id, step, |job| {
        (job.attempt, job.losses) = (0, 0);
        job.wait_until(now, now);
    });
    Ok(())
}

/// Deals with a running job whose lease or time has run out.
pub fn expire(state: &mut State, id: Id, step: &mut Step) {
    let job = &state.jobs[id];
    let run = job.run().expect("only a running job has a deadline");
    let excused = run.lease.and_then(|lease| step.stalls.excuse(lease, step.now()));
    if state.queues.get(job.class.queue).is_none() {
        discard(state, id, step);
    } else if run.is_own && run.started_micros.is_none() {
        release(state, id, step);
    } else if let Some(until) = excused.filter(|_| run.expires_at < run.timeout_at) {
        state.jobs.update_unsaved(id, step, |job| {
            if let Stage::Running(run) = &mut job.stage {
                run.expires_at = until.min(run.timeout_at);
            }
        });
    } else if run.expires_at < run.timeout_at {
        fail(state, id, LeaseEnd::Lost, "lease_lost: the worker sent no heartbeat in time", Retry::AfterBackoff, step);
    } else {
        fail(state, id, LeaseEnd::TimedOut, "timed_out: the attempt ran past its timeout", Retry::AfterBackoff, step);
    }
}

/// Makes a job dead whose payload cannot be read, so that it blocks nothing.
pub fn condemn(state: &mut State, id: Id, blob: Blob, step: &mut Step) {
    let is_affected =
        |job: &Job| job.payload == blob && job.end().is_none() && state.queues.get(job.class.queue).is_some();
    if state.jobs.get(id).is_some_and(is_affected) {
        fail(state, id, LeaseEnd::Failed, "damaged: the stored payload fails its checksum", Retry::Never, step);
    }
}

/// Removes a job in any state, without an event.
pub fn discard(state: &mut State, id: Id, step: &mut Step) {
    let unfinished = state.jobs.remove(id, step).filter(|job| job.end().is_none());
    if let Some(job) = unfinished
        && let Some(owner) = job.owner()
    {
        state.tell(owner, News { of: id, succeeded: false, handed_out: job.was_handed_out() }, step);
    }
}

/// The one way in which a job ends. `finish` makes the last changes, and gives the result.
fn end(state: &mut State, id: Id, ending: JobState, step: &mut Step, finish: impl FnOnce(&mut Job) -> Option<Blob>) {
    let at = EndTime::now(&step.clock);
    let (class, owner, started_micros, is_reported) = state.jobs.update(id, step, |job| {
        // A dead job that is cancelled has told its owner already.
        let owner = job.owner().filter(|_| job.end().is_none());
        let started_micros = job.run().and_then(|run| run.started_micros).filter(|_| ending != JobState::Cancelled);
        let result = finish(job);
        job.stage = Stage::Ended(Box::new(End { state: ending, at, result }));
        let is_reported = ending == JobState::Done || job.lease_end == Some(LeaseEnd::Failed);
        (job.class.clone(), owner, started_micros, is_reported)
    });
    note_run(state, class.queue, started_micros, is_reported, step);
    if let Some(queue) = state.queues.get(class.queue)
        && let Some(target) = queue.settings.notify.clone().filter(|_| !class.is_event)
    {
        let (job, queue, group) = (&state.jobs[id], queue.name.clone(), class.group.clone());
        let data = JobEvent { id, queue, state: ending, attempt: job.attempt, group, key: job.key().cloned() };
        targets::notify(state, &target, format!("job.{ending}"), data, step);
    }
    if let Some(owner) = owner {
        let handed_out = state.jobs[id].was_handed_out();
        state.tell(owner, News { of: id, succeeded: ending == JobState::Done, handed_out }, step);
    }
}

fn note_run(state: &mut State, queue: Id, started_micros: Option<i64>, is_reported: bool, step: &Step) {
    if let Some(started) = started_micros {
        let (book, now) = (state.jobs.index_mut().open(queue), step.clock.steady_micros());
        book.note_run(now - started);
        if is_reported {
            book.reported_at = Some(now);
        }
    }
}
