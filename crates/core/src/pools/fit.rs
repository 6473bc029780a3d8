//! What holds for every stored pool, resource and ticket.

use anteroom_api::MAX_BATCH;
use foldhash::HashSet;

use super::{Ticket, life::MAX_MISSED_OFFERS};
use crate::{
    base::fit::{each, holds, unique},
    prelude::*,
};

pub fn check(state: &State) -> Result<(), String> {
    unique(&state.pools, "name", |pool| Some(&pool.name))?;
    each(&state.pools, |_, pool| pool.settings.check())?;
    let mut held = HashSet::default();
    each(&state.tickets, |id, ticket| {
        in_range("count", Some(ticket.wish.count), 1..=MAX_BATCH)?;
        positive("alive_timeout", Some(ticket.alive_timeout))?;
        in_range("missed_offers", Some(ticket.missed_offers), 0..=MAX_MISSED_OFFERS - u8::from(ticket.end.is_none()))?;
        check_hold(state, id, ticket, &mut held)
    })?;
    unique(&state.resources, "name in its pool", |resource| Some((resource.pool, &resource.profile.name)))?;
    each(&state.resources, |id, resource| {
        let is_taken = resource.ticket().is_some() && state.pools.get(resource.pool).is_some();
        holds(!is_taken || held.contains(&id), "it is taken by a ticket that does not hold it")
    })
}

/// Adds the resources of a live hold to `held`.
fn check_hold(state: &State, id: Id, ticket: &Ticket, held: &mut HashSet<Id>) -> Result<()> {
    let Some(hold) = ticket.hold.as_ref().filter(|_| ticket.end.is_none()) else { return Ok(()) };
    holds(hold.start.is_some() || hold.question.is_some(), "it has an offer that never runs out")?;
    holds(hold.resources.len() == ticket.wish.count, "it holds more or fewer resources than its `count`")?;
    hold.resources.iter().filter(|_| state.pools.get(ticket.pool).is_some()).try_for_each(|(resource, _)| {
        let is_its_own = state.resources[*resource].ticket() == Some(id) && held.insert(*resource);
        holds(is_its_own && state.resources[*resource].pool == ticket.pool, "it holds a resource that is not its own")
    })
}
