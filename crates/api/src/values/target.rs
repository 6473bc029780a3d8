//! Where events go, and what they look like.

use minicbor::{Decode, Encode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{Duration, Name, Timestamp};

/// A queue or a mailbox to put something in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Encode, Decode)]
#[serde(try_from = "Fields", into = "Fields")]
pub enum Target {
    #[n(0)]
    Queue(#[n(0)] Name),
    #[n(1)]
    Mailbox {
        #[n(0)]
        name: Name,
        #[n(1)]
        ttl: Option<Duration>,
    },
}

/// Exactly one of `queue` and `mailbox`.
#[skip_serializing_none]
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct Fields {
    queue: Option<Name>,
    mailbox: Option<Name>,
    /// How long each message stays deliverable. By default it does not expire.
    ttl: Option<Duration>,
}

impl TryFrom<Fields> for Target {
    type Error = &'static str;

    fn try_from(fields: Fields) -> Result<Self, Self::Error> {
        match fields {
            Fields { ttl: Some(Duration::ZERO), .. } => Err("`ttl` is 0, so nothing could be delivered"),
            Fields { queue: Some(name), mailbox: None, ttl: None } => Ok(Self::Queue(name)),
            Fields { queue: None, mailbox: Some(name), ttl } => Ok(Self::Mailbox { name, ttl }),
            _ => Err(r#"a target is {"queue": NAME}, or {"mailbox": NAME} with an optional "ttl""#),
        }
    }
}

impl From<Target> for Fields {
    fn from(target: Target) -> Self {
        match target {
            Target::Queue(name) => Self { queue: Some(name), mailbox: None, ttl: None },
            Target::Mailbox { name, ttl } => Self { queue: None, mailbox: Some(name), ttl },
        }
    }
}

/// The payload that a `notify` target gets.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Event<Data> {
    /// `NOUN.STATE`, such as `job.dead`.
    pub r#type: String,
    pub timestamp: Timestamp,
    /// Ids and states, never payloads.
    pub data: Data,
}
