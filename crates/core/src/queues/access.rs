//! Finding a queue or job for a caller. What the caller has no right to does not exist for them.

use anteroom_api::{
    Code, Id, Lease, Name, Problem,
    tokens::{Action, Noun},
};

use super::{
    job::{Job, LeaseEnd},
    queue::{self, Queue},
};
use crate::{
    base::{Caller, Result},
    state::State,
};

pub fn find_queue(state: &State, name: &Name) -> Result<Id> {
    queue::named(state, name).ok_or_else(|| Problem::not_found("queue", name))
}

fn queue_of<'a>(state: &'a State, job: &Job) -> Option<&'a Queue> {
    state.queues.get(job.class.queue).filter(|queue| !queue.is_own)
}

/// Whether the caller manages the job's queue, or put the job as the same user.
pub fn may_handle(state: &State, job: &Job, caller: &Caller) -> bool {
    queue_of(state, job)
        .is_some_and(|queue| caller.may_handle(Noun::Queues, &queue.name, Action::Put, job.class.user.as_ref()))
}

pub fn find_job<'a>(state: &'a State, id: Id, caller: &Caller) -> Result<&'a Job> {
    caller.require_some(Noun::Queues, Action::Put)?;
    state.jobs.get(id).filter(|job| may_handle(state, job, caller)).ok_or_else(|| Problem::not_found("job", id))
}

/// Where a lease stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hold {
    Held,
    /// It has ended in the way that the call asks for, so this is a repeat.
    Repeat,
}

/// Checks a lease for a call that would end it as `intent` says, or with `None` keep it.
pub fn check_lease(state: &State, lease: Lease, intent: Option<LeaseEnd>, caller: &Caller) -> Result<Hold> {
    let may_work =
        |job: &&Job| queue_of(state, job).is_some_and(|queue| caller.may(Noun::Queues, &queue.name, Action::Work));
    // A job that was never claimed has no lease, though its secret reads as 0.
    let job =
        state.jobs.get(lease.job).filter(|job| job.lease == lease.secret && job.was_handed_out()).filter(may_work);
    let (code, why) = match job.map(|job| job.lease_end) {
        Some(None) => return Ok(Hold::Held),
        Some(end) if end == intent => return Ok(Hold::Repeat),
        Some(Some(LeaseEnd::Cancelled)) => (Code::Cancelled, "the job was cancelled"),
        Some(Some(LeaseEnd::TimedOut)) => (Code::TimedOut, "the attempt ran past its timeout"),
        Some(Some(LeaseEnd::Lost)) => (Code::LeaseLost, "no heartbeat came in time, so the lease ran out"),
        Some(Some(_)) => (Code::LeaseLost, "this lease was already completed, failed or released"),
        None => (Code::LeaseLost, "this lease holds no job: the job has gone to another worker, or was deleted"),
    };
    Err(Problem::new(code, format!("{why}; stop working on it")))
}
