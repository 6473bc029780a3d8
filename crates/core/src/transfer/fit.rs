//! The references between records that rules follow without looking. An export that was edited may lack their ends.
//!
//! Jobs, tickets and resources need no queue or pool: they outlast one that is deleted, until tending removes them.

use anteroom_api::Id;

use crate::{
    base::{Record, Table},
    state::{HasKind, State},
};

/// Names the first record that needs another which is not there.
pub fn check(state: &State) -> Result<(), String> {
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
