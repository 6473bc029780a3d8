//! Who had each resource, and when.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::EndReason;
use crate::{Id, Name, Tag, Time, TimeZone, Timestamp};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UsageFilter {
    /// Only holds that had not ended by this time: by default an hour ago.
    pub since: Option<Time>,
    /// For a `since` without an offset.
    pub time_zone: Option<TimeZone>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Usage {
    pub as_of: Timestamp,
    pub resources: Vec<ResourceUsage>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ResourceUsage {
    pub name: Name,
    /// Oldest first.
    pub holds: Vec<Visit>,
    /// There were too many for one answer, so earlier ones are left out. The list of tickets has them all.
    pub is_partial: bool,
}

/// One hold of a resource.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Visit {
    pub ticket: Id,
    pub user: Option<Tag>,
    pub started_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    pub reason: Option<EndReason>,
}
