//! Making or replacing a schedule.

use anteroom_api::schedules::{self as api, ScheduleWarning, SetSchedule};

use crate::{
    base::forecast::{Forecast, Foreseeable},
    prelude::*,
    schedules::{Schedule, definition, description, firing, life, schedule, view},
    targets,
};

impl Op for SetSchedule {
    type Output = api::Schedule;

    fn wait(&self) -> Option<Duration> {
        self.query.wait
    }

    fn check(&self, limits: &Limits) -> Result<()> {
        definition::check(&self.body, limits)
    }

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require(Noun::Schedules, &self.name, Action::Manage)?;
        targets::authorize(caller, "target", self.body.target.as_ref())?;
        definition::steps(&self.body).iter().enumerate().try_for_each(|(place, step)| {
            targets::authorize(caller, "target", step.target.as_ref()).map_err(|why| why.at(&format!("steps[{place}]")))
        })
    }

    fn run(&mut self, state: &mut State, _: &Caller, step: &mut Step) -> Result<Ran> {
        let (existing, blank) = (schedule::named(state, &self.name), Schedule::blank(self.name.clone()));
        let old = existing.map_or(&blank, |id| &state.schedules[id]);
        let (is_new, fingerprint) = (existing.is_none() || old.is_cancelled(), definition::fingerprint(&self.body));
        if !life::admit_revision(old, self.body.revision, !is_new && old.fingerprint == fingerprint)? {
            return Ok(Ran::of(existing.into_iter().collect(), false));
        }
        step.admit()?;
        let new = definition::build(old, &self.body, fingerprint, step)?;
        let fires_nothing = new.next_at().is_none() && new.recurrence.is_none();
        let id = match existing {
            Some(id) => {
                life::replace(state, id, new, step);
                id
            }
            None => life::insert(state, new, step),
        };
        firing::fire_due(state, id, step);
        Ok(Ran::of(vec![id], is_new).in_vain_if(fires_nothing))
    }

    fn look(&mut self, ran: &mut Ran, state: &mut State, _: &Caller, _: &mut Step) -> Result<Look<api::Schedule>> {
        let warning = ran.in_vain.then_some(ScheduleWarning::NothingToFire);
        match ran.await_all(|id| state.schedules[id].end.is_some()) {
            Some(park) => Ok(Look::Park(park)),
            None => Look::answer(api::Schedule { warning, ..view::brief(state, ran.ids[0]) }),
        }
    }
}

impl Foreseeable for SetSchedule {
    fn foresee(&self, state: &State, step: &mut Step) -> Result<Forecast> {
        let existing = schedule::named(state, &self.name).map(|id| &state.schedules[id]);
        let (blank, fingerprint) = (Schedule::blank(self.name.clone()), definition::fingerprint(&self.body));
        let (old, live) = (existing.unwrap_or(&blank), existing.filter(|old| !old.is_cancelled()));
        let is_in_force = live.is_some_and(|old| old.fingerprint == fingerprint);
        let changes = life::admit_revision(old, self.body.revision, is_in_force)?;
        let planned = changes.then(|| definition::plan(old, &self.body, fingerprint, &step.clock)).transpose()?;
        let after = planned.map(|planned| description::of_planned(&planned, &self.body)).unwrap_or_default();
        Ok(Forecast { before: live.map(description::of_stored), after, changes })
    }
}
