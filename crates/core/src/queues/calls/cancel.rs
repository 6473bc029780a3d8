//! Cancelling a job.

use anteroom_api::queues::{CancelJob, Job};

use crate::{
    prelude::*,
    queues::{access::find_job, life, view},
};

impl Op for CancelJob {
    type Output = Job;

    fn authorize(&self, state: &State, caller: &Caller) -> Result<()> {
        find_job(state, self.id, caller).map(drop)
    }

    fn run(&mut self, state: &mut State, _: &Caller, step: &mut Step) -> Result<Ran> {
        life::cancel(state, self.id, step);
        Ok(Ran::default())
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, _: &Caller, _: &mut Step) -> Result<Look<Job>> {
        Look::answer(view::brief(state, self.id))
    }
}
