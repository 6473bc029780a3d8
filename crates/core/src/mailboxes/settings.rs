//! Settings. Each is the mailbox's own, or else that of its longest prefix that sets it, or else the default.

use anteroom_api::{Duration, Id, Name, Pattern, Target, mailboxes::WhenFull};
use minicbor::{Decode, Encode};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{
    base::{
        Map, Record, Result, Sorted,
        limits::{in_range, positive},
    },
    state::State,
    subject::Subject,
};

#[derive(Encode, Decode, Serialize, Deserialize)]
pub struct MailboxSettings {
    #[n(0)]
    pub names: Pattern,
    #[n(1)]
    pub given: Given,
}

#[skip_serializing_none]
#[derive(Clone, Default, PartialEq, Encode, Decode, Serialize, Deserialize)]
pub struct Given {
    #[n(0)]
    pub max_depth: Option<u32>,
    #[n(1)]
    pub when_full: Option<WhenFull>,
    #[n(2)]
    pub offline_after: Option<Duration>,
    #[n(3)]
    pub keep_done: Option<Duration>,
    #[n(4)]
    pub notify: Option<Target>,
}

impl Given {
    /// The range of each setting.
    pub fn check(&self) -> Result<()> {
        in_range("max_depth", self.max_depth, 1..=u32::MAX)?;
        positive("offline_after", self.offline_after)
    }
}

#[derive(Default)]
pub struct SettingsIndex {
    own: Map<Name, Id>,
    pub prefixes: Sorted<String, Id>,
}

impl Record for MailboxSettings {
    type Index = SettingsIndex;

    fn file(&self, id: Id, index: &mut SettingsIndex, member: bool) {
        match &self.names {
            Pattern::Exact(name) if member => drop(index.own.insert(name.clone(), id)),
            Pattern::Exact(name) => drop(index.own.remove(name)),
            Pattern::Prefix(prefix) => index.prefixes.put(prefix.clone(), member.then_some(id)),
        }
    }

    fn subject(&self, _: Id) -> Option<Subject> {
        match &self.names {
            Pattern::Exact(name) => Some(Subject::Mailbox(name.clone())),
            Pattern::Prefix(_) => None,
        }
    }
}

pub fn record_of(state: &State, names: &Pattern) -> Option<Id> {
    let index = state.mailbox_settings.index();
    match names {
        Pattern::Exact(name) => index.own.get(name).copied(),
        Pattern::Prefix(prefix) => index.prefixes.get(prefix).copied(),
    }
}

/// The settings in force.
pub struct Settings {
    pub max_depth: u32,
    pub when_full: WhenFull,
    pub offline_after: Duration,
    pub keep_done: Duration,
    pub notify: Option<Target>,
    /// Whether the mailbox itself has any.
    pub has_own: bool,
}

impl Settings {
    fn apply(&mut self, given: &Given) {
        self.max_depth = given.max_depth.unwrap_or(self.max_depth);
        self.when_full = given.when_full.unwrap_or(self.when_full);
        self.offline_after = given.offline_after.unwrap_or(self.offline_after);
        self.keep_done = given.keep_done.unwrap_or(self.keep_done);
        self.notify = given.notify.clone().or(self.notify.take());
    }
}

pub fn of(state: &State, mailbox: &Name) -> Settings {
    let mut settings = under(state, mailbox);
    if let Some(id) = state.mailbox_settings.index().own.get(mailbox) {
        settings.apply(&state.mailbox_settings[*id].given);
        settings.has_own = true;
    }
    settings
}

/// What the prefixes of `name` make of the defaults.
pub fn under(state: &State, name: &str) -> Settings {
    let mut settings = Settings {
        max_depth: 1000,
        when_full: WhenFull::Refuse,
        offline_after: Duration::secs(15),
        keep_done: Duration::hours(1),
        notify: None,
        has_own: false,
    };
    // Prefixes of one name sort by length. Whatever lies between two of them is skipped in one search.
    let (prefixes, name) = (&state.mailbox_settings.index().prefixes, name.as_bytes());
    let mut length = 0;
    while let Some(least) = name.get(..length)
        && let Some((prefix, id)) = prefixes.skipping(|prefix| prefix.as_bytes() < least).next()
        && prefix.as_bytes() <= name
    {
        let shared = prefix.bytes().zip(name).take_while(|(own, other)| own == *other).count();
        if shared == prefix.len() {
            settings.apply(&state.mailbox_settings[*id].given);
        }
        length = shared + 1;
    }
    settings
}
