//! What holds for every stored schedule.

use foldhash::HashSet;

use super::{
    Schedule,
    definition::{MAX_STEPS, SHORTEST_INTERVAL},
    recurrence::Rule,
    slot::Slot,
};
use crate::{
    base::{
        Owner,
        fit::{each, holds, unique},
    },
    prelude::*,
};

/// Leaves the counters room to go on.
const MAX_COUNT: u64 = i64::MAX as u64;

pub fn check(state: &State) -> Result<(), String> {
    unique(&state.schedules, "name", |schedule| Some(&schedule.name))?;
    each(&state.schedules, |id, schedule| {
        check_definition(schedule)?;
        check_posts(state, id, schedule)
    })
}

fn check_definition(schedule: &Schedule) -> Result<()> {
    in_range("slots", Some(schedule.slots.len()), 0..=MAX_STEPS)?;
    let has_own_targets =
        schedule.recurrence.is_none() && schedule.slots.iter().all(|slot| slot.own_target().is_some());
    holds(schedule.target.is_some() || has_own_targets, "it has no target")?;
    holds(schedule.end.is_none() || schedule.next_at().is_none(), "it has ended, but is still to fire")?;
    let Some(recurrence) = &schedule.recurrence else {
        return holds(
            schedule.legacy.as_ref().is_none_or(|legacy| legacy.owed.is_none()),
            "it owes a run, but has none",
        );
    };
    if let Rule::Every(interval) = recurrence.rule {
        in_range("every", Some(interval), SHORTEST_INTERVAL..=Duration::MAX)?;
    }
    in_range("runs", Some(recurrence.runs), 0..=MAX_COUNT)?;
    in_range("skipped", Some(recurrence.skipped), 0..=MAX_COUNT)
}

/// Each job and message that the schedule waits for will tell it of its end.
fn check_posts(state: &State, id: Id, schedule: &Schedule) -> Result<()> {
    let (owner, mut seen) = (Some(Owner { kind: Schedule::KIND, id }), HashSet::default());
    let fired = schedule.slots.iter().filter_map(Slot::unfinished).map(|firing| (firing.posted, firing.is_job));
    fired.chain(schedule.left_running().map(|job| (job, true))).try_for_each(|(posted, is_job)| {
        let will_tell = match is_job {
            true => state.jobs.get(posted).is_some_and(|job| job.end().is_none() && job.owner() == owner),
            false => state.messages.get(posted).is_some_and(|sent| !sent.state.has_ended() && sent.owner == owner),
        };
        holds(will_tell && seen.insert(posted), "it waits for a job or message that is missing, ended or not its own")
    })
}
