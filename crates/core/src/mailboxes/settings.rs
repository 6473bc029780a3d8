//! A mailbox's settings, of which those left unset follow the defaults.

use anteroom_api::{Duration, Id, Name};
use minicbor::{Decode, Encode};

use crate::{
    base::{Record, Sorted},
    state::State,
    subject::Subject,
};

#[derive(Encode, Decode)]
pub struct MailboxSettings {
    #[n(0)]
    pub mailbox: Name,
    #[n(1)]
    pub max_depth: Option<u32>,
    #[n(2)]
    pub keep_done: Option<Duration>,
}

impl Record for MailboxSettings {
    type Index = Sorted<Name, Id>;

    fn file(&self, id: Id, by_mailbox: &mut Self::Index, member: bool) {
        by_mailbox.put(self.mailbox.clone(), member.then_some(id));
    }

    fn subject(&self, _: Id) -> Option<Subject> {
        Some(Subject::Mailbox(self.mailbox.clone()))
    }
}

pub fn record_of(state: &State, mailbox: &Name) -> Option<Id> {
    state.mailbox_settings.index().get(mailbox).copied()
}

/// The settings in force.
pub struct Settings {
    pub max_depth: u32,
    pub keep_done: Duration,
}

pub fn of(state: &State, mailbox: &Name) -> Settings {
    let own = record_of(state, mailbox).map(|id| &state.mailbox_settings[id]);
    Settings {
        max_depth: own.and_then(|own| own.max_depth).unwrap_or(1000),
        keep_done: own.and_then(|own| own.keep_done).unwrap_or(Duration::hours(1)),
    }
}
