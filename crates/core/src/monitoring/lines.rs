//! What monitoring needs to know of each kind of line.

use std::{fmt::Display, ops::Deref};

use anteroom_api::{
    Id, Name, Pattern, Tag,
    monitoring::{Found, FoundKind, LineKind},
    tokens::{Action, Noun},
};

use super::Survey;
use crate::{
    base::{
        Sorted, Step,
        list::{SCAN, narrowed},
        meters::Level,
    },
    documents, mailboxes, pools, queues,
    state::State,
    subject::Subject,
    tokens::Caller,
};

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

/// The one place that knows every kind of line.
pub fn of(kind: LineKind) -> &'static dyn Lines {
    match kind {
        LineKind::Queues => &queues::QueueLines,
        LineKind::Mailboxes => &mailboxes::MailboxLines,
        LineKind::Pools => &pools::PoolLines,
        LineKind::Documents => &documents::DocumentLines,
    }
}

/// The names above `after` that the caller manages and `asked` matches.
pub fn managed<'a>(
    kind: LineKind,
    state: &'a State,
    caller: &'a Caller,
    asked: &'a Pattern,
    after: Option<Name>,
) -> Box<dyn Iterator<Item = Name> + 'a> {
    let lines = of(kind);
    let granted = caller.patterns(lines.noun(), Action::Manage).filter(|names| !lines.is_shared() || names.matches(""));
    lines.names(state, narrowed(granted, asked), after)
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
