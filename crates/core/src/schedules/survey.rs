//! Schedules as monitoring sees them. They are no lines: what they put waits in a queue or mailbox.

use anteroom_api::{
    Name, Pattern, Tag,
    monitoring::{Found, FoundKind},
    schedules::ScheduleState,
};

use super::schedule;
use crate::{
    base::{
        list::{SCAN, names_matching, narrowed},
        survey::{FOUND_PER_LINE, word_counts},
    },
    prelude::*,
};

pub fn census(state: &State) -> Vec<(String, u64)> {
    let states = [ScheduleState::Active, ScheduleState::Ended, ScheduleState::Cancelled];
    word_counts(&states, |wanted| state.schedules.in_state(wanted as usize))
}

/// Schedules by the start of their names. There may be millions, so only the first are searched for other parts.
pub fn find_by_name(state: &State, text: &Tag, caller: &Caller) -> Vec<Found> {
    let (names, lower_case) = (&state.schedules.index().by_name, text.to_lowercase());
    let (granted, start) = (|| caller.patterns(Noun::Schedules, Action::Read), Pattern::Prefix(text.to_string()));
    let has_it_inside = |name: &Name| !start.matches(name) && name.to_lowercase().contains(&lower_case);
    let inside = names_matching(names, granted().collect(), None).take(SCAN).filter(has_it_inside);
    let found = |name: Name| {
        let standing = schedule::named(state, &name).map(|id| state.schedules[id].state().to_string());
        Found { state: standing, ..Found::new(FoundKind::Schedule, name) }
    };
    names_matching(names, narrowed(granted(), &start), None).chain(inside).take(2 * FOUND_PER_LINE).map(found).collect()
}
