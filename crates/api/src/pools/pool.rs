//! Pools, their settings and their resources.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::{apply, skip_serializing_none};

use crate::{Duration, Id, Json, Name, Patch, values::text::display_as_word};

/// A pool, with the settings in force.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Pool {
    pub name: Name,
    pub counts: PoolCounts,
    pub alive_timeout: Duration,
    pub keep_place: Duration,
    pub max_waiting: u32,
    pub keep_history: Duration,
    /// Left out in lists.
    pub resources: Option<Vec<Resource>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PoolCounts {
    pub free: u64,
    pub taken: u64,
    pub waiting: u64,
}

#[apply(Patch => #[serde(default, skip_serializing_if = "Patch::is_keep")])]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PoolChanges {
    /// All of the pool's resources. Those not named are removed.
    pub resources: Patch<Vec<ResourceChanges>>,
    /// How long a client may be silent before its hold is lost or it is passed over: by default 150s.
    pub alive_timeout: Patch<Duration>,
    /// How long a waiter that is passed over keeps its place: by default 10m.
    pub keep_place: Patch<Duration>,
    /// The longest line: by default 10,000.
    pub max_waiting: Patch<u32>,
    /// How long ended tickets are kept: by default 365d.
    pub keep_history: Patch<Duration>,
}

#[skip_serializing_none]
#[apply(Patch => #[serde(default, skip_serializing_if = "Patch::is_keep")])]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ResourceChanges {
    /// Required in a pool's `resources`. Elsewhere the path names the resource.
    pub name: Option<Name>,
    /// Any JSON value of up to 4 KiB, shown to holders and managers.
    pub data: Patch<Json>,
    /// Where the holder uses the resource.
    pub link: Patch<String>,
    /// A disabled resource is given to nobody. Its present holder keeps it.
    pub enabled: Patch<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ResourceState {
    Free,
    Taken,
    Disabled,
}
display_as_word!(ResourceState);

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Resource {
    pub name: Name,
    pub state: ResourceState,
    pub enabled: bool,
    /// The ticket that has it. Only for managers.
    pub ticket: Option<Id>,
    /// Only for managers.
    pub data: Option<Json>,
    /// Only for managers.
    pub link: Option<String>,
}
