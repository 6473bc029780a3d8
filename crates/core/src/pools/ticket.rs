//! The ticket record.

use std::cmp::Reverse;

use anteroom_api::{
    Duration, Id, Name, Tag, Timestamp,
    pools::{EndReason, TicketState},
};
use minicbor::{Decode, Encode};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{life, line::Line, presence::Presence, wish::Wish};
use crate::{
    base::{Caller, Clock, Due, EndTime, Map, Record, Steady, Step, meters::Event},
    state::State,
    subject::Subject,
};

/// By priority, then age.
pub type Place = (Reverse<i32>, Id);

#[skip_serializing_none]
#[derive(Encode, Decode, Serialize, Deserialize)]
pub struct Ticket {
    #[n(0)]
    pub pool: Id,
    #[n(1)]
    pub priority: i32,
    #[n(2)]
    pub joined_at: Timestamp,
    #[n(3)]
    pub user: Option<Tag>,
    /// The user of the token that joined, which for a backend is not the ticket's. `None` for the admin token.
    #[n(4)]
    pub agent: Option<Tag>,
    #[n(5)]
    pub key: Option<Tag>,
    #[n(6)]
    pub wish: Wish,
    /// When `max_wait` runs out.
    #[n(7)]
    pub gives_up_at: Option<Steady>,
    /// The pool's, as the client was last told it. A client stops its work by that one, so it alone may end the hold.
    #[n(8)]
    pub alive_timeout: Duration,
    #[n(9)]
    pub missed_offers: u8,
    /// Stays after the end, as history, unless it was only an offer.
    #[n(10)]
    pub hold: Option<Box<Hold>>,
    #[n(11)]
    pub end: Option<(EndReason, EndTime)>,
    #[cbor(skip)]
    #[serde(skip)]
    pub presence: Presence,
}

#[skip_serializing_none]
#[derive(Clone, Encode, Decode, Serialize, Deserialize)]
pub struct Hold {
    /// With their names, which the history keeps even if the resources go.
    #[n(0)]
    pub resources: Vec<(Id, Name)>,
    /// `None` while it is an offer.
    #[n(1)]
    pub start: Option<Start>,
    /// The time given to take the offer, or to answer "still there?". It runs from [`Presence::asked_at`].
    #[n(2)]
    pub question: Option<Duration>,
    #[n(3)]
    pub notice: Option<Notice>,
}

#[derive(Clone, Copy, Encode, Decode, Serialize, Deserialize)]
pub struct Start {
    #[n(0)]
    pub fence: Id,
    #[n(1)]
    pub at: Timestamp,
    #[n(2)]
    pub since: Steady,
    /// Of the pass.
    #[cbor(n(3), with = "minicbor::bytes")]
    pub secret: [u8; 16],
}

/// Word that a hold is to end.
#[derive(Clone, Copy, PartialEq, Eq, Encode, Decode, Serialize, Deserialize)]
pub struct Notice {
    /// The setting under which it was given.
    #[n(0)]
    pub max_hold: Duration,
    #[n(1)]
    pub ends_at: Steady,
}

impl Ticket {
    pub fn state(&self) -> TicketState {
        match (&self.end, &self.hold) {
            (Some(_), _) => TicketState::Ended,
            (None, Some(hold)) if hold.start.is_some() => TicketState::Holding,
            (None, Some(_)) => TicketState::Offered,
            (None, None) => TicketState::Waiting,
        }
    }

    pub fn place(&self, id: Id) -> Place {
        (Reverse(self.priority), id)
    }

    pub fn resources(&self) -> &[(Id, Name)] {
        self.hold.as_ref().map_or(&[], |hold| &hold.resources)
    }

    pub fn start(&self) -> Option<Start> {
        self.hold.as_ref()?.start
    }

    pub fn confirm_by(&self) -> Option<Steady> {
        Some(self.presence.asked_at + self.hold.as_ref()?.question?)
    }

    pub fn notice(&self) -> Option<Notice> {
        self.hold.as_ref()?.notice
    }

    /// Whether it is a holder who has been asked "still there?", or given notice.
    pub fn is_told(&self) -> bool {
        self.hold
            .as_ref()
            .is_some_and(|hold| hold.start.is_some() && (hold.question.is_some() || hold.notice.is_some()))
    }

    /// Whether the caller is the ticket's user, or joined on that user's behalf.
    pub fn belongs_to(&self, caller: &Caller) -> bool {
        self.agent.as_ref() == caller.user() || (self.user.is_some() && self.user.as_ref() == caller.user())
    }

    pub fn was_joined_by_its_user(&self) -> bool {
        self.user.is_some() && self.agent == self.user
    }

    /// What happens next if nobody acts, and when. Silence is the pool's business.
    fn fate(&self) -> Option<(Steady, EndReason)> {
        match self.state() {
            TicketState::Waiting => Some((self.gives_up_at?, EndReason::WaitTimeout)),
            TicketState::Offered => Some((self.confirm_by()?, EndReason::Missed)),
            TicketState::Holding => {
                let time_up = self.notice().map(|notice| (notice.ends_at, EndReason::TimeUp));
                time_up.into_iter().chain(self.confirm_by().map(|at| (at, EndReason::Idle))).min_by_key(|(at, _)| *at)
            }
            TicketState::Ended => None,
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

    fn state_number(&self) -> usize {
        self.state() as usize
    }

    fn event(&self, _: Id, before: Option<usize>, clock: &Clock) -> Option<Event> {
        match self.end {
            _ if before.is_none() => Some(Event::Arrived),
            None => self.start().map(|_| Event::Started { waited: clock.wall().since(self.joined_at) }),
            Some((EndReason::Released, _)) => Some(Event::Succeeded),
            Some((EndReason::Lost | EndReason::Missed | EndReason::WaitTimeout, _)) => Some(Event::Failed),
            Some(_) => None,
        }
    }

    fn deadline(&self) -> Option<Due> {
        self.fate().map(|(at, _)| Due::Steady(at))
    }

    fn on_deadline(state: &mut State, id: Id, step: &mut Step) {
        let ticket = &state.tickets[id];
        match ticket.fate().expect("a deadline has its cause") {
            _ if state.pools.get(ticket.pool).is_none() => drop(state.tickets.remove(id, step)),
            (_, EndReason::Missed) => life::miss_offer(state, id, step),
            (_, reason) => life::end(state, id, reason, step),
        }
    }

    fn subject(&self, _: Id) -> Option<Subject> {
        Some(Subject::Pool(self.pool))
    }

    fn retired_at(&self) -> Option<Steady> {
        self.end.map(|(_, at)| at.steady())
    }

    fn revive(&mut self, clock: &Clock) {
        self.presence = Presence::fresh(clock.steady(), self.alive_timeout);
    }

    fn weight(&self) -> usize {
        let text = [&self.user, &self.agent, &self.key].into_iter().flatten().map(|tag| tag.len()).sum::<usize>();
        300 + text + self.wish.labels.weight() + 50 * self.resources().len()
    }
}
