//! Tickets: a place in line, then a hold, then a visit in the history.

use minicbor::{Decode, Encode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{Labels, Pass};
use crate::{
    Cursor, Duration, Id, Json, Name, OnConflict, Tag, Time, TimeZone, Timestamp, Version, WaitingFor,
    values::text::display_as_word,
};

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewTicket {
    /// Who waits, if not the token's own user. Needs `manage`.
    pub user: Option<Tag>,
    /// The same `user` and `key` rejoin their live ticket. In an attended pool the default is the user.
    pub key: Option<Tag>,
    /// In place of the pool's `on_conflict`. `keep` in place of `replace` needs `manage`.
    pub on_conflict: Option<OnConflict>,
    /// Only resources with all of these labels fit.
    pub labels: Option<Labels>,
    /// How many resources, all at once. The default is 1.
    #[schemars(range(min = 1, max = crate::MAX_BATCH))]
    pub count: Option<u32>,
    /// Higher goes first. The default is 0. Needs `manage`.
    pub priority: Option<i32>,
    /// Give up after waiting this long. With 0, the ticket holds at once or ends.
    pub max_wait: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TicketState {
    Waiting,
    /// Its resources are set aside until `confirm_by`.
    Offered,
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
    /// A second offer was not taken.
    #[n(5)]
    Missed,
    /// "Still there?" was not answered.
    #[n(6)]
    Idle,
    /// `max_hold` ran out.
    #[n(7)]
    TimeUp,
    /// Its user joined again.
    #[n(8)]
    Replaced,
}
display_as_word!(TicketState, EndReason);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Ticket {
    pub id: Id,
    pub state: TicketState,
    pub version: Version,
    pub pool: Name,
    pub user: Option<Tag>,
    pub key: Option<Tag>,
    pub labels: Labels,
    pub count: u32,
    pub priority: i32,
    /// How many wait before it, so 0 is next. Null unless it is waiting.
    pub ahead: Option<u64>,
    /// It waits for more than the resources in service could give, since some were removed, relabelled or disabled.
    pub nothing_fits: bool,
    /// Why it does not hold yet. Null unless it is waiting or offered.
    pub waiting_for: Option<Box<WaitingFor>>,
    /// From recent hold times. Null until there are some, and in lists.
    pub estimated_start: Option<Timestamp>,
    /// What it is offered, holds, or held.
    pub resources: Vec<HeldResource>,
    /// Proves the hold to `check`. Only for the holder, and not in lists.
    pub pass: Option<Pass>,
    /// Rises with every grant, so that a device can refuse an earlier holder.
    pub fence: Option<u64>,
    /// The offer or hold is lost unless a confirm comes before this.
    pub confirm_by: Option<Timestamp>,
    /// The hold is to end at this time.
    pub ends_at: Option<Timestamp>,
    /// The server's time, beside any time that is still to come, so that a countdown need not trust its own clock.
    pub as_of: Option<Timestamp>,
    /// The client counts as present for at least this long after this answer.
    pub alive_timeout: Duration,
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

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Parting {
    /// Record it as `revoked` even though the caller joined on the user's behalf. Needs `manage`.
    pub revoke: Option<bool>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TicketFilter {
    pub state: Option<TicketState>,
    pub user: Option<Tag>,
    /// Only tickets that have or had this resource.
    pub resource: Option<Name>,
    /// Only tickets that joined at or after this time.
    pub since: Option<Time>,
    /// Only tickets that joined before this time.
    pub until: Option<Time>,
    /// For a `since` or `until` without an offset, and for the times in CSV.
    pub time_zone: Option<TimeZone>,
    /// List the newest first.
    pub newest_first: Option<bool>,
    /// The `next` of the page before.
    pub cursor: Option<Cursor>,
    /// At most this many items: 1 to 1,000, by default 100.
    #[schemars(range(min = 1, max = crate::MAX_BATCH))]
    pub limit: Option<u32>,
}
