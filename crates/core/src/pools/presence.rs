//! Whether a ticket's client is there. None of it is stored: a restart counts as a sign of life.

use anteroom_api::{
    Duration, Id,
    pools::{EndReason, TicketState},
};

use super::{life, line};
use crate::{
    base::{STEP_RECORDS, Steady, Step},
    state::State,
};

#[derive(Clone, Copy, Default)]
pub struct Presence {
    /// When the client will have been silent for too long.
    pub expires_at: Steady,
    /// When a person last showed up.
    pub active_at: Steady,
    /// When the offer was made, or "still there?" was asked.
    pub asked_at: Steady,
    /// While a request is open, the client is alive.
    pub open_requests: u32,
    /// A waiter that is passed over.
    pub is_absent: bool,
}

impl Presence {
    pub fn fresh(now: Steady, alive_timeout: Duration) -> Self {
        Self { expires_at: now + alive_timeout, active_at: now, asked_at: now, open_requests: 0, is_absent: false }
    }
}

/// Each of these shows that the client was alive just now.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    RequestOpened,
    RequestClosed,
    Heartbeat,
    Person,
}

pub fn hear(state: &mut State, id: Id, sign: Sign, step: &mut Step) {
    let Some(pool) = state.tickets.get(id).map(|ticket| ticket.pool) else { return };
    let Some(alive_timeout) = state.pools.get(pool).map(|pool| pool.settings.alive_timeout()) else { return };
    // Where thousands fall silent at once the pool may be behind, and one that is overdue must not slip back in.
    while give_up_if_silent(state, id, step) {}
    let ticket = &state.tickets[id];
    if ticket.end.is_some() {
        return;
    }
    if ticket.alive_timeout != alive_timeout {
        state.tickets.update(id, step, |ticket| ticket.alive_timeout = alive_timeout);
    }
    let (now, was_planned) = (step.now(), line::of(state, pool).is_planned);
    let was_absent = state.tickets.update_unsaved(id, step, |ticket| {
        let presence = &mut ticket.presence;
        match sign {
            Sign::RequestOpened => presence.open_requests += 1,
            Sign::RequestClosed => presence.open_requests -= 1,
            Sign::Heartbeat => {}
            Sign::Person => presence.active_at = now,
        }
        // Never sooner than promised before: the answer that tells of a shorter timeout may not arrive.
        presence.expires_at = presence.expires_at.max(now + alive_timeout);
        std::mem::take(&mut presence.is_absent)
    });
    // Most calls are heartbeats, and most of those change nothing about who gets what.
    line::of(state, pool).is_planned = was_planned && !was_absent;
}

/// The ticket of a pool whose client will next have been silent for too long, and when.
pub fn next_silence(state: &State, pool: Id) -> Option<(Steady, Id)> {
    let (line, keep_place) = (state.tickets.index().get(&pool)?, state.pools[pool].settings.keep_place());
    let absent = line.absent.first_key().map(|(since, id)| (*since + keep_place, *id));
    line.silent.first_key().copied().into_iter().chain(absent).min()
}

pub fn give_up_on_silent(state: &mut State, pool: Id, step: &mut Step) {
    for _ in 0..STEP_RECORDS {
        if !next_silence(state, pool).is_some_and(|(_, id)| give_up_if_silent(state, id, step)) {
            return;
        }
    }
}

/// A silent holder loses its hold. A silent waiter is passed over, and later loses its place.
fn give_up_if_silent(state: &mut State, id: Id, step: &mut Step) -> bool {
    let ticket = &state.tickets[id];
    let Presence { expires_at, open_requests, is_absent, .. } = ticket.presence;
    let grace = if is_absent { state.pools[ticket.pool].settings.keep_place() } else { Duration::ZERO };
    if open_requests > 0 || expires_at + grace > step.now() {
        return false;
    }
    let excused = step.stalls.excuse(ticket.alive_timeout, step.now()).filter(|_| !is_absent);
    match ticket.state() {
        TicketState::Ended => return false,
        _ if excused.is_some() => {
            state.tickets.update_unsaved(id, step, |ticket| ticket.presence.expires_at = excused.unwrap_or(expires_at));
        }
        TicketState::Offered => life::withdraw_offer(state, id, step),
        TicketState::Waiting if !is_absent => set_absent(state, id, true, step),
        TicketState::Waiting | TicketState::Holding => life::end(state, id, EndReason::Lost, step),
    }
    true
}

pub fn set_absent(state: &mut State, id: Id, is_absent: bool, step: &mut Step) {
    state.tickets.update_unsaved(id, step, |ticket| ticket.presence.is_absent = is_absent);
}
