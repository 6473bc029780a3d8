//! Jobs and queues as callers see them.

use anteroom_api::{
    Duration, Id, Name, Timestamp, Version,
    queues::{self as api, JobCounts, JobError, JobState},
};

use super::{
    job::Job,
    waiting_for::{add_error, waiting_for_as},
};
use crate::{
    base::{Caller, Draft, Step, draft::Items},
    bulk,
    state::State,
    subject::Subject,
};

/// All that may be shown of another user's job.
pub fn bare(id: Id, state: JobState) -> api::Job {
    api::Job {
        id,
        state,
        version: None,
        queue: None,
        attempt: None,
        handed_out: None,
        due_at: None,
        started_at: None,
        ended_at: None,
        priority: None,
        group: None,
        key: None,
        order_key: None,
        timeout: None,
        max_attempts: None,
        user: None,
        source: None,
        ahead: None,
        estimated_start: None,
        waiting_for: None,
        payload: None,
        progress: None,
        result: None,
        errors: None,
    }
}

/// A job as lists show it.
pub fn brief(state: &State, id: Id) -> api::Job {
    let (job, version) = state.jobs.versioned(id).expect("a job is looked up before it is shown");
    brief_of(id, job, version, state.queues.get(job.class.queue).map(|queue| &queue.name))
}

/// The same, where the job and its queue's name are at hand.
pub fn brief_of(id: Id, job: &Job, mut version: Version, queue: Option<&Name>) -> api::Job {
    version.derived = u64::from(job.state() == JobState::Scheduled);
    api::Job {
        version: Some(version),
        queue: queue.cloned(),
        attempt: Some(job.attempt),
        handed_out: (job.state() == JobState::Cancelled).then(|| job.was_handed_out()),
        due_at: Some(job.due),
        started_at: job.run().map(|run| run.started_at),
        ended_at: job.end().map(|end| end.at.wall),
        priority: Some(job.class.priority).filter(|priority| *priority != 0),
        group: job.class.group.clone(),
        key: job.key().cloned(),
        order_key: job.order_key().cloned(),
        timeout: job.class.timeout,
        max_attempts: job.class.max_attempts,
        user: job.class.user.clone(),
        source: job.source().cloned(),
        ..bare(id, job.state())
    }
}

/// A job with its place in line.
pub fn placed(state: &State, id: Id, step: &Step) -> api::Job {
    let (ahead, estimated_start) = place(state, id, step).unwrap_or_default();
    api::Job { ahead, estimated_start, ..brief(state, id) }
}

/// A job with why it waits. The answers to putting and working go without, since they come by the thousand.
pub fn explained(state: &State, job: api::Job, caller: &Caller, step: &Step) -> api::Job {
    api::Job { waiting_for: waiting_for_as(caller, state, job.id, step), ..job }
}

pub fn place(state: &State, id: Id, step: &Step) -> Option<(Option<u64>, Option<Timestamp>)> {
    let job = &state.jobs[id];
    let (book, settings) = (state.jobs.index().get(job.class.queue)?, &state.queues.get(job.class.queue)?.settings);
    let mean_millis = book.mean_run_micros.filter(|_| !settings.is_paused()).map(|micros| micros as f64 / 1000.0);
    match job.state() {
        JobState::Scheduled => return Some((None, mean_millis.map(|_| job.due))),
        JobState::Ready => {}
        _ => return None,
    }
    let held_back = job.order_key().map_or(usize::from(job.is_held()), |key| book.chains.ahead(key, id));
    let ahead = book.shares.ahead(&job.class, (job.due, id), held_back);
    let estimated_start = mean_millis.map(|mean| {
        // While jobs wait, every worker is busy, and one of them is free after each such share of a run.
        let running = book.count(JobState::Running) as f64;
        let by_workers = (ahead as f64 + running.min(1.0)) * mean / running.max(1.0);
        let by_rate = settings.rate.map_or(0.0, |rate| (ahead / rate.max as usize) as f64 * rate.per.millis() as f64);
        let millis = by_workers.max(by_rate).max(held_back as f64 * mean);
        step.clock.wall() + Duration::from_millis(millis as u64).min(Duration::MAX)
    });
    Some((Some(ahead as u64), estimated_start))
}

/// Adds the result and errors of the job at `place`, as far as the answer has room for them.
pub fn add_outcome<A: Items<api::Job>>(draft: &mut Draft<A>, place: usize, id: Id, job: &Job, step: &Step) {
    // Errors are told apart by a second number within the place.
    const ERROR_PLACES: usize = 1 << 16;

    let limit = step.limits.answer;
    match job.end().and_then(|end| end.result) {
        Some(result) if draft.has_room(result, limit) => {
            draft.load::<Job>(id, result, place, |answer, place, result| answer.at(place).result = Some(result));
        }
        Some(_) => {}
        None => draft.answer.at(place).result = Some(anteroom_api::Json::default()),
    }
    let errors =
        job.errors().iter().map(|error| JobError { attempt: error.attempt, at: error.at, error: String::new() });
    draft.answer.at(place).errors = Some(errors.collect());
    for (number, error) in job.errors().iter().enumerate().rev() {
        if draft.has_room(error.text, limit) {
            draft.load::<Job>(id, error.text, place * ERROR_PLACES + number, |answer, place, text| {
                let (job, number) = (answer.at(place / ERROR_PLACES), place % ERROR_PLACES);
                let errors = job.errors.as_mut().expect("errors were listed");
                errors[number].error = text.read().unwrap_or_default();
                if let Some(cause) = job.waiting_for.as_mut().filter(|_| number + 1 == errors.len()) {
                    add_error(cause, &errors[number].error);
                }
            });
        }
    }
}

pub fn queue(state: &State, id: Id) -> api::Queue {
    let queue = &state.queues[id];
    let settings = &queue.settings;
    let count = |wanted| state.jobs.index().get(id).map_or(0, |book| book.count(wanted));
    api::Queue {
        name: queue.name.clone(),
        counts: JobCounts {
            scheduled: count(JobState::Scheduled),
            ready: count(JobState::Ready),
            running: count(JobState::Running),
            done: count(JobState::Done),
            dead: count(JobState::Dead),
            cancelled: count(JobState::Cancelled),
        },
        sweeping: bulk::newest(state, &Subject::Queue(id)).is_some(),
        paused: settings.is_paused(),
        timeout: settings.timeout(),
        max_attempts: settings.max_attempts(),
        backoff: settings.backoff(),
        concurrency: settings.concurrency(),
        group_concurrency: settings.group_concurrency,
        rate: settings.rate,
        keep_done: settings.keep_done(),
        notify: settings.notify.clone(),
        webhook: settings.webhook.as_ref().map(|webhook| api::Webhook { url: webhook.url.clone(), secret: None }),
    }
}
