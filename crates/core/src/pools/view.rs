//! Tickets, resources and pools as callers see them.

use anteroom_api::{
    Id, Name, Version, Watch,
    pools::{HeldResource, Pass, Pool, PoolCounts, Resource, Ticket, TicketState},
};

use super::{
    estimate,
    line::Line,
    resource::{self, Usage},
    waiting_for::waiting_for,
};
use crate::{
    base::{Caller, Clock, Look, Park, Ran, Result, Step, Topic},
    state::State,
    subject::Subject,
};

/// Set in a waiter's version, above its place.
const NOTHING_FITS: u64 = 1 << 32;

/// Follows what changes without being stored: a waiter's place, whether anything fits it, and the time to answer,
/// which a restart renews.
pub fn version(state: &State, id: Id) -> Option<Version> {
    let (ticket, version) = state.tickets.versioned(id)?;
    let derived = match ticket.state() {
        TicketState::Waiting => {
            let ahead = state.tickets.index()[&ticket.pool].ahead(ticket.place(id)) as u64;
            let fits = state.resources.index().get(&ticket.pool).is_some_and(|stock| stock.could_meet(&ticket.wish));
            if fits { ahead } else { ahead | NOTHING_FITS }
        }
        _ => ticket.confirm_by().map_or(0, |at| at.0.unsigned_abs()),
    };
    Some(Version { derived, ..version })
}

/// A ticket as lists show it: without what lets a holder use its resources.
pub fn listed_ticket(state: &State, id: Id, clock: &Clock) -> Option<Ticket> {
    let (ticket, version) = (state.tickets.get(id)?, version(state, id)?);
    let held = |(_, name): &(Id, Name)| HeldResource { name: name.clone(), data: None, link: None };
    let confirm_by = ticket.confirm_by().map(|at| clock.shown(at));
    let ends_at = ticket.notice().map(|notice| clock.shown(notice.ends_at));
    let is_waiting = ticket.state() == TicketState::Waiting;
    Some(Ticket {
        id,
        state: ticket.state(),
        version,
        pool: state.pools.get(ticket.pool)?.name.clone(),
        user: ticket.user.clone(),
        key: ticket.key.clone(),
        labels: (*ticket.wish.labels).clone(),
        count: ticket.wish.count as u32,
        priority: ticket.priority,
        ahead: is_waiting.then_some(version.derived & !NOTHING_FITS),
        nothing_fits: is_waiting && version.derived & NOTHING_FITS != 0,
        waiting_for: waiting_for(state, id, clock),
        estimated_start: None,
        resources: ticket.resources().iter().map(held).collect(),
        pass: None,
        fence: ticket.start().map(|start| start.fence.0),
        confirm_by,
        ends_at,
        as_of: confirm_by.or(ends_at).map(|_| clock.wall()),
        alive_timeout: ticket.alive_timeout,
        joined_at: ticket.joined_at,
        started_at: ticket.start().map(|start| start.at),
        ended_at: ticket.end.map(|(_, at)| at.wall),
        reason: ticket.end.map(|(reason, _)| reason),
    })
}

pub fn ticket(state: &State, id: Id, caller: &Caller, step: &Step) -> Option<Ticket> {
    let (mut shown, ticket) = (listed_ticket(state, id, &step.clock)?, &state.tickets[id]);
    let ahead = shown.ahead.filter(|_| !shown.nothing_fits);
    if let Some(start) = ahead.and_then(|ahead| estimate::start(state, id, ahead as usize, step.now())) {
        (shown.estimated_start, shown.as_of) = (Some(step.clock.shown(start)), Some(step.clock.wall()));
    }
    let Some(start) = ticket.start().filter(|_| ticket.end.is_none()) else { return Some(shown) };
    // A manager may look at a hold, but may not pass for its holder.
    let pass = || Pass { namespace: step.namespace.clone(), ticket: id, secret: u128::from_le_bytes(start.secret) };
    shown.pass = ticket.belongs_to(caller).then(pass);
    for (held, (resource, _)) in shown.resources.iter_mut().zip(ticket.resources()) {
        let resource = &state.resources[*resource];
        held.data = resource.data.clone();
        held.link = resource.link.as_ref().map(|link| match &shown.pass {
            Some(pass) => link.replace("{pass}", &pass.to_string()),
            None => link.clone(),
        });
    }
    Some(shown)
}

