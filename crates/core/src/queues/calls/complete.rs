//! Completing a job, and putting those that follow it.

use anteroom_api::{
    Name,
    queues::{CompleteJob, Job, NewJob},
};

use super::put;
use crate::{
    prelude::*,
    queues::{
        access::{Hold, check_lease},
        job::LeaseEnd,
        life, queue, view,
    },
};

/// Visits each job of `then` with its queue, and names a bad one by its place.
fn each_follower(call: &CompleteJob, mut visit: impl FnMut(&Name, &NewJob) -> Result<()>) -> Result<()> {
    call.body.then.iter().flatten().enumerate().try_for_each(|(place, job)| {
        let queue = job.queue.as_ref().ok_or_else(|| Problem::invalid("queue", "a job in `then` must name its queue"));
        queue.and_then(|queue| visit(queue, job)).map_err(|problem| problem.at(&format!("then[{place}]")))
    })
}

impl Op for CompleteJob {
    type Output = Job;

    fn check(&self, limits: &Limits) -> Result<()> {
        self.body.result.iter().try_for_each(|result| limits.check_payload("result", result))?;
        each_follower(self, |_, job| put::check(job, limits))
    }

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require_some(Noun::Queues, Action::Work)?;
        each_follower(self, |queue, _| caller.require(Noun::Queues, queue, Action::Put))
    }

    fn run(&mut self, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Ran> {
        if check_lease(state, self.lease, Some(LeaseEnd::Completed), caller)? == Hold::Held {
            each_follower(self, |queue, job| put::check_conflict(state, queue, job, caller))?;
            // One follower takes this job's place, so it counts as accepted work. More could grow without end.
            if self.body.then.as_ref().is_some_and(|followers| followers.len() > 1) {
                step.admit()?;
            }
            let result = self.body.result.as_ref().map(|result| step.keep(result));
            life::complete(state, self.lease.job, result, step);
            each_follower(self, |queue, job| {
                let queue = queue::ensure(state, queue, step);
                put::put(state, queue, job, caller, step);
                Ok(())
            })?;
        }
        Ok(Ran::default())
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, _: &Caller, _: &mut Step) -> Result<Look<Job>> {
        Look::answer(view::brief(state, self.lease.job))
    }
}
