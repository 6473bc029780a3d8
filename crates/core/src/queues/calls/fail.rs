//! Reporting a failed attempt.

use anteroom_api::queues::{FailJob, Job};

use crate::{
    base::limits::within_size,
    prelude::*,
    queues::{
        access::{Hold, check_lease},
        job::LeaseEnd,
        life::{self, Retry},
        view,
    },
};

impl Op for FailJob {
    type Output = Job;

    fn check(&self, limits: &Limits) -> Result<()> {
        if self.body.retry == Some(false) && self.body.retry_in.is_some() {
            return Err(Problem::invalid("retry_in", "`retry_in` is given, but `retry` is false: leave one out"));
        }
        within_size("error", self.body.error.as_ref().map_or(0, String::len), limits.payload)
    }

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require_some(Noun::Queues, Action::Work)
    }

    fn run(&mut self, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Ran> {
        if check_lease(state, self.lease, Some(LeaseEnd::Failed), caller)? == Hold::Held {
            let retry = match self.body.retry {
                Some(false) => Retry::Never,
                _ => self.body.retry_in.map_or(Retry::AfterBackoff, Retry::In),
            };
            let error = self.body.error.as_deref().unwrap_or("the worker gave no reason");
            life::fail(state, self.lease.job, LeaseEnd::Failed, error, retry, step);
        }
        Ok(Ran::default())
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, _: &Caller, _: &mut Step) -> Result<Look<Job>> {
        Look::answer(view::brief(state, self.lease.job))
    }
}
