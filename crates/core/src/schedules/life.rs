//! The changes in a schedule's life, apart from firing.

use std::cmp::Ordering;

use anteroom_api::{Code, Duration, Id, Name, Problem, Timestamp, queues::JobState};

use super::{
    Schedule,
    definition::MAX_STEPS,
    firing,
    schedule::{self, End},
    slot::{Outcome, Progress, Slot},
};
use crate::{
    base::{Alarms, EndTime, News, Record, Result, Step, history::trim_aged},
    queues,
    state::State,
    subject::Subject,
    targets,
};

const REMEMBERED_FOR: Duration = Duration::days(30);

/// Forgets the schedules that ended long ago.
pub fn tend(state: &mut State, rung: bool, step: &mut Step) -> Alarms {
    Alarms::default().and(trim_aged(&mut state.schedules, &Subject::EndedSchedules, REMEMBERED_FOR, rung, step))
}

/// Keeps a schedule past its end, until it is deleted or given another definition.
pub fn remember_for_good(state: &mut State, name: &Name, step: &mut Step) {
    if let Some(id) = schedule::named(state, name).filter(|id| !state.schedules[*id].is_of_setup()) {
        state.schedules.update(id, step, |schedule| schedule.legacy.get_or_insert_default().is_of_setup = true);
    }
}

/// Refuses a request that has been overtaken. Returns whether there is something to do for it.
///
/// `is_in_force` says that the schedule is as the request wants it, apart from the revision.
pub fn admit_revision(schedule: &Schedule, revision: Option<u64>, is_in_force: bool) -> Result<bool> {
    let (Some(given), Some(current)) = (revision, schedule.revision) else {
        return Ok(!is_in_force || revision.is_some());
    };
    let why = match given.cmp(&current) {
        Ordering::Greater => return Ok(true),
        Ordering::Equal if is_in_force => return Ok(false),
        Ordering::Equal => format!("revision {given} was used for another request"),
        Ordering::Less => format!("revision {given} has been overtaken by revision {current}"),
    };
    Err(Problem::new(Code::StaleRevision, format!("{why}: a change needs one above {current}")).at("revision"))
}

/// Stores a schedule of a new name.
pub fn insert(state: &mut State, mut schedule: Schedule, step: &mut Step) -> Id {
    schedule.share(state.schedules.index_mut());
    state.schedules.insert(schedule, step)
}

/// Puts a new definition in the place of the old, whose unfinished jobs and messages it cancels.
pub fn replace(state: &mut State, id: Id, mut new: Schedule, step: &mut Step) {
    let old = &state.schedules[id];
    let spared = run_in_progress(state, old);
    let owed = owed_run(state, old, &new);
    let unfinished = old.slots.iter().filter_map(Slot::unfinished).map(|firing| firing.posted);
    let stale: Vec<_> = unfinished.filter(|posted| Some(*posted) != spared).collect();
    let mut legacy = new.legacy.take().map(|legacy| *legacy).unwrap_or_default();
    if spared.is_some() {
        (legacy.running, legacy.owed) = (spared, owed);
    } else if keeps_rule(old, &new) {
        legacy.owed = old.legacy.as_ref().and_then(|legacy| legacy.owed);
    }
    if !old.is_cancelled() {
        legacy.handed_out = old.handed_out(state);
        legacy.handed_out.drain(..legacy.handed_out.len().saturating_sub(MAX_STEPS));
    }
    new.legacy = legacy.boxed();
    new.conclude(&step.clock);
    new.share(state.schedules.index_mut());
    state.schedules.update(id, step, |schedule| *schedule = new);

    stale.into_iter().for_each(|posted| targets::cancel(state, posted, step));
    spared.into_iter().for_each(|job| queues::allow_no_retry(state, job, step));
    if owed.is_some() && spared.is_none() {
        firing::run(state, id, owed, step, |_| ());
    }
}

/// The due time of a recurring run that a replacement cancels, and that the new definition has too.
fn owed_run(state: &State, old: &Schedule, new: &Schedule) -> Option<Timestamp> {
    let run = old.slots.last().filter(|_| keeps_rule(old, new))?;
    // A message that has left may be acted on whatever we do, and must not get a twin.
    let can_be_taken_back = run.unfinished()?.is_job || !run.was_handed_out(state);
    can_be_taken_back.then_some(run.due)
}

fn keeps_rule(old: &Schedule, new: &Schedule) -> bool {
    !old.is_cancelled() && matches!((&old.recurrence, &new.recurrence), (Some(old), Some(new)) if old.rule == new.rule)
}

/// The running job of a recurring schedule, which is left to finish.
fn run_in_progress(state: &State, schedule: &Schedule) -> Option<Id> {
    let runs = schedule.slots.iter().filter(|_| schedule.recurrence.is_some());
    let mut jobs = runs.filter_map(Slot::unfinished).filter(|firing| firing.is_job).map(|firing| firing.posted);
    jobs.find(|job| state.jobs[*job].state() == JobState::Running)
}

