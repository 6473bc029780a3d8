//! Reading a schedule.

use anteroom_api::schedules::{GetSchedule, Schedule};

use crate::{
    prelude::*,
    schedules::{schedule, view},
};

impl Op for GetSchedule {
    type Output = Schedule;

    fn wait(&self) -> Option<Duration> {
        self.query.wait
    }

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require(Noun::Schedules, &self.name, Action::Read)
    }

    fn look(&mut self, ran: &mut Ran, state: &mut State, _: &Caller, step: &mut Step) -> Result<Look<Schedule>> {
        let id = schedule::find(state, &self.name)?;
        let (schedule, version) = state.schedules.versioned(id).expect("it was just found");
        Ok(match ran.watch(&self.query, id, version, schedule.end.is_some()) {
            Some(park) => Look::Park(park),
            None => Look::Answer(view::full(state, id, step)),
        })
    }
}
