//! Pools, their settings and their resources.

use std::collections::BTreeMap;

use minicbor::{Decode, Encode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::{apply, skip_serializing_none};

use crate::{Duration, Id, Json, Name, OnConflict, Patch, Tag, Target, values::text::display_as_word};

/// What a resource is like, or what a ticket asks for. Every resource has its name as the label `name`.
pub type Labels = BTreeMap<Tag, Tag>;

/// A pool, with the settings in force.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Pool {
    pub name: Name,
    pub counts: PoolCounts,
    pub attended: bool,
    pub per_user: Option<u32>,
    pub on_conflict: OnConflict,
    pub alive_timeout: Duration,
    pub keep_place: Duration,
    pub answer_within: Duration,
    pub idle_after: Option<Duration>,
    pub max_hold: Option<Duration>,
    pub evict: Evict,
    pub max_waiting: u32,
    pub keep_history: Duration,
    /// Only for managers.
    pub cleanup: Option<Cleanup>,
    /// Only for managers.
    pub notify: Option<Target>,
    /// Left out in lists.
    pub resources: Option<Vec<Resource>>,
}

/// When `idle_after` and `max_hold` apply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Encode, Decode)]
#[serde(rename_all = "snake_case")]
#[cbor(index_only)]
pub enum Evict {
    /// To one holder for each present waiter that could use its resource.
    #[default]
    #[n(0)]
    WhenWanted,
    #[n(1)]
    Always,
}

/// Where a job goes after each hold, which must be done before the resource is given out again.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Encode, Decode)]
#[serde(deny_unknown_fields)]
pub struct Cleanup {
    #[n(0)]
    pub queue: Name,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PoolCounts {
    pub free: u64,
    pub taken: u64,
    /// Resources that are neither free nor taken: they are being cleaned, or disabled.
    pub unavailable: u64,
    pub waiting: u64,
}

#[apply(Patch => #[serde(default, skip_serializing_if = "Patch::is_keep")])]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PoolChanges {
    /// All of the pool's resources. Those not named are removed.
    pub resources: Patch<Vec<ResourceChanges>>,
    /// Whether people wait here, who get offers and are asked "still there?": by default false.
    pub attended: Patch<bool>,
    /// How many resources one user may hold at once: by default 1 if attended, and otherwise any number.
    #[schemars(range(min = 1, max = crate::MAX_BATCH))]
    pub per_user: Patch<u32>,
    /// What joining does where the user has a live ticket with the same `key`: by default `keep`.
    pub on_conflict: Patch<OnConflict>,
    /// How long a client may be silent before its hold is lost or it is passed over: by default 150s.
    pub alive_timeout: Patch<Duration>,
    /// How long a waiter that is passed over keeps its place: by default 10m.
    pub keep_place: Patch<Duration>,
    /// The time to take an offer or answer "still there?", and the notice before `max_hold`: by default 2m.
    pub answer_within: Patch<Duration>,
    /// In an attended pool, how long a holder may go without a confirm before being asked: by default 15m.
    pub idle_after: Patch<Duration>,
    /// The longest hold: by default none.
    pub max_hold: Patch<Duration>,
    /// When `idle_after` and `max_hold` apply: by default `when_wanted`.
    pub evict: Patch<Evict>,
    /// The longest line: by default 10,000.
    pub max_waiting: Patch<u32>,
    /// How long ended tickets are kept: by default 365d.
    pub keep_history: Patch<Duration>,
    pub cleanup: Patch<Cleanup>,
    /// Gets a `ticket.STATE` event for each change of state, and `resource.disabled` for a failed clean-up.
    pub notify: Patch<Target>,
}

#[skip_serializing_none]
#[apply(Patch => #[serde(default, skip_serializing_if = "Patch::is_keep")])]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ResourceChanges {
    /// Required in a pool's `resources`. Elsewhere the path names the resource.
    pub name: Option<Name>,
    /// Up to 4 KiB, for tickets to choose by.
    pub labels: Patch<Labels>,
    /// Any JSON value of up to 4 KiB, shown to holders and managers.
    pub data: Patch<Json>,
    /// Where the holder uses the resource. `{pass}` in it stands for the holder's pass.
    pub link: Patch<String>,
    /// A disabled resource is given to nobody. Its present holder keeps it. A pool's `resources` cannot enable one.
    pub enabled: Patch<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ResourceState {
    Free,
    Taken,
    Cleaning,
    Disabled,
}
display_as_word!(ResourceState);

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Resource {
    pub name: Name,
    pub state: ResourceState,
    pub enabled: bool,
    /// It goes as soon as it is free.
    pub removed: bool,
    pub labels: Labels,
    /// The ticket that has it. Only for managers.
    pub ticket: Option<Id>,
    /// The job that is cleaning it. Only for managers.
    pub job: Option<Id>,
    /// Only for managers.
    pub data: Option<Json>,
    /// Only for managers.
    pub link: Option<String>,
}
