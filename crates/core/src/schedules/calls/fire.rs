//! Firing a step by hand.

use anteroom_api::{
    Name,
    schedules::{self as api, DEFAULT_STEP, FireSchedule, ScheduleWarning, StepState},
};

use crate::{
    prelude::*,
    schedules::{Schedule, firing, schedule, view},
};

impl Op for FireSchedule {
    type Output = api::Schedule;

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require(Noun::Schedules, &self.name, Action::Manage)
    }

    fn run(&mut self, state: &mut State, _: &Caller, step: &mut Step) -> Result<Ran> {
        let id = schedule::find(state, &self.name)?;
        let schedule = &state.schedules[id];
        check_revision(schedule, self.body.revision)?;
        if schedule.is_cancelled() {
            return Err(Problem::new(Code::WrongState, "the schedule is cancelled; PUT it again to start afresh"));
        }
        if schedule.recurrence.is_some() {
            choose(&[&DEFAULT_STEP], self.body.step.as_ref())?;
            if schedule.is_busy() {
                firing::run(state, id, None, step, |recurrence| recurrence.skipped += 1);
                return Ok(Ran::of(vec![id], false).in_vain_if(true));
            }
            step.admit()?;
            firing::run(state, id, Some(step.clock.wall()), step, |recurrence| recurrence.runs += 1);
        } else {
            let names: Vec<_> = schedule.slots.iter().map(|slot| &slot.name).collect();
            let place = choose(&names, self.body.step.as_ref())?;
            if schedule.slots[place].state() == StepState::Cancelled {
                let detail = format!("step `{}` was cancelled when a later step was fired", names[place]);
                return Err(Problem::new(Code::WrongState, detail).at("step"));
            }
            firing::fire_by_hand(state, id, place, step);
        }
        Ok(Ran::of(vec![id], false))
    }

    fn look(&mut self, ran: &mut Ran, state: &mut State, _: &Caller, _: &mut Step) -> Result<Look<api::Schedule>> {
        let warning = ran.in_vain.then_some(ScheduleWarning::RunSkipped);
        Look::answer(api::Schedule { warning, ..view::brief(state, ran.ids[0]) })
    }
}

fn check_revision(schedule: &Schedule, wanted: Option<u64>) -> Result<()> {
    let Some(wanted) = wanted.filter(|wanted| Some(*wanted) != schedule.revision) else { return Ok(()) };
    let has = schedule.revision.map_or("no revision".to_owned(), |revision| format!("revision {revision}"));
    Err(Problem::new(Code::StaleRevision, format!("the schedule has {has}, not revision {wanted}")).at("revision"))
}

/// The place of the step that is meant. "The next one" is not on offer, since a repeated call would fire two.
fn choose(names: &[&Name], wanted: Option<&Name>) -> Result<usize> {
    let place = match wanted {
        Some(wanted) => names.iter().position(|name| *name == wanted),
        None => (names.len() == 1).then_some(0),
    };
    place.ok_or_else(|| {
        let why =
            wanted.map_or("the schedule has several steps".to_owned(), |name| format!("there is no step `{name}`"));
        let names: Vec<_> = names.iter().map(|name| format!("`{name}`")).collect();
        Problem::invalid("step", format!("{why}: name one of {}", names.join(", ")))
    })
}
