//! Finding a pool, resource or ticket for a caller.

use anteroom_api::{
    Id, Name, Problem,
    tokens::{Action, Noun},
};

use super::{Ticket, pool, resource};
use crate::{
    base::{Caller, Result},
    state::State,
};

pub fn find_pool(state: &State, name: &Name) -> Result<Id> {
    pool::named(state, name).ok_or_else(|| Problem::not_found("pool", name))
}

pub fn find_resource(state: &State, pool: &Name, name: &Name) -> Result<Id> {
    resource::named(state, find_pool(state, pool)?, name).ok_or_else(|| Problem::not_found("resource", name))
}

/// The ticket, if the caller manages its pool, or may join it and is the ticket's user.
pub fn find_ticket<'a>(state: &'a State, id: Id, caller: &Caller) -> Result<&'a Ticket> {
    caller.require_some(Noun::Pools, Action::Join)?;
    let may_handle = |ticket: &&Ticket| {
        let pool = state.pools.get(ticket.pool);
        pool.is_some_and(|pool| caller.may_handle(Noun::Pools, &pool.name, Action::Join, ticket.user.as_ref()))
    };
    state.tickets.get(id).filter(may_handle).ok_or_else(|| Problem::not_found("ticket", id))
}
