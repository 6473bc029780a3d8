//! The ticket record.

use anteroom_api::{
    Id, Name, Tag, Timestamp,
    pools::{EndReason, TicketState},
};
use minicbor::{Decode, Encode};

use super::{life, line::Line};
use crate::{
    base::{Clock, Due, EndTime, Map, Record, Steady, Step},
    state::State,
    subject::Subject,
};

#[derive(Encode, Decode)]
pub struct Ticket {
    #[n(0)]
    pub pool: Id,
    #[n(1)]
    pub priority: i32,
    #[n(2)]
    pub joined_at: Timestamp,
    #[n(3)]
    pub user: Option<Tag>,
    /// The token that joined, or `None` for the admin token.
    #[n(4)]
    pub token: Option<Id>,
    /// When `max_wait` runs out.
    #[n(5)]
    pub gives_up_at: Option<Steady>,
    /// Stays after the end, as history.
    #[n(6)]
    pub hold: Option<Hold>,
    #[n(7)]
    pub end: Option<(EndReason, EndTime)>,
    #[cbor(skip)]
    pub presence: Presence,
}

#[derive(Encode, Decode)]
pub struct Hold {
    /// With their names, which the history keeps even if the resources go.
    #[n(0)]
    pub resources: Vec<(Id, Name)>,
    #[n(1)]
    pub fence: Id,
    #[n(2)]
    pub started_at: Timestamp,
}

/// Whether a ticket's client is there. Heartbeats are not stored: a restart counts as one.
#[derive(Clone, Copy, Default)]
pub struct Presence {
    pub heard_at: Steady,
    /// While a request is open, the client is alive.
    pub open_requests: u32,
    /// A waiter that has been silent for too long, and is passed over.
    pub is_absent: bool,
}

impl Ticket {
    pub fn state(&self) -> TicketState {
        match (&self.end, &self.hold) {
            (Some(_), _) => TicketState::Ended,
            (None, Some(_)) => TicketState::Holding,
            (None, None) => TicketState::Waiting,
        }
    }
}

impl Record for Ticket {
    type Index = Map<Id, Line>;

    fn file(&self, id: Id, lines: &mut Self::Index, member: bool) {
        if let Some(user) = &self.user {
            lines.entry(self.pool).or_default().by_user.set((user.clone(), id), member);
        }
    }

    fn index(&self, id: Id, lines: &mut Self::Index, member: bool, _: &Clock) {
        lines.entry(self.pool).or_default().index(id, self, member);
    }

    fn deadline(&self) -> Option<Due> {
        self.gives_up_at.filter(|_| self.state() == TicketState::Waiting).map(Due::Steady)
    }

    fn on_deadline(state: &mut State, id: Id, step: &mut Step) {
        life::end(state, id, EndReason::WaitTimeout, step);
    }

    fn subject(&self, _: Id) -> Option<Subject> {
        Some(Subject::Pool(self.pool))
    }

    fn retired_at(&self) -> Option<Steady> {
        self.end.map(|(_, at)| at.steady())
    }

    fn revive(&mut self, clock: &Clock) {
        self.presence.heard_at = clock.steady();
    }
}
