//! What monitoring needs to know of each kind of line. Each noun answers in its own `survey`.

use std::{fmt::Display, ops::Deref};

use anteroom_api::{
    Id, Name, Pattern, Tag, WaitingFor,
    monitoring::{Concern, ConcernCode, Condition, Found, FoundKind},
    tokens::Noun,
};

use super::{Caller, Sorted, Step, list::SCAN, meters::Level};
use crate::{state::State, subject::Subject};

/// How many matches of each sort a search shows of one line.
pub const FOUND_PER_LINE: usize = 10;

/// No method takes longer with a longer backlog.
pub trait Lines {
    /// Whose `manage` grant shows them.
    fn noun(&self) -> Noun;

    /// What a search calls a line, if it finds them by name.
    fn found_as(&self) -> Option<FoundKind>;

    /// Whether one line serves all names of the noun, so that seeing it takes `manage` on `*`.
    fn is_shared(&self) -> bool {
        false
    }

    fn count(&self, state: &State) -> usize;

    /// The names above `after` that match a pattern, in order.
    fn names<'a>(
        &self,
        state: &'a State,
        patterns: Vec<&'a Pattern>,
        after: Option<Name>,
    ) -> Box<dyn Iterator<Item = Name> + 'a>;

    fn subject(&self, state: &State, name: &Name) -> Option<Subject>;

    /// `None` once the line is gone.
    fn name(&self, state: &State, subject: &Subject) -> Option<Name>;

    /// The items of all lines together, by state.
    fn census(&self, state: &State) -> Vec<(String, u64)>;

    /// Of all lines together, without `waiting_since`.
    fn total_level(&self, state: &State) -> Level;

    fn level(&self, state: &State, name: &Name) -> Level;

    fn survey(&self, state: &State, name: &Name, step: &Step) -> Survey;

    /// The item with this id, if the caller may read it.
    fn find_id(&self, state: &State, id: Id, caller: &Caller) -> Option<Found>;

    /// What matches inside one line, for its manager.
    fn find_in(&self, state: &State, name: &Name, text: &Tag) -> Vec<Found>;
}

/// What only a line's own noun can say about it.
#[derive(Default)]
pub struct Survey {
    pub level: Level,
    pub counts: Vec<(String, u64)>,
    pub condition: Option<Condition>,
    /// Of the item that has waited longest.
    pub waiting_for: Option<Box<WaitingFor>>,
    pub concerns: Vec<Concern>,
}

impl Survey {
    pub fn concern_if(&mut self, holds: bool, code: ConcernCode, sentence: impl FnOnce() -> String) {
        self.concerns.extend(holds.then(|| Concern { code, sentence: sentence() }));
    }

    /// Notes a line that is close to refusing more.
    pub fn check_room(&mut self, used: u64, limit: u32, setting: &str) {
        self.concern_if(used > 0 && used * 10 >= u64::from(limit) * 9, ConcernCode::NearlyFull, || {
            format!("It holds {used}, and its `{setting}` is {limit}.")
        });
    }
}

/// A count for each state, under its word.
pub fn word_counts<S: Display + Copy>(states: &[S], count: impl Fn(S) -> u64) -> Vec<(String, u64)> {
    states.iter().map(|state| (state.to_string(), count(*state))).collect()
}

/// The first few tags of an index that start with `text` and are shown, each as `kind` with its number of entries.
pub fn tags_from<T: Ord + Clone + Deref<Target = str>>(
    index: &Sorted<(T, Id)>,
    text: &Tag,
    kind: FoundKind,
    is_shown: impl Fn(&str) -> bool,
) -> Vec<Found> {
    let matching =
        |entry: Option<(&(T, Id), &())>| entry.map(|((tag, _), ())| tag.clone()).filter(|tag| tag.starts_with(&**text));
    let first = matching(index.skipping(|(tag, _)| **tag < **text).next());
    let tags = std::iter::successors(first, |last| matching(index.skipping(|(tag, _)| tag <= last).next()));
    let found = |tag: T| {
        let count = index.rank(&(tag.clone(), Id(u64::MAX))) - index.rank(&(tag.clone(), Id(0)));
        Found { count: Some(count as u64), ..Found::new(kind, &*tag) }
    };
    tags.take(SCAN).filter(|tag| is_shown(tag)).take(FOUND_PER_LINE).map(found).collect()
}
