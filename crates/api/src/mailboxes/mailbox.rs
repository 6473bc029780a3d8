//! Mailboxes and their settings.

use std::{fmt, str::FromStr};

use minicbor::{Decode, Encode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::apply;

use crate::{Duration, Name, Param, Patch, Pattern, Target, Timestamp, values::text::text_value};

/// A mailbox in a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MailboxName {
    /// The one mailbox that the token names for the action.
    Me,
    Named(Name),
}
text_value!(MailboxName, "a mailbox's name, or `me` for the one that the token names", {});
impl Param for MailboxName {}

impl From<Name> for MailboxName {
    fn from(name: Name) -> Self {
        Self::Named(name)
    }
}

impl FromStr for MailboxName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text == "me" { Ok(Self::Me) } else { text.parse().map(Self::Named) }
    }
}

impl fmt::Display for MailboxName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Me => f.write_str("me"),
            Self::Named(name) => name.fmt(f),
        }
    }
}

/// What settings are read for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MailboxOrPrefix {
    Mailbox(MailboxName),
    /// Written with a `*` at the end.
    Prefix(String),
}
text_value!(MailboxOrPrefix, "a mailbox's name, `me`, or a prefix followed by `*`", {});
impl Param for MailboxOrPrefix {}

impl From<Name> for MailboxOrPrefix {
    fn from(name: Name) -> Self {
        Self::Mailbox(name.into())
    }
}

impl FromStr for MailboxOrPrefix {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.parse() {
            Ok(Pattern::Prefix(prefix)) => Ok(Self::Prefix(prefix)),
            _ => text.parse().map(Self::Mailbox),
        }
    }
}

impl fmt::Display for MailboxOrPrefix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Mailbox(name) => name.fmt(f),
            Self::Prefix(prefix) => write!(f, "{prefix}*"),
        }
    }
}

/// What a send to a full mailbox does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Encode, Decode)]
#[serde(rename_all = "snake_case")]
#[cbor(index_only)]
pub enum WhenFull {
    /// It is refused with `mailbox_full`.
    #[default]
    #[n(0)]
    Refuse,
    /// The oldest unacknowledged message fails.
    #[n(1)]
    DropOldest,
}

/// A mailbox or a prefix, with the settings in force. A prefix has no messages and no reader.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Mailbox {
    pub name: Pattern,
    /// Messages not yet acknowledged.
    pub depth: u64,
    /// Whether a reader is connected, or was within `offline_after`.
    pub online: bool,
    /// When a reader was last connected. Forgotten `keep_done` after it went offline.
    pub last_seen: Option<Timestamp>,
    pub max_depth: u32,
    pub when_full: WhenFull,
    pub offline_after: Duration,
    pub keep_done: Duration,
    pub notify: Option<Target>,
}

/// A setting that is not set comes from the longest prefix that sets it, or else is the default.
#[apply(Patch => #[serde(default, skip_serializing_if = "Patch::is_keep")])]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MailboxChanges {
    /// The most unacknowledged messages: by default 1,000.
    #[schemars(range(min = 1))]
    pub max_depth: Patch<u32>,
    /// By default `refuse`.
    pub when_full: Patch<WhenFull>,
    /// How long after its last request a reader counts as offline: by default 15s.
    pub offline_after: Patch<Duration>,
    /// How long ended messages are kept: by default 1h.
    pub keep_done: Patch<Duration>,
    /// Gets an event when a message ends, and when the reader comes online or goes offline.
    pub notify: Patch<Target>,
}

/// The `data` of `mailbox.online` and `mailbox.offline`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PresenceEvent {
    pub mailbox: Name,
    pub online: bool,
    pub last_seen: Timestamp,
}
