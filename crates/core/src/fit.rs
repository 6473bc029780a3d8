//! What rules take for granted about records, and an export that was edited may break. Each noun has its own `fit`.
//!
//! Only what holds on every server is checked, and no limit that has a flag: a backup must restore anywhere.

use anteroom_api::Id;

use crate::{
    base::{
        Kind, Owner, Record, Result, Table,
        clock::MAX_MILLIS,
        fit::{each, holds},
    },
    documents,
    log::format::Header,
    mailboxes, pools, queues, receipts, schedules,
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
    check_owners(state)?;
    receipts::check_fit(state)?;
    tokens::fit::check(state)?;
    queues::fit::check(state)?;
    mailboxes::fit::check(state)?;
    pools::fit::check(state)?;
    schedules::fit::check(state)?;
    documents::fit::check(state)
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

/// Queues and mailboxes do not know the nouns that post to them.
fn check_owners(state: &State) -> Result<(), String> {
    let is_of = |owner: Option<Owner>, kinds: &[Kind]| owner.is_none_or(|owner| kinds.contains(&owner.kind));
    let have_jobs = [schedules::Schedule::KIND, pools::Resource::KIND, documents::Document::KIND];
    each(&state.jobs, |_, job| holds(is_of(job.owner(), &have_jobs), "its owner is of a kind that has no jobs"))?;
    each(&state.messages, |_, message| {
        holds(is_of(message.owner, &[schedules::Schedule::KIND]), "its owner is no schedule")
    })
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