/// Answers a ticket that was just found, or parks as `watch` asks.
pub fn watch_ticket(
    state: &State,
    id: Id,
    watch: &Watch,
    ran: &Ran,
    caller: &Caller,
    step: &Step,
) -> Result<Look<Ticket>> {
    let (pool, is_waiting) = (state.tickets[id].pool, state.tickets[id].state() == TicketState::Waiting);
    let present = version(state, id).expect("it was just found");
    // A new place that the line has not yet announced does not count as a change.
    let is_unannounced = is_waiting && state.tickets.index()[&pool].news.due().is_some();
    let version = watch.after.filter(|after| is_unannounced && after.stamp == present.stamp).unwrap_or(present);
    let line_news = (is_waiting && watch.after.is_some()).then_some(Topic::Of(Subject::Pool(pool)));
    match ran.watch(watch, id, version, !is_waiting) {
        Some(park) => Ok(Look::Park(Park::or_on(park, line_news))),
        None => Look::answer(ticket(state, id, caller, step).expect("it was just found")),
    }
}

pub fn resource(state: &State, id: Id, for_manager: bool) -> Resource {
    let resource = &state.resources[id];
    let private = for_manager.then_some(resource);
    let (ticket, job) = match private.and_then(|resource| resource.usage) {
        Some(Usage::Taken { ticket, .. }) => (Some(ticket), None),
        Some(Usage::Cleaning { job }) => (None, Some(job)),
        None => (None, None),
    };
    Resource {
        name: resource.profile.name.clone(),
        state: resource.state(),
        enabled: resource.is_enabled(),
        removed: resource.is_removed,
        labels: (*resource.profile.labels).clone(),
        ticket,
        job,
        data: private.and_then(|resource| resource.data.clone()),
        link: private.and_then(|resource| resource.link.clone()),
    }
}

/// A pool without its resources.
pub fn listed_pool(state: &State, id: Id, for_manager: bool) -> Pool {
    let (pool, stock) = (&state.pools[id], state.resources.index().get(&id));
    let settings = &pool.settings;
    Pool {
        name: pool.name.clone(),
        counts: PoolCounts {
            free: stock.map_or(0, |stock| stock.free.len() as u64),
            taken: stock.map_or(0, |stock| stock.taken),
            unavailable: stock.map_or(0, |stock| (stock.by_name.len() - stock.free.len()) as u64 - stock.taken),
            waiting: state.tickets.index().get(&id).map_or(0, Line::waiting) as u64,
        },
        attended: settings.is_attended(),
        per_user: settings.per_user(),
        on_conflict: settings.on_conflict.unwrap_or_default(),
        alive_timeout: settings.alive_timeout(),
        keep_place: settings.keep_place(),
        answer_within: settings.answer_within(),
        idle_after: settings.idle_after(),
        max_hold: settings.max_hold,
        evict: settings.evict.unwrap_or_default(),
        max_waiting: settings.max_waiting(),
        keep_history: settings.keep_history(),
        cleanup: settings.cleanup.clone().filter(|_| for_manager),
        notify: settings.notify.clone().filter(|_| for_manager),
        resources: None,
    }
}

pub fn pool(state: &State, id: Id, for_manager: bool) -> Pool {
    let resources = resource::all(state, id).map(|id| resource(state, id, for_manager));
    Pool { resources: Some(resources.collect()), ..listed_pool(state, id, for_manager) }
}
