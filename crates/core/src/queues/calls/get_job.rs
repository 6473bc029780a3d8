//! Reading a job.

use anteroom_api::queues::{self as api, GetJob};

use crate::{
    prelude::*,
    queues::{Job, access::find_job, view},
};

impl Op for GetJob {
    type Output = api::Job;

    fn wait(&self) -> Option<Duration> {
        self.query.wait
    }

    fn authorize(&self, state: &State, caller: &Caller) -> Result<()> {
        find_job(state, self.id, caller).map(drop)
    }

    fn look(&mut self, ran: &mut Ran, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Look<api::Job>> {
        let (id, job) = (self.id, &state.jobs[self.id]);
        let shown = view::placed(state, id, step);
        if let Some(park) = ran.watch(&self.query, id, shown.version.unwrap_or_default(), job.end().is_some()) {
            return Ok(Look::Park(park));
        }
        let progress = job.extra.as_ref().and_then(|extra| extra.progress.clone()).unwrap_or_default();
        let mut draft =
            Draft::from(api::Job { progress: Some(progress), ..view::explained(state, shown, caller, step) });
        draft.load::<Job>(id, job.payload, 0, |answer, _, payload| answer.payload = Some(payload));
        view::add_outcome(&mut draft, 0, id, job, step);
        Ok(Look::Answer(draft))
    }
}
