//! What rules take for granted about records, and an export that was edited may break. Each noun has its own `fit`.
//!
//! Only what holds on every server is checked, and no limit that has a flag: a backup must restore anywhere.

use std::hash::Hash;

use anteroom_api::{Code, Id, Problem};
use foldhash::HashSet;

use crate::{
    base::{Record, Result, Table, clock::MAX_MILLIS, receipts},
    documents,
    log::format::Header,
    mailboxes, pools, queues, schedules,
    state::{HasKind, State},
    tokens,
};

/// An id is written with 55 bits, and those that follow the last need room.
const MAX_LAST_ID: u64 = 31 << 50;

/// Names the first record that no calls could have made.
pub fn check(state: &State, header: &Header) -> Result<(), String> {
    if header.last_id > MAX_LAST_ID || !(-MAX_MILLIS..=MAX_MILLIS).contains(&(header.skew_micros / 1000)) {
        return Err("`last_id` or `clock_skew_micros` is out of range".to_owned());
    }
    check_references(state)?;
    receipts::check_fit(state)?;
    tokens::fit::check(state)?;
    queues::fit::check(state)?;
    mailboxes::fit::check(state)?;
    pools::fit::check(state)?;
    schedules::fit::check(state)?;
    documents::fit::check(state)
}

pub fn holds(condition: bool, otherwise: &str) -> Result<()> {
    if condition { Ok(()) } else { Err(Problem::new(Code::Invalid, otherwise)) }
}

pub fn each<'a, R: Record + HasKind>(
    table: &'a Table<R>,
    mut check: impl FnMut(Id, &'a R) -> Result<()>,
) -> Result<(), String> {
    table.ids_after(None).try_for_each(|id| {
        check(id, &table[id]).map_err(|Problem { field, detail, .. }| match field {
            Some(field) => format!("{} {id}: `{field}`: {detail}", R::TABLE),
            None => format!("{} {id}: {detail}", R::TABLE),
        })
    })
}

/// No two records may have the same `key`. Those without one do not count.
pub fn unique<'a, R: Record + HasKind, K: Hash + Eq>(
    table: &'a Table<R>,
    what: &str,
    key: impl Fn(&'a R) -> Option<K>,
) -> Result<(), String> {
    let (mut seen, refusal) = (HashSet::default(), format!("an earlier record has the same {what}"));
    each(table, |_, record| holds(key(record).is_none_or(|key| seen.insert(key)), &refusal))
}

/// Jobs, tickets and resources need no queue or pool: they outlast one that is deleted, until tending removes them.
fn check_references(state: &State) -> Result<(), String> {
    let has_pool = |pool| state.pools.get(pool).is_some();
    follow(&state.tickets, &state.resources, |ticket| {
        let is_live = ticket.end.is_none() && has_pool(ticket.pool);
        ticket.resources().iter().filter(|_| is_live).map(|(id, _)| *id).collect::<Vec<_>>()
    })?;
    follow(&state.resources, &state.tickets, |resource| resource.ticket().filter(|_| has_pool(resource.pool)))?;
    follow(&state.documents, &state.jobs, |document| document.job())?;
    follow(&state.document_settings, &state.queues, |settings| Some(settings.queue))
}

fn follow<From: Record + HasKind, To: Record + HasKind, Ids: IntoIterator<Item = Id>>(
    from: &Table<From>,
    to: &Table<To>,
    needs: impl Fn(&From) -> Ids,
) -> Result<(), String> {
    from.ids_after(None).try_for_each(|id| match needs(&from[id]).into_iter().find(|id| to.get(*id).is_none()) {
        Some(missing) => Err(format!("{} {id} needs {} {missing}, which is missing", From::TABLE, To::TABLE)),
        None => Ok(()),
    })
}