pub fn cancel(state: &mut State, id: Id, revision: Option<u64>, step: &mut Step) {
    let schedule = &state.schedules[id];
    let (spared, mut slots) = (run_in_progress(state, schedule), schedule.slots.clone());
    let is_spared = |slot: &&mut Slot| slot.unfinished().is_some_and(|firing| Some(firing.posted) == spared);
    let stale = take_back(state, slots.iter_mut().filter(|slot| !is_spared(slot)));
    let end = End { at: EndTime::now(&step.clock), is_cancelled: true };
    state.schedules.update(id, step, |schedule| {
        (schedule.slots, schedule.end) = (slots, Some(Box::new(end)));
        schedule.revision = revision.or(schedule.revision);
        schedule.recurrence.iter_mut().for_each(|recurrence| recurrence.next = None);
    });
    stale.into_iter().for_each(|posted| targets::cancel(state, posted, step));
    spared.into_iter().for_each(|job| queues::allow_no_retry(state, job, step));
}

/// Marks unfinished slots as cancelled. Returns their jobs and messages, to cancel once the slots are stored.
pub fn take_back<'a>(state: &State, slots: impl IntoIterator<Item = &'a mut Slot>) -> Vec<Id> {
    let mut stale = Vec::new();
    for slot in slots.into_iter().filter(|slot| !slot.has_ended()) {
        let handed_out = slot.was_handed_out(state);
        match slot.firing_mut() {
            Some(firing) => {
                (firing.outcome, firing.handed_out) = (Some(Outcome::Cancelled), handed_out);
                stale.push(firing.posted);
            }
            None => slot.progress = Progress::Dropped,
        }
    }
    stale
}

/// Notes the end of a job or message, and lets the next job go.
pub fn hear(state: &mut State, id: Id, news: News, step: &mut Step) {
    let Some(schedule) = state.schedules.get(id) else { return };
    let place = schedule.place_of(news.of).filter(|place| !schedule.slots[*place].has_ended());
    if place.is_none() && schedule.left_running() != Some(news.of) {
        return;
    }
    // A run that was left to finish, and did not, is put again or else counted.
    let is_lost = place.is_none() && !schedule.is_cancelled() && queues::was_denied_retry(state, news.of);
    let owed = schedule.legacy.as_ref().and_then(|legacy| legacy.owed).filter(|_| is_lost);
    let clock = step.clock;
    let is_busy = state.schedules.update(id, step, |schedule| {
        match place.and_then(|place| schedule.slots[place].firing_mut()) {
            Some(firing) => {
                firing.outcome = Some(if news.succeeded { Outcome::Done } else { Outcome::Failed });
                firing.handed_out = news.handed_out;
            }
            None => schedule.legacy.iter_mut().for_each(|legacy| (legacy.running, legacy.owed) = (None, None)),
        }
        if let Some(recurrence) = &mut schedule.recurrence {
            recurrence.skipped += u64::from(is_lost && owed.is_none());
        }
        schedule.conclude(&clock);
        schedule.is_busy()
    });
    if owed.is_some() {
        firing::run(state, id, owed, step, |_| ());
    }
    if is_busy {
        put_in_order(state, id, step);
    }
}

/// Takes a dead job back into the schedule, unless it is stale or would run out of order.
pub fn revive(state: &mut State, id: Id, job: Id, step: &mut Step) -> Result<()> {
    let refuse = |why: String| Err(Problem::new(Code::WrongState, format!("the job cannot be retried: {why}")));
    let Some(schedule) = state.schedules.get(id) else {
        return refuse("its schedule has ended and been forgotten; put its payload as a new job".to_owned());
    };
    let name = &schedule.name;
    let mut settled = schedule.legacy.iter().flat_map(|legacy| &legacy.settled);
    let is_live = settled.all(|slot| slot.firing().is_none_or(|firing| firing.posted != job));
    let Some(place) = schedule.place_of(job).filter(|_| is_live && !schedule.is_cancelled()) else {
        return refuse(format!("schedule `{name}` has since been replaced or deleted, or has run again"));
    };
    if let Some(later) = schedule.slots[place + 1..].iter().find(|slot| slot.was_handed_out(state)) {
        return refuse(format!("schedule `{name}` has gone on to `{}`, due at {}", later.name, later.due));
    }
    state.schedules.update(id, step, |schedule| {
        schedule.slots[place].firing_mut().expect("it put the job").outcome = None;
        schedule.end = None;
    });
    put_in_order(state, id, step);
    Ok(())
}

/// The jobs that have yet to end, in the order in which they must run.
pub fn unfinished_jobs(schedule: &Schedule) -> impl Iterator<Item = Id> {
    let own = schedule.slots.iter().filter_map(Slot::unfinished).filter(|firing| firing.is_job);
    schedule.left_running().into_iter().chain(own.map(|firing| firing.posted))
}

/// Lets workers have the first unfinished job, and no other.
pub fn put_in_order(state: &mut State, id: Id, step: &mut Step) {
    let jobs: Vec<_> = unfinished_jobs(&state.schedules[id]).collect();
    for (place, job) in jobs.into_iter().enumerate() {
        queues::hold(state, job, place > 0, step);
    }
}
