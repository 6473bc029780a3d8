//! Tickets, resources and pools as callers see them.

use anteroom_api::{
    Id, Watch,
    pools::{HeldResource, Pool, PoolCounts, Resource, Ticket, TicketState},
};

use super::{line::Line, resource};
use crate::{
    base::{Look, Park, Ran, Result, Topic},
    state::State,
    subject::Subject,
};

/// A ticket as lists show it: without what lets a holder use its resources.
pub fn listed_ticket(state: &State, id: Id) -> Option<Ticket> {
    let (ticket, mut version) = state.tickets.versioned(id)?;
    let pool = state.pools.get(ticket.pool)?;
    let is_waiting = ticket.state() == TicketState::Waiting;
    let ahead = is_waiting.then(|| state.tickets.index()[&ticket.pool].ahead(id, ticket) as u64);
    version.derived = ahead.unwrap_or(0);
    let held = ticket.hold.iter().flat_map(|hold| &hold.resources);
    Some(Ticket {
        id,
        state: ticket.state(),
        version,
        pool: pool.name.clone(),
        user: ticket.user.clone(),
        priority: ticket.priority,
        ahead,
        resources: held.map(|(_, name)| HeldResource { name: name.clone(), data: None, link: None }).collect(),
        fence: ticket.hold.as_ref().map(|hold| hold.fence.0),
        joined_at: ticket.joined_at,
        started_at: ticket.hold.as_ref().map(|hold| hold.started_at),
        ended_at: ticket.end.map(|(_, at)| at.wall),
        reason: ticket.end.map(|(reason, _)| reason),
    })
}

pub fn ticket(state: &State, id: Id) -> Option<Ticket> {
    let mut shown = listed_ticket(state, id)?;
    let hold = state.tickets[id].hold.as_ref().filter(|_| shown.state == TicketState::Holding);
    for (held, (resource, _)) in shown.resources.iter_mut().zip(hold.iter().flat_map(|hold| &hold.resources)) {
        let resource = &state.resources[*resource];
        (held.data, held.link) = (resource.data.clone(), resource.link.clone());
    }
    Some(shown)
}

/// Answers a ticket that was just found, or parks as `watch` asks.
pub fn watch_ticket(state: &State, id: Id, watch: &Watch, ran: &Ran) -> Result<Look<Ticket>> {
    let shown = ticket(state, id).expect("it was just found");
    let (pool, is_waiting) = (state.tickets[id].pool, shown.state == TicketState::Waiting);
    // A new place that the line has not yet announced does not count as a change.
    let is_unannounced = state.tickets.index()[&pool].news_at().is_some();
    let version =
        watch.after.filter(|after| is_unannounced && after.stamp == shown.version.stamp).unwrap_or(shown.version);
    let line_news = (is_waiting && watch.after.is_some()).then_some(Topic::Of(Subject::Pool(pool)));
    match ran.watch(watch, id, version, !is_waiting) {
        Some(park) => Ok(Look::Park(Park::or_on(park, line_news))),
        None => Look::answer(shown),
    }
}

pub fn resource(state: &State, id: Id, for_manager: bool) -> Resource {
    let resource = &state.resources[id];
    let private = for_manager.then_some(resource);
    Resource {
        name: resource.name.clone(),
        state: resource.state(),
        enabled: resource.is_enabled(),
        ticket: private.and_then(|resource| resource.holder),
        data: private.and_then(|resource| resource.data.clone()),
        link: private.and_then(|resource| resource.link.clone()),
    }
}

/// A pool without its resources.
pub fn listed_pool(state: &State, id: Id) -> Pool {
    let (pool, stock) = (&state.pools[id], state.resources.index().get(&id));
    Pool {
        name: pool.name.clone(),
        counts: PoolCounts {
            free: stock.map_or(0, |stock| stock.free.len() as u64),
            taken: stock.map_or(0, |stock| stock.taken),
            waiting: state.tickets.index().get(&id).map_or(0, Line::waiting) as u64,
        },
        alive_timeout: pool.settings.alive_timeout(),
        keep_place: pool.settings.keep_place(),
        max_waiting: pool.settings.max_waiting(),
        keep_history: pool.settings.keep_history(),
        resources: None,
    }
}

pub fn pool(state: &State, id: Id, for_manager: bool) -> Pool {
    let resources = resource::all(state, id).map(|id| resource(state, id, for_manager));
    Pool { resources: Some(resources.collect()), ..listed_pool(state, id) }
}
