//! Schedules as callers see them.

use anteroom_api::{
    Id,
    schedules::{self as api, ScheduleStep},
};

use super::{Schedule, recurrence::Rule, slot::Slot};
use crate::{
    base::{Draft, Step},
    state::State,
};

/// A schedule without its payloads.
pub fn brief(state: &State, id: Id) -> api::Schedule {
    let (schedule, version) = state.schedules.versioned(id).expect("a schedule is looked up before it is shown");
    let recurrence = schedule.recurrence.as_deref();
    let (every, cron, time_zone) = match recurrence.map(|recurrence| recurrence.rule.clone()) {
        Some(Rule::Every(interval)) => (Some(interval), None, None),
        Some(Rule::Cron(line, zone)) => (None, Some(line), Some(zone)),
        None => (None, None, None),
    };
    let slots = schedule.shown_slots();
    let first_run = schedule.next_at().filter(|_| slots.is_empty()).map(Slot::run);
    api::Schedule {
        name: schedule.name.clone(),
        state: schedule.state(),
        version,
        revision: schedule.revision,
        phase: slots.iter().rfind(|slot| slot.firing().is_some()).map(|slot| slot.name.clone()),
        next_at: schedule.next_at(),
        ended_at: schedule.end.as_ref().map(|end| end.at.wall),
        target: schedule.target.clone(),
        every,
        cron,
        time_zone,
        missed: recurrence.map(|recurrence| recurrence.missed),
        runs: recurrence.map(|recurrence| recurrence.runs),
        skipped: recurrence.map(|recurrence| recurrence.skipped),
        steps: slots.iter().chain(&first_run).map(step).collect(),
        handed_out: schedule.handed_out(state),
        warning: None,
        payload: None,
    }
}

fn step(slot: &Slot) -> ScheduleStep {
    let posted = |is_job| slot.firing().filter(|firing| firing.is_job == is_job).map(|firing| firing.posted);
    ScheduleStep {
        name: slot.name.clone(),
        state: slot.state(),
        due_at: slot.due,
        fired_at: slot.firing().map(|firing| firing.at),
        job: posted(true),
        message: posted(false),
        target: slot.own_target().cloned(),
        payload: None,
    }
}

/// A schedule with as many of its payloads as the answer has room for.
pub fn full(state: &State, id: Id, step: &Step) -> Draft<api::Schedule> {
    let (schedule, mut draft) = (&state.schedules[id], Draft::from(brief(state, id)));
    draft.load::<Schedule>(id, schedule.payload, 0, |answer, _, payload| answer.payload = Some(payload));
    for (place, slot) in schedule.slots.iter().enumerate() {
        if let Some(own) = slot.own_payload().filter(|own| draft.has_room(*own, step.limits.answer)) {
            draft.load::<Schedule>(id, own, place, |answer, place, own| answer.steps[place].payload = Some(own));
        }
    }
    draft
}
