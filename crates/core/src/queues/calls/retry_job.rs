//! Reviving one dead job.

use anteroom_api::queues::{Job, JobState, RetryJob};

use crate::{
    prelude::*,
    queues::{access::find_job, life, view},
};

impl Op for RetryJob {
    type Output = Job;

    fn authorize(&self, state: &State, caller: &Caller) -> Result<()> {
        let job = find_job(state, self.id, caller)?;
        caller.require(Noun::Queues, &state.queues[job.class.queue].name, Action::Manage)
    }

    fn run(&mut self, state: &mut State, _: &Caller, step: &mut Step) -> Result<Ran> {
        match state.jobs[self.id].state() {
            JobState::Dead => life::revive(state, self.id, step)?,
            other => {
                return Err(Problem::new(
                    Code::WrongState,
                    format!("the job is {other}; only a dead job can be retried"),
                ));
            }
        }
        Ok(Ran::default())
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Look<Job>> {
        Look::answer(view::explained(state, view::placed(state, self.id, step), caller, step))
    }
}
