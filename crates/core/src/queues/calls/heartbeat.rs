//! Renewing a lease.

use anteroom_api::queues::{RenewLease, Renewed};

use crate::{
    prelude::*,
    queues::{access::check_lease, job::Stage},
};

impl Op for RenewLease {
    type Output = Renewed;

    fn check(&self, limits: &Limits) -> Result<()> {
        self.body.progress.iter().try_for_each(|progress| limits.check_field("progress", progress))
    }

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require_some(Noun::Queues, Action::Work)
    }

    fn run(&mut self, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Ran> {
        check_lease(state, self.lease, None, caller)?;
        let (id, now) = (self.lease.job, step.now());
        state.jobs.update_unsaved(id, step, |job| {
            if let Stage::Running(run) = &mut job.stage {
                run.renew(now);
            }
        });
        // Only news costs a commit.
        let reported = state.jobs[id].extra.as_ref().and_then(|extra| extra.progress.as_ref());
        if let Some(progress) = self.body.progress.take().filter(|progress| Some(progress) != reported) {
            state.jobs.update(id, step, |job| job.extra.get_or_insert_default().progress = Some(progress));
        }
        Ok(Ran::default())
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, _: &Caller, step: &mut Step) -> Result<Look<Renewed>> {
        let run = state.jobs[self.lease.job].run().expect("the lease was just renewed");
        Look::answer(Renewed { lease_expires_at: step.clock.shown(run.expires_at) })
    }
}
