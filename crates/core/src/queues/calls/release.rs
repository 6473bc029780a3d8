//! Handing a job back.

use anteroom_api::queues::{Job, ReleaseJob};

use crate::{
    prelude::*,
    queues::{
        access::{Hold, check_lease},
        job::LeaseEnd,
        life, view,
    },
};

impl Op for ReleaseJob {
    type Output = Job;

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require_some(Noun::Queues, Action::Work)
    }

    fn run(&mut self, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Ran> {
        if check_lease(state, self.lease, Some(LeaseEnd::Released), caller)? == Hold::Held {
            life::release(state, self.lease.job, step);
        }
        Ok(Ran::default())
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, _: &Caller, _: &mut Step) -> Result<Look<Job>> {
        Look::answer(view::brief(state, self.lease.job))
    }
}
