//! The changes in a ticket's life.

use anteroom_api::{
    Id,
    pools::{EndReason, TicketEvent, TicketState},
};
use rand::RngExt;

use super::{
    advance::advance,
    cleanup,
    pool::Settings,
    presence::{self, Sign},
    resource::{self, Usage},
    ticket::{Hold, Notice, Start},
};
use crate::{
    base::{EndTime, Step},
    state::State,
    targets,
};

pub const MAX_MISSED_OFFERS: u8 = 2;

/// Sets resources aside for a waiter. Unless that is an offer, its hold starts.
pub fn grant(state: &mut State, id: Id, resources: &[Id], as_offer: bool, step: &mut Step) {
    let now = step.now();
    let take = |resource: &Id| {
        let name = state.resources.update(*resource, step, |resource| {
            resource.usage = Some(Usage::Taken { ticket: id, since: now });
            resource.profile.name.clone()
        });
        (*resource, name)
    };
    let resources = resources.iter().map(take).collect();
    let settings = &state.pools[state.tickets[id].pool].settings;
    let mut hold = Hold { resources, start: None, question: Some(settings.answer_within()), notice: None };
    if !as_offer {
        start(&mut hold, settings, step);
    }
    state.tickets.update(id, step, |ticket| {
        ticket.hold = Some(Box::new(hold));
        (ticket.presence.asked_at, ticket.presence.active_at) = (now, now);
    });
    announce(state, id, step);
}

fn start(hold: &mut Hold, settings: &Settings, step: &mut Step) {
    let since = step.now();
    hold.start = Some(Start { fence: step.next_id(), at: step.clock.wall(), since, secret: step.rng.random() });
    hold.question = None;
    let certain_limit = settings.max_hold.filter(|_| settings.evicts_always());
    hold.notice = certain_limit.map(|max_hold| Notice { max_hold, ends_at: since + max_hold });
}

/// A person is here: that takes an offer, and answers "still there?".
pub fn confirm(state: &mut State, id: Id, step: &mut Step) {
    presence::hear(state, id, Sign::Person, step);
    let ticket = &state.tickets[id];
    let Some(mut hold) = ticket.hold.clone().filter(|hold| hold.question.is_some()) else { return };
    let is_offer = hold.start.is_none();
    if is_offer {
        start(&mut hold, &state.pools[ticket.pool].settings, step);
    }
    hold.question = None;
    state.tickets.update(id, step, |ticket| ticket.hold = Some(hold));
    if is_offer {
        announce(state, id, step);
    }
}

/// The ticket keeps its place the first time, but what it was offered goes to the next in line if there is one.
pub fn miss_offer(state: &mut State, id: Id, step: &mut Step) {
    let (pool, missed) = state.tickets.update(id, step, |ticket| {
        ticket.missed_offers += 1;
        (ticket.pool, ticket.missed_offers)
    });
    if missed >= MAX_MISSED_OFFERS {
        return end(state, id, EndReason::Missed, step);
    }
    withdraw_offer(state, id, step);
    advance(state, pool, None, step);
    presence::set_absent(state, id, false, step);
}

/// Withdraws the offer of a resource that its ticket could no longer be granted. That is not a missed one.
pub fn recheck_offer(state: &mut State, resource: Id, step: &mut Step) {
    let resource = &state.resources[resource];
    let Some(Usage::Taken { ticket: id, .. }) = resource.usage else { return };
    let ticket = &state.tickets[id];
    if ticket.state() == TicketState::Offered && !(resource.is_in_service() && ticket.wish.fits(&resource.profile)) {
        withdraw_offer(state, id, step);
        presence::set_absent(state, id, false, step);
    }
}

/// Puts an offered ticket back in its place, passed over for now.
pub fn withdraw_offer(state: &mut State, id: Id, step: &mut Step) {
    let offer = state.tickets.update(id, step, |ticket| {
        ticket.presence.is_absent = true;
        ticket.hold.take()
    });
    free_unused(state, offer, step);
    announce(state, id, step);
}

fn free_unused(state: &mut State, offer: Option<Box<Hold>>, step: &mut Step) {
    for (resource, _) in offer.into_iter().flat_map(|offer| offer.resources) {
        resource::pass_on(state, resource, None, step, |_| {});
    }
}

/// The one way in which a ticket ends. One that has ended stays as it is, so a late release changes nothing.
pub fn end(state: &mut State, id: Id, reason: EndReason, step: &mut Step) {
    if state.tickets[id].end.is_some() {
        return;
    }
    let at = EndTime::now(&step.clock);
    let (offer, held) = state.tickets.update(id, step, |ticket| {
        ticket.end = Some((reason, at));
        let offer = ticket.hold.take_if(|hold| hold.start.is_none());
        if let Some(hold) = &mut ticket.hold {
            (hold.question, hold.notice) = (None, None);
        }
        (offer, ticket.resources().to_vec())
    });
    announce(state, id, step);
    free_unused(state, offer, step);
    held.into_iter().for_each(|(resource, _)| cleanup::begin(state, resource, id, reason, step));
}

/// Tells the pool's `notify` target of the state that a ticket has come to.
pub fn announce(state: &mut State, id: Id, step: &mut Step) {
    let ticket = &state.tickets[id];
    let pool = &state.pools[ticket.pool];
    let Some(target) = pool.settings.notify.clone() else { return };
    let reached = ticket.state();
    let data = TicketEvent {
        id,
        pool: pool.name.clone(),
        state: reached,
        user: ticket.user.clone(),
        key: ticket.key.clone(),
        resources: ticket.resources().iter().map(|(_, name)| name.clone()).collect(),
        reason: ticket.end.map(|(reason, _)| reason),
    };
    targets::notify(state, &target, format!("ticket.{reached}"), data, step);
}
