//! Schedules, as they are read.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{Cron, Missed};
use crate::{
    Cursor, Duration, Id, Json, Name, Tag, Target, TimeZone, Timestamp, Version, values::text::display_as_word,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ScheduleState {
    Active,
    /// Its last job or message has ended.
    Ended,
    Cancelled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StepState {
    Waiting,
    /// Its job or message has not ended yet.
    Fired,
    /// Its job is done, or its message acknowledged.
    Done,
    /// Its job or message has ended in another way.
    Failed,
    /// Taken back by the schedule's deletion, or by the manual firing of a later step.
    Cancelled,
}
display_as_word!(ScheduleState, StepState);

/// Why a request that was accepted delivers nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ScheduleWarning {
    /// The definition was changed, but each of its steps is done or has been passed over.
    NothingToFire,
    /// The manual firing was left out, since the last run is unfinished.
    RunSkipped,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Schedule {
    pub name: Name,
    pub state: ScheduleState,
    pub version: Version,
    #[serialize_always]
    pub revision: Option<u64>,
    /// The last step fired.
    #[serialize_always]
    pub phase: Option<Name>,
    /// When it fires next.
    #[serialize_always]
    pub next_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    pub target: Option<Target>,
    pub every: Option<Duration>,
    pub cron: Option<Cron>,
    /// The zone of `cron`.
    pub time_zone: Option<TimeZone>,
    pub missed: Option<Missed>,
    /// How often a recurring schedule has fired.
    pub runs: Option<u64>,
    /// How many of its runs were left out, since the last one was unfinished, the server was down or the rule changed.
    pub skipped: Option<u64>,
    /// A recurring schedule shows its latest run, or else its first.
    pub steps: Vec<ScheduleStep>,
    /// The steps that a worker or reader has been given, under this definition or one that it replaced.
    pub handed_out: Vec<Name>,
    /// Only in the answer to a PUT or a manual firing.
    pub warning: Option<ScheduleWarning>,
    /// Only when one schedule is read.
    pub payload: Option<Json>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ScheduleStep {
    pub name: Name,
    pub state: StepState,
    /// After a manual firing, the time of that.
    pub due_at: Timestamp,
    #[serialize_always]
    pub fired_at: Option<Timestamp>,
    /// The job that it put.
    pub job: Option<Id>,
    /// The message that it sent.
    pub message: Option<Id>,
    /// If it has its own.
    pub target: Option<Target>,
    /// If it has its own, and only when one schedule is read.
    pub payload: Option<Json>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ScheduleFilter {
    pub state: Option<ScheduleState>,
    /// Only the schedules whose names start with this.
    pub prefix: Option<Tag>,
    /// The `next` of the page before.
    pub cursor: Option<Cursor>,
    /// At most this many items: 1 to 1,000, by default 100.
    #[schemars(range(min = 1, max = crate::MAX_BATCH))]
    pub limit: Option<u32>,
}

/// The `source` of a job or message that a schedule put.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScheduleSource {
    pub schedule: Name,
    pub step: Name,
    pub due_at: Timestamp,
    pub revision: Option<u64>,
}
