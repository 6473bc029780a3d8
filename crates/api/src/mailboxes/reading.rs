//! What readers send and get.

use std::{fmt, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::MessageState;
use crate::{
    Duration, Id, Json, Tag,
    values::text::{quoted, text_value},
};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reading {
    /// Required unless `peek`: empty at first, then the last `cursor`; or `auto`, which acknowledges on hand-out.
    pub ack: Option<AckMode>,
    /// How long to wait for a message: by default 0, at most 120 s.
    pub wait: Option<Duration>,
    /// At most this many messages: 1 to 1,000, by default 100. On a stream, at most this many unacknowledged.
    #[schemars(range(min = 1, max = crate::MAX_BATCH))]
    pub max: Option<u32>,
    /// Look on, and change nothing: shows every message that is kept, in any state.
    pub peek: Option<bool>,
    /// With `peek`: the last `cursor`. Without one, the oldest message that is kept comes first.
    pub after: Option<After>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Delivery {
    pub messages: Vec<DeliveredMessage>,
    /// Send this as `ack` once the messages are dealt with, or as `after` for the next peek.
    pub cursor: MailboxCursor,
    /// Only in a peek: whether messages since `after` were deleted before they could be shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gap: Option<bool>,
}

impl AsMut<Self> for Delivery {
    fn as_mut(&mut self) -> &mut Self {
        self
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct DeliveredMessage {
    pub id: Id,
    /// 1 the first time.
    pub deliveries: u16,
    /// What sent the message, if not a caller.
    pub source: Option<Json>,
    pub key: Option<Tag>,
    /// Only in a peek.
    pub state: Option<MessageState>,
    /// Only on a stream: the place just after this message.
    pub cursor: Option<MailboxCursor>,
    #[serde(default)]
    pub payload: Json,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ack {
    pub cursor: MailboxCursor,
}

/// A reader's word on one message: at most one of `reply` and `error`.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Outcome {
    /// Any JSON value, for the sender.
    pub reply: Option<Json>,
    /// Fails the message. It is not delivered again.
    pub error: Option<String>,
}

/// What a reader sends over a WebSocket: `ack` alone, or `id` with at most one of `reply` and `error`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReaderFrame {
    pub ack: Option<MailboxCursor>,
    pub id: Option<Id>,
    pub reply: Option<Json>,
    pub error: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Acked {
    /// How many messages this call acknowledged. A repeat acknowledges none.
    pub acked: u64,
}

/// A place in one mailbox.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MailboxCursor {
    /// The last message handed out.
    pub through: Id,
    /// Ties the place to its mailbox.
    pub check: u32,
}
text_value!(MailboxCursor, "the `cursor` of the last delivery", {});

impl FromStr for MailboxCursor {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let cursor = text.split_once('-').and_then(|(through, check)| {
            Some(Self { through: through.parse().ok()?, check: u32::from_str_radix(check, 16).ok()? })
        });
        cursor.ok_or_else(|| format!("{} is not a cursor: use the `cursor` of the last delivery", quoted(text)))
    }
}

impl fmt::Display for MailboxCursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{:08x}", self.through, self.check)
    }
}

/// Where a peek goes on. The empty string is the start, so that a loop needs no special first round.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct After(pub Option<MailboxCursor>);
text_value!(After, "empty at first, then the last `cursor`", {});

impl FromStr for After {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        (!text.is_empty()).then(|| text.parse()).transpose().map(Self)
    }
}

impl fmt::Display for After {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.map_or(Ok(()), |cursor| cursor.fmt(f))
    }
}

/// What a poll acknowledges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AckMode {
    /// Nothing: this is the reader's first poll. Written as the empty string.
    First,
    Through(MailboxCursor),
    /// Whatever this poll hands out, so a message whose answer is lost on the way is gone.
    Auto,
}
text_value!(AckMode, "empty at first, then the last `cursor`; or `auto`", {});

impl FromStr for AckMode {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "" => Ok(Self::First),
            "auto" => Ok(Self::Auto),
            _ => text.parse().map(Self::Through),
        }
    }
}

impl fmt::Display for AckMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::First => Ok(()),
            Self::Through(cursor) => cursor.fmt(f),
            Self::Auto => f.write_str("auto"),
        }
    }
}
