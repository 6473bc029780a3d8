//! Searching. The first page has what an index finds at once: ids, and names by their start. Then each line is asked in
//! turn, so the time depends on the number of lines, a page at a time, and never on what they hold.

use std::{fmt, str::FromStr};

use anteroom_api::{
    Name, Page, Pattern, Tag,
    monitoring::{Found, LineKind, Search},
};

use crate::{
    base::{list::page, survey::FOUND_PER_LINE},
    documents,
    monitoring::lines,
    prelude::*,
    schedules, tokens,
};

/// A page ends after this many lines with a match.
const LINES_PER_PAGE: u32 = 20;

/// A line, as a cursor names it.
struct Place(LineKind, Name);

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.0, self.1)
    }
}

impl FromStr for Place {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let (kind, name) = text.split_once('/').ok_or(())?;
        let kind = LineKind::ALL.into_iter().find(|known| known.to_string() == kind).ok_or(())?;
        Ok(Self(kind, name.parse().map_err(drop)?))
    }
}

impl Op for Search {
    type Output = Page<Found>;

    /// Anybody may ask, and finds only what they could read.
    fn authorize(&self, _: &State, _: &Caller) -> Result<()> {
        Ok(())
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, caller: &Caller, _: &mut Step) -> Result<Look<Page<Found>>> {
        let (state, text, cursor) = (&*state, &self.query.text, self.query.cursor.as_ref());
        let (every_name, lower_case) = (&Pattern::Prefix(String::new()), text.to_lowercase());
        let candidates = |after: Option<Place>| {
            let first = after.as_ref().map(|place| place.0);
            LineKind::ALL.into_iter().filter(move |kind| Some(*kind) >= first).flat_map(move |kind| {
                let after = after.as_ref().filter(|place| place.0 == kind).map(|place| place.1.clone());
                lines::managed(kind, state, caller, every_name, after).map(move |name| Place(kind, name))
            })
        };
        let Page { items: by_line, next } = page(cursor, Some(LINES_PER_PAGE), candidates, |Place(kind, name)| {
            let lines = lines::of(*kind);
            let is_named = !name.starts_with(&**text) && name.to_lowercase().contains(&lower_case);
            let own = lines.found_as().filter(|_| is_named).map(|kind| Found::new(kind, name));
            let inside = lines.find_in(state, name, text).into_iter().map(|found| found.within(name));
            Some(own.into_iter().chain(inside).collect::<Vec<_>>()).filter(|found| !found.is_empty())
        })?;
        let is_first_page = cursor.is_none_or(|cursor| matches!(cursor.key::<Place>(), Ok(None)));
        let mut items = if is_first_page { by_index(state, text, caller) } else { Vec::new() };
        items.extend(by_line.into_iter().flatten());
        Look::answer(Page { items, next })
    }
}

fn by_index(state: &State, text: &Tag, caller: &Caller) -> Vec<Found> {
    let mut found = Vec::new();
    if let Ok(id) = text.parse() {
        found.extend(LineKind::ALL.into_iter().filter_map(|kind| lines::of(kind).find_id(state, id, caller)));
    }
    let start = Pattern::Prefix(text.to_string());
    for kind in LineKind::ALL {
        let names = lines::managed(kind, state, caller, &start, None).take(2 * FOUND_PER_LINE);
        found.extend(names.filter_map(|name| Some(Found::new(lines::of(kind).found_as()?, name))));
    }
    found.extend(schedules::find_by_name(state, text, caller));
    found.extend(documents::find_by_text(state, text, caller));
    found.extend(tokens::find_by_text(state, text, caller));
    found
}
