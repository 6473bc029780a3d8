//! What callers ask of a schedule.

use std::sync::LazyLock;

use minicbor::{Decode, Encode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::Cron;
use crate::{Duration, Json, Name, Target, Time, TimeZone};

/// The name of the one step of a schedule without `steps`.
pub static DEFAULT_STEP: LazyLock<Name> = LazyLock::new(|| "default".parse().expect("it is a name"));

/// Takes exactly one of `at`, `delay`, `steps`, `every` and `cron`.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSchedule {
    /// Where each firing puts its job or message. Required unless every step has its own.
    pub target: Option<Target>,
    /// Any JSON value, handed to the worker or reader byte for byte.
    #[serde(default)]
    pub payload: Json,
    /// Fires once, at this time. A time in the past fires now.
    pub at: Option<Time>,
    /// Fires once, this long from now.
    pub delay: Option<Duration>,
    /// Fires each of up to 100 steps once, in order.
    #[schemars(length(min = 1, max = 100))]
    pub steps: Option<Vec<NewStep>>,
    /// Fires at this interval, first one interval from now.
    pub every: Option<Duration>,
    /// Fires whenever this line matches the clock in `time_zone`.
    pub cron: Option<Cron>,
    /// The zone of `cron`, and of times without an offset.
    pub time_zone: Option<TimeZone>,
    /// For `every` and `cron`: what becomes of runs that fell due while the server was down. By default `once`.
    pub missed: Option<Missed>,
    /// The caller's own rising number. A lower one is refused, and so is an equal one with another request.
    pub revision: Option<u64>,
}

/// Takes exactly one of `at` and `delay`.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewStep {
    pub name: Name,
    pub at: Option<Time>,
    /// Counts from the due time of the step before or from its manual firing, and for the first step from now.
    pub delay: Option<Duration>,
    /// In place of the schedule's.
    pub payload: Option<Json>,
    /// In place of the schedule's.
    pub target: Option<Target>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Encode, Decode)]
#[serde(rename_all = "snake_case")]
#[cbor(index_only)]
pub enum Missed {
    /// The latest of them runs as soon as the server is back.
    #[default]
    #[n(0)]
    Once,
    /// None of them runs.
    #[n(1)]
    Skip,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Fire {
    /// Required if the schedule has several steps.
    pub step: Option<Name>,
    /// Fire only if the schedule has exactly this revision.
    pub revision: Option<u64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Cancellation {
    /// Must be above the schedule's. It is remembered even if there is no such schedule, so that a late PUT is refused.
    pub revision: Option<u64>,
}
