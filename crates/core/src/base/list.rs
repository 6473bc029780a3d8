//! The one way to list.

use std::{fmt::Display, str::FromStr};

use anteroom_api::{Cursor, Id, MAX_BATCH, Name, Page, Pattern};

use super::{
    Result, Roster, Sorted, Step,
    bookmark::Bookmark,
    limits::in_range,
    roster::{ids_under, ids_under_before},
};

const DEFAULT_LIMIT: u32 = 100;

/// How many candidates one call looks at before it answers with a short page.
pub const SCAN: usize = 4 * MAX_BATCH;

/// One page. `candidates` gives keys in order from after the cursor's, and `show` keeps those that belong in the list.
pub fn page<K: Display + FromStr, I: Iterator<Item = K>, T>(
    cursor: Option<&Cursor>,
    limit: Option<u32>,
    candidates: impl FnOnce(Option<K>) -> I,
    mut show: impl FnMut(&K) -> Option<T>,
) -> Result<Page<T>> {
    in_range("limit", limit, 1..=MAX_BATCH as u32)?;
    let limit = limit.unwrap_or(DEFAULT_LIMIT) as usize;
    let mut candidates = candidates(cursor.map(Cursor::key).transpose()?.flatten());
    let (mut items, mut last) = (Vec::new(), None);
    for key in candidates.by_ref().take(SCAN) {
        items.extend(show(&key));
        last = Some(key);
        if items.len() == limit {
            break;
        }
    }
    Ok(Page { items, next: candidates.next().and(last).map(|key| Cursor::after(&key)) })
}

/// Like [`page`], where some candidates are records that the caller must not know of. No cursor shows their ids.
pub fn discreet_page<I: Iterator<Item = Id>, T>(
    cursor: Option<&Cursor>,
    limit: Option<u32>,
    step: &Step,
    candidates: impl FnOnce(Option<Id>) -> I,
    mut show: impl FnMut(&Id) -> Option<T>,
) -> Result<Page<T>> {
    let from: Bookmark = cursor.map(Cursor::key).transpose()?.flatten().unwrap_or_default();
    let (after, mut shown) = (from.open(&step.cursor_key), from.shown);
    let Page { items, next } = page(None, limit, |_| candidates(after), |id| show(id).inspect(|_| shown = Some(*id)))?;
    let passed = next.as_ref().map(Cursor::key).transpose()?.flatten();
    Ok(Page { items, next: passed.map(|passed| Cursor::after(&Bookmark::new(shown, passed, &step.cursor_key))) })
}

/// The names above `after` that match a pattern, in order.
///
/// Others are never even candidates, since the cursor of a short page would give one away.
pub fn names_matching<'a, V>(
    names: &'a Sorted<Name, V>,
    patterns: Vec<&'a Pattern>,
    after: Option<Name>,
) -> impl Iterator<Item = Name> + 'a {
    let matches = |pattern: &'a Pattern| {
        let from: &str = match pattern {
            Pattern::Exact(name) => name,
            Pattern::Prefix(prefix) => prefix,
        };
        let later = names.skipping(|name| **name < *from || Some(name) <= after.as_ref()).map(|(name, _)| name);
        later.take_while(move |name| pattern.matches(name)).peekable()
    };
    let mut runs: Vec<_> = patterns.into_iter().map(matches).collect();
    std::iter::from_fn(move || {
        let first = runs.iter_mut().filter_map(|run| run.peek().copied()).min()?;
        // Patterns may overlap.
        for run in &mut runs {
            run.next_if_eq(&first);
        }
        Some(first.clone())
    })
}

/// What is left of the granted patterns within `asked`.
pub fn narrowed<'a>(granted: impl Iterator<Item = &'a Pattern>, asked: &'a Pattern) -> Vec<&'a Pattern> {
    let narrower = |own: &'a Pattern| if own.covers(asked) { Some(asked) } else { asked.covers(own).then_some(own) };
    granted.filter_map(narrower).collect()
}

/// Which way a list runs. Each method gives the ids that follow `last` that way.
#[derive(Clone, Copy)]
pub struct Direction {
    pub newest_first: bool,
}

impl Direction {
    pub fn of(newest_first: Option<bool>) -> Self {
        Self { newest_first: newest_first == Some(true) }
    }

    pub fn in_states<'a, const STATES: usize>(
        self,
        roster: &'a Roster<STATES>,
        wanted: Option<usize>,
        last: Option<Id>,
    ) -> Box<dyn Iterator<Item = Id> + 'a> {
        let wanted = move |state| wanted.is_none_or(|wanted| wanted == state);
        if self.newest_first { Box::new(roster.ids_before(wanted, last)) } else { Box::new(roster.ids(wanted, last)) }
    }

    pub fn under<'a, K: Ord + Clone>(
        self,
        index: &'a Sorted<(K, Id)>,
        key: &'a K,
        last: Option<Id>,
    ) -> Box<dyn Iterator<Item = Id> + 'a> {
        if self.newest_first {
            Box::new(ids_under_before(index, key, last))
        } else {
            Box::new(ids_under(index, key, last))
        }
    }
}
