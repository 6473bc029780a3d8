//! How one queue, mailbox or pool stands.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{Flow, LineKind};
use crate::{Cursor, Name, Tag, Timestamp, WaitingFor, values::text::display_as_word};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OverviewFilter {
    pub kind: LineKind,
    /// Only those that have `concerns`.
    pub attention: Option<bool>,
    /// Only those whose names start with this.
    pub prefix: Option<Tag>,
    /// The `next` of the page before.
    pub cursor: Option<Cursor>,
    /// At most this many items: 1 to 1,000, by default 100.
    #[schemars(range(min = 1, max = crate::MAX_BATCH))]
    pub limit: Option<u32>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Standing {
    pub name: Name,
    /// Its jobs, messages or tickets by state. A pool also counts its resources.
    pub counts: BTreeMap<String, u64>,
    pub condition: Option<Condition>,
    /// Since when the oldest ready job, unacknowledged message or waiting ticket has waited.
    pub waiting_since: Option<Timestamp>,
    /// Why that one waits.
    pub waiting_for: Option<Box<WaitingFor>>,
    /// What needs attention.
    pub concerns: Vec<Concern>,
    /// What happened in the last five minutes. Only if it is sampled.
    pub recent: Option<Flow>,
    /// How many waited, every two minutes for up to an hour, oldest first. Only if it is sampled.
    pub trend: Option<Vec<u64>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Condition {
    Paused,
    Online,
    Offline,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Concern {
    pub code: ConcernCode,
    pub sentence: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ConcernCode {
    /// Its oldest item cannot move until somebody acts.
    Stalled,
    /// Its oldest item has waited for more than five minutes.
    LongWait,
    /// More went wrong than well in the last five minutes.
    Failing,
    /// It has dead jobs, or messages that failed or expired.
    GivenUp,
    /// It is at nine tenths of its limit, or beyond.
    NearlyFull,
    /// Some of its resources are disabled.
    OutOfService,
}
display_as_word!(ConcernCode);
