//! Mailboxes and their settings.

use std::{fmt, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::apply;

use crate::{Duration, Name, Param, Patch, values::text::text_value};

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

/// A mailbox, with the settings in force.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Mailbox {
    pub name: Name,
    /// Messages not yet acknowledged.
    pub depth: u64,
    pub max_depth: u32,
    pub keep_done: Duration,
}

#[apply(Patch => #[serde(default, skip_serializing_if = "Patch::is_keep")])]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MailboxChanges {
    /// The most unacknowledged messages: by default 1,000.
    pub max_depth: Patch<u32>,
    /// How long ended messages are kept: by default 1h.
    pub keep_done: Patch<Duration>,
}
