//! The indexes over one pool's tickets.

use std::cmp::Reverse;

use anteroom_api::{Duration, Id, Tag, pools::TicketState};

use super::Ticket;
use crate::base::{Roster, Sorted, Steady};

/// Waiters hear of their new place at most this often, so that a long line that moves fast stays cheap.
const NEWS_INTERVAL: Duration = Duration::secs(1);

/// By priority, then age.
type Place = (Reverse<i32>, Id);

#[derive(Default)]
pub struct Line {
    pub roster: Roster<3>,
    pub by_user: Sorted<(Tag, Id)>,
    waiting: Sorted<Place>,
    /// The waiters that are not passed over.
    present: Sorted<Place>,
    /// The holders and present waiters without an open request, by when they were last heard from.
    pub silent: Sorted<(Steady, Id)>,
    /// The waiters that are passed over, likewise.
    pub absent: Sorted<(Steady, Id)>,
    /// Changes whenever somebody joins or leaves the waiting.
    fingerprint: u64,
    /// The fingerprint when waiters were last told, and when that was.
    told: (u64, Steady),
}

impl Line {
    pub fn index(&mut self, id: Id, ticket: &Ticket, member: bool) {
        let (state, presence) = (ticket.state(), ticket.presence);
        self.roster.set(state as usize, id, member);
        if state == TicketState::Waiting {
            let place = (Reverse(ticket.priority), id);
            self.waiting.set(place, member);
            self.present.set(place, member && !presence.is_absent);
            self.fingerprint ^= id.0.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        }
        if state != TicketState::Ended && presence.open_requests == 0 {
            let index = if presence.is_absent { &mut self.absent } else { &mut self.silent };
            index.set((presence.heard_at, id), member);
        }
    }

    pub fn waiting(&self) -> usize {
        self.waiting.len()
    }

    pub fn ahead(&self, id: Id, ticket: &Ticket) -> usize {
        self.waiting.rank(&(Reverse(ticket.priority), id))
    }

    pub fn first_present(&self) -> Option<Id> {
        self.present.first_key().map(|(_, id)| *id)
    }

    /// When waiters are to be told that the line has moved, if it has since they last were.
    pub fn news_at(&self) -> Option<Steady> {
        (self.told.0 != self.fingerprint).then_some(self.told.1 + NEWS_INTERVAL)
    }

    pub fn note_told(&mut self, now: Steady) {
        self.told = (self.fingerprint, now);
    }
}
