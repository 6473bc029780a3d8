//! Firing: by the clock, and by hand.

use anteroom_api::{
    Id, Json, Target, Timestamp,
    schedules::{ScheduleSource, StepState},
};

use super::{
    Schedule, life,
    recurrence::Recurrence,
    slot::{Firing, Outcome, Progress, Slot, When},
};
use crate::{
    base::{Owner, Step},
    state::{HasKind, State},
    targets::{self, Post},
};

/// Fires whatever has fallen due.
pub fn fire_due(state: &mut State, id: Id, step: &mut Step) {
    let now = step.clock.wall();
    let schedule = &state.schedules[id];
    let Some(recurrence) = &schedule.recurrence else { return fire_due_steps(state, id, step) };
    let Some(lapse) = recurrence.lapse(now) else { return };
    let runs = !schedule.is_busy() && recurrence.wants(lapse.latest, now);
    // Counting missed runs is work too, though it changes one record.
    step.work += (lapse.count as usize).min(100) - 1;
    run(state, id, runs.then_some(lapse.latest), step, |recurrence| {
        (recurrence.passed, recurrence.next) = (lapse.latest, lapse.next);
        recurrence.runs += u64::from(runs);
        recurrence.skipped += lapse.count - u64::from(runs);
    });
}

fn fire_due_steps(state: &mut State, id: Id, step: &mut Step) {
    let clock = step.clock;
    let next_due = |slots: &[Slot]| {
        let place = slots.iter().position(Slot::is_waiting)?;
        (slots[place].due <= clock.wall()).then(|| (place, slots[place].clone()))
    };
    while let Some((place, slot)) = next_due(&state.schedules[id].slots) {
        let progress = post(state, id, &slot, step);
        state.schedules.update(id, step, |schedule| {
            schedule.slots[place].progress = progress;
            schedule.conclude(&clock);
        });
    }
}

/// Changes a recurring schedule, and with `due` starts a run of it.
pub fn run(state: &mut State, id: Id, due: Option<Timestamp>, step: &mut Step, change: impl FnOnce(&mut Recurrence)) {
    let run = due.map(|due| {
        let slot = Slot::run(due);
        Slot { progress: post(state, id, &slot, step), ..slot }
    });
    let clock = step.clock;
    state.schedules.update(id, step, |schedule| {
        change(schedule.recurrence.as_mut().expect("only a recurring schedule has runs"));
        if let Some(run) = run {
            let has_run = |slot: &Slot| slot.firing().is_some_and(|firing| firing.handed_out);
            let last_to_run = std::mem::take(&mut schedule.slots).into_iter().rfind(has_run);
            schedule.slots =
                last_to_run.filter(|slot| slot.state() == StepState::Failed).into_iter().chain([run]).collect();
            schedule.end = None;
        }
        schedule.conclude(&clock);
    });
}

/// Cancels the unfinished steps before `place`, and fires that step unless it has fired.
pub fn fire_by_hand(state: &mut State, id: Id, place: usize, step: &mut Step) {
    let slots = &state.schedules[id].slots;
    let furthest = state.schedules[id].fired_by_hand();
    if furthest >= Some(place) && !slots[place].is_waiting() && slots[..place].iter().all(Slot::has_ended) {
        return;
    }
    let (mut slots, now) = (slots.clone(), step.clock.wall());
    let stale = life::take_back(state, &mut slots[..place]);
    if slots[place].is_waiting() {
        slots[place].due = now;
        for later in place + 1..slots.len() {
            if let (When::After(delay), true) = (slots[later].when, slots[later].is_waiting()) {
                slots[later].due = slots[later - 1].due + delay;
            }
        }
    }
    let clock = step.clock;
    state.schedules.update(id, step, |schedule| {
        schedule.slots = slots;
        schedule.legacy.get_or_insert_default().fired_by_hand = furthest.max(Some(place));
        schedule.conclude(&clock);
    });
    stale.into_iter().for_each(|posted| targets::cancel(state, posted, step));
    life::put_in_order(state, id, step);
    fire_due_steps(state, id, step);
}

/// Puts a slot's job or message, which the caller must note in the record.
fn post(state: &mut State, id: Id, slot: &Slot, step: &mut Step) -> Progress {
    let schedule = &state.schedules[id];
    let target = slot.own_target().or(schedule.target.as_ref()).expect("each step was checked for a target").clone();
    let source = ScheduleSource {
        schedule: schedule.name.clone(),
        step: slot.name.clone(),
        due_at: slot.due,
        revision: schedule.revision,
    };
    let post = Post {
        owner: Some(Owner { kind: Schedule::KIND, id }),
        source: Some(Json::of(&source).expect("a source is plain data")),
        is_held: life::unfinished_jobs(schedule).next().is_some(),
        ..Post::of(slot.own_payload().unwrap_or(schedule.payload))
    };
    let posted = targets::post(state, &target, post, step);
    let is_job = matches!(target, Target::Queue(_));
    // A full mailbox fails a message at once, before the record can know it by its id.
    let outcome = (!is_job && state.messages[posted].state.has_ended()).then_some(Outcome::Failed);
    Progress::Fired(Box::new(Firing { posted, is_job, at: step.clock.wall(), outcome, handed_out: false }))
}
