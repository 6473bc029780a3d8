//! The message record, and the indexes over messages.

use anteroom_api::{Id, Json, Name, Tag, mailboxes::MessageState};
use minicbor::{Decode, Encode};

use super::life;
use crate::{
    base::{Clock, Due, EndTime, Map, Owner, Record, Roster, Sorted, Steady, Step},
    log::Blob,
    state::State,
    subject::Subject,
};

#[derive(Encode, Decode)]
pub struct Message {
    #[n(0)]
    pub mailbox: Name,
    #[n(1)]
    pub payload: Blob,
    #[n(2)]
    pub state: MessageState,
    #[n(3)]
    pub deliveries: u16,
    #[n(4)]
    pub max_deliveries: u16,
    #[n(5)]
    pub is_event: bool,
    #[n(6)]
    pub expires_at: Option<Steady>,
    #[n(7)]
    pub user: Option<Tag>,
    #[n(8)]
    pub ended_at: Option<EndTime>,
    #[n(9)]
    pub owner: Option<Owner>,
    #[n(10)]
    pub source: Option<Json>,
    /// When it was last handed out. After a restart that is long ago.
    #[cbor(skip)]
    pub delivered_at: Steady,
}

impl Message {
    pub fn was_handed_out(&self) -> bool {
        self.deliveries > 0
    }
}

#[derive(Default)]
pub struct Mailboxes {
    rosters: Map<Name, Roster<6>>,
    /// The mailboxes that have messages or settings.
    pub names: Sorted<Name>,
    /// The newest open poll of each mailbox.
    pub readers: Map<Name, Id>,
}

impl Mailboxes {
    /// A mailbox's messages above `after` in the states that `wanted` holds for, in the order they were sent.
    pub fn ids(&self, mailbox: &Name, wanted: fn(usize) -> bool, after: Option<Id>) -> impl Iterator<Item = Id> {
        self.rosters.get(mailbox).into_iter().flat_map(move |roster| roster.ids(wanted, after))
    }

    pub fn in_state(&self, mailbox: &Name, state: Option<MessageState>, after: Option<Id>) -> impl Iterator<Item = Id> {
        let wanted = move |number| state.is_none_or(|state| state as usize == number);
        self.rosters.get(mailbox).into_iter().flat_map(move |roster| roster.ids(wanted, after))
    }

    /// The messages that are not yet acknowledged.
    pub fn depth(&self, mailbox: &Name) -> u64 {
        let count = |roster: &Roster<6>| {
            roster.count(MessageState::Queued as usize) + roster.count(MessageState::Delivered as usize)
        };
        self.rosters.get(mailbox).map_or(0, count)
    }

    /// Forgets the mailbox if it has no messages. Returns whether it has any.
    pub fn retain(&mut self, mailbox: &Name) -> bool {
        let has_messages = self.rosters.get(mailbox).is_some_and(|roster| !roster.is_empty());
        if !has_messages {
            self.rosters.remove(mailbox);
        }
        has_messages
    }
}

pub fn is_unacknowledged(state: usize) -> bool {
    state == MessageState::Queued as usize || state == MessageState::Delivered as usize
}

impl Record for Message {
    type Index = Mailboxes;

    fn index(&self, id: Id, mailboxes: &mut Mailboxes, member: bool, _: &Clock) {
        mailboxes.rosters.entry(self.mailbox.clone()).or_default().set(self.state as usize, id, member);
    }

    fn deadline(&self) -> Option<Due> {
        self.expires_at.filter(|_| !self.state.has_ended()).map(Due::Steady)
    }

    fn on_deadline(state: &mut State, id: Id, step: &mut Step) {
        life::end(state, id, MessageState::Expired, step);
    }

    fn on_damage(state: &mut State, id: Id, blob: Blob, step: &mut Step) {
        if state.messages.get(id).is_some_and(|message| message.payload == blob) {
            life::end(state, id, MessageState::Failed, step);
        }
    }

    fn subject(&self, _: Id) -> Option<Subject> {
        Some(Subject::Mailbox(self.mailbox.clone()))
    }

    fn retired_at(&self) -> Option<Steady> {
        self.ended_at.map(EndTime::steady)
    }

    fn blobs(&mut self, visit: &mut impl FnMut(&mut Blob)) {
        visit(&mut self.payload);
    }
}
