//! Tickets: a place in line, then a hold, then a visit in the history.

use minicbor::{Decode, Encode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{Cursor, Duration, Id, Json, Name, Tag, Timestamp, Version, values::text::display_as_word};

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewTicket {
    /// Who waits, if not the token's own user. Needs `manage`.
    pub user: Option<Tag>,
    /// Higher goes first. The default is 0. Needs `manage`.
    pub priority: Option<i32>,
    /// Give up after waiting this long.
    pub max_wait: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TicketState {
    Waiting,
    Holding,
    Ended,
}

/// Why a ticket ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Encode, Decode)]
#[serde(rename_all = "snake_case")]
#[cbor(index_only)]
pub enum EndReason {
    /// Its holder gave it back.
    #[n(0)]
    Released,
    /// Its owner left the line.
    #[n(1)]
    Cancelled,
    /// `max_wait` ran out.
    #[n(2)]
    WaitTimeout,
    /// Its client fell silent.
    #[n(3)]
    Lost,
    /// A manager ended it.
    #[n(4)]
    Revoked,
}
display_as_word!(TicketState, EndReason);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Ticket {
    pub id: Id,
    pub state: TicketState,
    pub version: Version,
    pub pool: Name,
    pub user: Option<Tag>,
    pub priority: i32,
    /// How many wait before it, so 0 is next. Null unless it is waiting.
    pub ahead: Option<u64>,
    /// What it holds, or held.
    pub resources: Vec<HeldResource>,
    /// Rises with every grant, so that a device can refuse an earlier holder.
    pub fence: Option<u64>,
    pub joined_at: Timestamp,
    pub started_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    pub reason: Option<EndReason>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HeldResource {
    pub name: Name,
    /// Only while it is held, and not in lists.
    pub data: Option<Json>,
    /// Only while it is held, and not in lists.
    pub link: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TicketFilter {
    pub state: Option<TicketState>,
    pub user: Option<Tag>,
    /// The `next` of the page before.
    pub cursor: Option<Cursor>,
    /// At most this many items: 1 to 1,000, by default 100.
    pub limit: Option<u32>,
}
