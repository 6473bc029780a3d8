//! Cancelling a schedule.

use anteroom_api::schedules::{self as api, CancelSchedule};

use crate::{
    prelude::*,
    schedules::{Schedule, life, schedule, view},
};

impl Op for CancelSchedule {
    type Output = api::Schedule;

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require(Noun::Schedules, &self.name, Action::Manage)
    }

    fn run(&mut self, state: &mut State, _: &Caller, step: &mut Step) -> Result<Ran> {
        let revision = self.query.revision;
        let id = match schedule::find(state, &self.name) {
            // The PUT that this overtook may still be on its way.
            Err(_) if revision.is_some() => {
                step.admit()?;
                life::insert(state, Schedule::blank(self.name.clone()), step)
            }
            found => found?,
        };
        let schedule = &state.schedules[id];
        if life::admit_revision(schedule, revision, schedule.is_cancelled())? {
            life::cancel(state, id, revision, step);
        }
        Ok(Ran::of(vec![id], false))
    }

    fn look(&mut self, ran: &mut Ran, state: &mut State, _: &Caller, _: &mut Step) -> Result<Look<api::Schedule>> {
        Look::answer(view::brief(state, ran.ids[0]))
    }
}
