//! Queues that another noun keeps for its own work. They follow every rule of a queue, but no caller can name one or
//! reach its jobs.

use anteroom_api::{Duration, Id, Lease, Name, Tag, queues::JobState};

use super::{
    Job,
    hand_out::{Terms, hand_out},
    job::{Class, Extra, Stage},
    life,
    queue::Queue,
};
pub use super::{
    hand_out::has_work,
    job::LeaseEnd,
    life::{Retry, complete, discard, fail, release},
    queue::{Settings, check_attempts},
    view::place,
};
use crate::{
    base::{Owner, Step, Topic},
    log::Blob,
    state::State,
};

pub fn create(state: &mut State, name: Name, settings: Settings, step: &mut Step) -> Id {
    step.wake(Topic::NewQueue(name.clone()));
    state.queues.insert(Queue { name, settings, is_own: true }, step)
}

/// Puts a job that stands for its owner, and so has no payload.
pub fn put(state: &mut State, queue: Id, group: Option<Tag>, owner: Owner, step: &mut Step) -> Id {
    let (class, extra) = (Class { queue, group, ..Class::default() }, Extra { owner: Some(owner), ..Extra::default() });
    life::insert(state, &class, Blob::NULL, step.clock.wall(), Some(extra), step)
}

/// Starts an attempt of the next job, in this process.
pub fn take(state: &mut State, queue: Id, step: &mut Step) -> Option<Lease> {
    let (terms, mut taken) = (Terms { max: 1, lease: None, is_own: true }, None);
    hand_out(state, queue, terms, &mut taken, |_, _| true, |taken, job, _| *taken = Some(job.lease), step);
    taken
}

/// Gives a running attempt this long from now, in place of its queue's timeout.
pub fn limit(state: &mut State, job: Id, timeout: Duration, step: &mut Step) {
    let now = step.now();
    state.jobs.update(job, step, |job| {
        if let Stage::Running(run) = &mut job.stage {
            run.timeout_at = now + timeout;
            run.renew(now);
        }
    });
}

/// The owner of the job that `lease` still holds.
pub fn holder(state: &State, lease: Lease) -> Option<Owner> {
    state.jobs.get(lease.job).filter(|job| job.lease == lease.secret && job.run().is_some()).and_then(Job::owner)
}

pub fn running(state: &State, queue: Id) -> impl Iterator<Item = &Job> {
    let book = state.jobs.index().get(queue);
    book.into_iter().flat_map(|book| book.ids(Some(JobState::Running), None)).map(|id| &state.jobs[id])
}

pub fn count(state: &State, queue: Id, wanted: JobState) -> u64 {
    state.jobs.index().get(queue).map_or(0, |book| book.count(wanted))
}

/// The ready job that has waited longest.
pub fn oldest_ready(state: &State, queue: Id) -> Option<Id> {
    super::survey::oldest(state, state.jobs.index().get(queue)?)
}
