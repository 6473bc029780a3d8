//! The indexes over one pool's tickets.

use anteroom_api::{Duration, Id, Name, Tag, pools::TicketState};

use super::{Ticket, contenders::Contenders, estimate::RecentHolds, ticket::Place};
use crate::{
    base::{Map, Roster, Sorted, Steady},
    state::State,
};

/// Waiters hear of their new place at most this often, so that a long line that moves fast stays cheap.
const NEWS_INTERVAL: Duration = Duration::secs(1);

#[derive(Default)]
pub struct Line {
    pub roster: Roster<4>,
    pub by_user: Sorted<(Tag, Id)>,
    pub by_resource: Sorted<(Name, Id)>,
    /// The live tickets, by key and user.
    pub by_key: Sorted<(Tag, Option<Tag>), Id>,
    /// How many live tickets each user has.
    live: Map<Tag, usize>,
    waiting: Sorted<Place>,
    pub contenders: Contenders,
    /// The live tickets without an open request that are not passed over, by when their silence will be too long.
    pub silent: Sorted<(Steady, Id)>,
    /// The waiters that are passed over, by since when.
    pub absent: Sorted<(Steady, Id)>,
    pub recent_holds: RecentHolds,
    pub told_holders: usize,
    /// Whether no ticket has changed since it was last worked out who gets what.
    pub is_planned: bool,
    /// When a holder next comes near a limit.
    pub review_at: Option<Steady>,
    pub news: News,
}

/// Paces what waiters hear about the line.
#[derive(Default)]
pub struct News {
    /// Changes whenever somebody joins or leaves the waiting.
    fingerprint: u64,
    /// The fingerprint when waiters were last told, unless it has differed since.
    told: Option<u64>,
    told_at: Steady,
}

impl News {
    /// When waiters are to be told that the line has moved, if it has since they last were.
    pub fn due(&self) -> Option<Steady> {
        (self.told != Some(self.fingerprint)).then_some(self.told_at + NEWS_INTERVAL)
    }

    /// Makes news due although nobody has moved.
    pub fn stir(&mut self) {
        self.told = None;
    }

    /// Whether to tell them now, which then counts as done.
    pub fn take(&mut self, now: Steady) -> bool {
        let Some(due) = self.due() else { return false };
        self.told = None;
        if due <= now {
            (self.told, self.told_at) = (Some(self.fingerprint), now);
        }
        due <= now
    }
}

impl Line {
    pub fn index(&mut self, id: Id, ticket: &Ticket, member: bool) {
        let (state, presence) = (ticket.state(), ticket.presence);
        self.is_planned = false;
        self.roster.set(state as usize, id, member);
        self.contenders.index(id, ticket, member);
        for (_, name) in ticket.resources() {
            self.by_resource.set((name.clone(), id), member);
        }
        if state == TicketState::Ended {
            return self.recent_holds.index(ticket, member);
        }
        if state == TicketState::Waiting {
            self.waiting.set(ticket.place(id), member);
            self.news.fingerprint ^= id.0.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        }
        if let Some(user) = &ticket.user {
            let live = self.live.entry(user.clone()).or_default();
            *live = if member { *live + 1 } else { *live - 1 };
            if *live == 0 {
                self.live.remove(user);
            }
        }
        if ticket.is_told() {
            self.told_holders = if member { self.told_holders + 1 } else { self.told_holders - 1 };
        }
        if presence.open_requests == 0 {
            let index = if presence.is_absent { &mut self.absent } else { &mut self.silent };
            index.set((presence.expires_at, id), member);
        }
        if let Some(key) = &ticket.key {
            self.by_key.put((key.clone(), ticket.user.clone()), member.then_some(id));
        }
    }

    pub fn waiting(&self) -> usize {
        self.waiting.len()
    }

    pub fn live_tickets(&self, user: &Tag) -> usize {
        self.live.get(user).copied().unwrap_or(0)
    }

    pub fn ahead(&self, place: Place) -> usize {
        self.waiting.rank(&place)
    }
}

pub fn of(state: &mut State, pool: Id) -> &mut Line {
    state.tickets.index_mut().entry(pool).or_default()
}
