//! The message record, and the indexes over messages.

use anteroom_api::{Id, Json, Name, Tag, mailboxes::MessageState};
use minicbor::{Decode, Encode};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::life;
use crate::{
    base::{Clock, Due, EndTime, Map, Owner, Record, Roster, Sorted, Steady, Step, made_at, meters::Event},
    log::Blob,
    state::State,
    subject::Subject,
};

#[skip_serializing_none]
#[derive(Encode, Decode, Serialize, Deserialize)]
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
    #[n(11)]
    pub key: Option<Tag>,
    #[n(12)]
    pub reply: Option<Blob>,
    /// The reader's error, or else why the server failed it.
    #[n(13)]
    pub error: Option<Blob>,
    /// Whether the reader has given its reply or error.
    #[n(14)]
    pub is_answered: bool,
    /// When it was last handed out. After a restart that is long ago.
    #[cbor(skip)]
    #[serde(skip)]
    pub delivered_at: Steady,
}

impl Message {
    pub fn was_handed_out(&self) -> bool {
        self.deliveries > 0
    }
}

#[derive(Default)]
pub struct Mailboxes {
    contents: Map<Name, Contents>,
    /// The unacknowledged message with each key.
    keys: Map<(Name, Tag), Id>,
    /// The mailboxes that have messages, settings or a recent reader.
    pub names: Sorted<Name>,
}

#[derive(Default)]
struct Contents {
    roster: Roster<7>,
    /// The highest message removed since the mailbox was last tended.
    removed: Option<Id>,
    /// Whether the mailbox has been tended since it got its first message.
    is_known: bool,
}

/// What a mailbox held when it was tended.
#[derive(Default)]
pub struct Tidied {
    pub has_messages: bool,
    /// Whether it had some the time before too, and so is among the names.
    pub had_messages: bool,
    /// The highest message removed since then.
    pub removed: Option<Id>,
}

impl Mailboxes {
    /// A mailbox's messages above `after` in the states that `wanted` holds for, in the order they were sent.
    pub fn ids(&self, mailbox: &Name, wanted: impl Fn(usize) -> bool, after: Option<Id>) -> impl Iterator<Item = Id> {
        self.contents.get(mailbox).map(|contents| contents.roster.ids(wanted, after)).into_iter().flatten()
    }

    pub fn in_state(&self, mailbox: &Name, state: Option<MessageState>, after: Option<Id>) -> impl Iterator<Item = Id> {
        self.ids(mailbox, move |number| state.is_none_or(|state| state as usize == number), after)
    }

    pub fn roster(&self, mailbox: &Name) -> Option<&Roster<7>> {
        self.contents.get(mailbox).map(|contents| &contents.roster)
    }

    pub fn count(&self, mailbox: &Name, state: MessageState) -> u64 {
        self.contents.get(mailbox).map_or(0, |contents| contents.roster.count(state as usize))
    }

    /// The messages that are not yet acknowledged.
    pub fn depth(&self, mailbox: &Name) -> u64 {
        self.roster(mailbox).map_or(0, |roster| {
            roster.count(MessageState::Queued as usize) + roster.count(MessageState::Delivered as usize)
        })
    }

    pub fn with_key(&self, mailbox: &Name, key: &Tag) -> Option<Id> {
        self.keys.get(&(mailbox.clone(), key.clone())).copied()
    }

    /// Forgets the mailbox if it has no messages.
    pub fn tidy(&mut self, mailbox: &Name) -> Tidied {
        let Some(contents) = self.contents.get_mut(mailbox) else { return Tidied::default() };
        let (has_messages, removed) = (!contents.roster.is_empty(), contents.removed.take());
        let had_messages = std::mem::replace(&mut contents.is_known, true);
        if !has_messages {
            self.contents.remove(mailbox);
        }
        Tidied { has_messages, had_messages, removed }
    }
}

pub fn is_unacknowledged(state: usize) -> bool {
    state == MessageState::Queued as usize || state == MessageState::Delivered as usize
}

impl Record for Message {
    type Index = Mailboxes;

    fn file(&self, id: Id, mailboxes: &mut Mailboxes, member: bool) {
        if !member && let Some(contents) = mailboxes.contents.get_mut(&self.mailbox) {
            contents.removed = contents.removed.max(Some(id));
        }
    }

    fn index(&self, id: Id, mailboxes: &mut Mailboxes, member: bool, _: &Clock) {
        mailboxes.contents.entry(self.mailbox.clone()).or_default().roster.set(self.state as usize, id, member);
        if let Some(key) = self.key.as_ref().filter(|_| !self.state.has_ended()) {
            let key = (self.mailbox.clone(), key.clone());
            if member {
                mailboxes.keys.insert(key, id)
            } else {
                mailboxes.keys.remove(&key)
            };
        }
    }

    fn state_number(&self) -> usize {
        self.state as usize
    }

    fn event(&self, id: Id, _: Option<usize>, clock: &Clock) -> Option<Event> {
        match self.state {
            MessageState::Queued => Some(Event::Arrived),
            MessageState::Delivered => Some(Event::Started { waited: clock.wall().since(made_at(id)) }),
            MessageState::Acked => Some(Event::Succeeded),
            MessageState::Failed | MessageState::Expired => Some(Event::Failed),
            MessageState::Cancelled | MessageState::Replaced => None,
        }
    }

    fn deadline(&self) -> Option<Due> {
        self.expires_at.filter(|_| !self.state.has_ended()).map(Due::Steady)
    }

    fn on_deadline(state: &mut State, id: Id, step: &mut Step) {
        life::end(state, id, MessageState::Expired, step);
    }

    fn on_damage(state: &mut State, id: Id, blob: Blob, step: &mut Step) {
        if state.messages.get(id).is_some_and(|message| message.payload == blob) {
            life::fail(state, id, "its stored payload is damaged", step);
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
        self.reply.iter_mut().chain(&mut self.error).for_each(visit);
    }
}
