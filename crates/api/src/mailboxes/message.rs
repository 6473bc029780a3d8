//! Messages, as senders see them.

use minicbor::{Decode, Encode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::MailboxName;
use crate::{Cursor, Duration, Id, Json, Name, Tag, Timestamp, Version, WaitingFor, values::text::display_as_word};

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewMessage {
    /// Any JSON value, handed to the reader byte for byte.
    #[serde(default)]
    pub payload: Json,
    /// How long it stays deliverable: by default 1h, or the sender's `wait` if there is one.
    pub ttl: Option<Duration>,
    /// It replaces an unacknowledged message with this key, and goes to the back.
    pub key: Option<Tag>,
    /// How often it is handed out unacknowledged before it fails: by default 10.
    #[schemars(range(min = 1))]
    pub max_deliveries: Option<u16>,
}

impl From<Json> for NewMessage {
    fn from(payload: Json) -> Self {
        Self { payload, ..Self::default() }
    }
}

/// A [`NewMessage`] that names its mailbox.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(description = "A message that names its mailbox.")]
pub struct AddressedMessage {
    pub mailbox: MailboxName,
    /// Any JSON value, handed to the reader byte for byte.
    #[serde(default)]
    pub payload: Json,
    /// How long it stays deliverable: by default 1h, or the sender's `wait` if there is one.
    pub ttl: Option<Duration>,
    /// It replaces an unacknowledged message with this key, and goes to the back.
    pub key: Option<Tag>,
    /// How often it is handed out unacknowledged before it fails: by default 10.
    #[schemars(range(min = 1))]
    pub max_deliveries: Option<u16>,
}

impl NewMessage {
    pub fn to(self, mailbox: MailboxName) -> AddressedMessage {
        let Self { payload, ttl, key, max_deliveries } = self;
        AddressedMessage { mailbox, payload, ttl, key, max_deliveries }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Encode, Decode)]
#[serde(rename_all = "snake_case")]
#[cbor(index_only)]
pub enum MessageState {
    #[n(0)]
    Queued,
    #[n(1)]
    Delivered,
    #[n(2)]
    Acked,
    #[n(3)]
    Failed,
    #[n(4)]
    Expired,
    #[n(5)]
    Cancelled,
    #[n(6)]
    Replaced,
}
display_as_word!(MessageState);

impl MessageState {
    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Queued | Self::Delivered)
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Message {
    pub id: Id,
    pub state: MessageState,
    pub version: Version,
    pub mailbox: Name,
    pub key: Option<Tag>,
    /// How often it was handed out. 0 means that it never left.
    pub deliveries: u16,
    /// Only when it is read or listed.
    pub sent_at: Option<Timestamp>,
    pub expires_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    /// Why it is still queued or delivered. Only when it is read or listed, or a send waited for it.
    pub waiting_for: Option<Box<WaitingFor>>,
    /// The user of the token that sent it.
    pub user: Option<Tag>,
    /// What sent the message, if not a caller.
    pub source: Option<Json>,
    /// Only when one message is read.
    pub payload: Option<Json>,
    /// What the reader answered. Left out of lists.
    pub reply: Option<Json>,
    /// Why it failed, or the error that the reader gave after it had ended. Left out of lists.
    pub error: Option<String>,
}

/// The `data` of an event such as `message.acked`.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MessageEvent {
    pub id: Id,
    pub mailbox: Name,
    pub state: MessageState,
    pub deliveries: u16,
    pub key: Option<Tag>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MessageFilter {
    pub mailbox: MailboxName,
    pub state: Option<MessageState>,
    /// List the newest first.
    pub newest_first: Option<bool>,
    /// The `next` of the page before.
    pub cursor: Option<Cursor>,
    /// At most this many items: 1 to 1,000, by default 100.
    #[schemars(range(min = 1, max = crate::MAX_BATCH))]
    pub limit: Option<u32>,
}
