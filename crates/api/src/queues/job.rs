//! Jobs, as they are put and read.

use minicbor::{Decode, Encode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{
    Cursor, Duration, Id, Json, Name, OnConflict, Tag, Time, TimeZone, Timestamp, Version, WaitingFor,
    values::text::display_as_word,
};

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewJob {
    /// Any JSON value, handed to the worker byte for byte.
    #[serde(default)]
    pub payload: Json,
    /// Required in `then`. Elsewhere the path names the queue.
    pub queue: Option<Name>,
    /// When the job is due. By default it is due now.
    pub at: Option<Time>,
    /// How long from now the job is due, in place of `at`.
    pub delay: Option<Duration>,
    /// The zone of an `at` without an offset.
    pub time_zone: Option<TimeZone>,
    /// Higher goes first. The default is 0.
    pub priority: Option<i32>,
    /// Groups of one priority get equal shares of worker time.
    pub group: Option<Tag>,
    /// At most one job is scheduled or ready per key.
    pub key: Option<Tag>,
    pub on_conflict: Option<OnConflict>,
    /// Jobs with one order key run one at a time, in the order they were put.
    pub order_key: Option<Tag>,
    /// The longest that one attempt may run, if not the queue's.
    pub timeout: Option<Duration>,
    /// How often the job is tried, if not as the queue says.
    #[schemars(range(min = 1))]
    pub max_attempts: Option<u16>,
}

impl From<Json> for NewJob {
    fn from(payload: Json) -> Self {
        Self { payload, ..Self::default() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Encode, Decode)]
#[serde(rename_all = "snake_case")]
#[cbor(index_only)]
pub enum JobState {
    #[n(0)]
    Scheduled,
    #[n(1)]
    Ready,
    #[n(2)]
    Running,
    #[n(3)]
    Done,
    #[n(4)]
    Dead,
    #[n(5)]
    Cancelled,
}
display_as_word!(JobState);

impl JobState {
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Done | Self::Dead | Self::Cancelled)
    }
}

/// A job. Of another user's job, met through its `key`, only `id` and `state` are shown.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Job {
    pub id: Id,
    pub state: JobState,
    pub version: Option<Version>,
    pub queue: Option<Name>,
    /// Attempts begun so far.
    pub attempt: Option<u16>,
    /// Only on a cancelled job: whether a worker had ever been given it.
    pub handed_out: Option<bool>,
    pub due_at: Option<Timestamp>,
    /// When the running attempt began.
    pub started_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    /// Left out when 0.
    pub priority: Option<i32>,
    pub group: Option<Tag>,
    pub key: Option<Tag>,
    pub order_key: Option<Tag>,
    pub timeout: Option<Duration>,
    pub max_attempts: Option<u16>,
    /// The user of the token that put it.
    pub user: Option<Tag>,
    /// What put the job, if not a caller.
    pub source: Option<Json>,
    /// An estimate of the ready jobs that go first. Null unless the job is ready, and in lists and batches.
    #[serialize_always]
    pub ahead: Option<u64>,
    /// From recent run times. Null until there are some, and in lists and batches.
    #[serialize_always]
    pub estimated_start: Option<Timestamp>,
    /// Why it is still scheduled or ready. Only when it is read or listed, or a put waited for it.
    pub waiting_for: Option<Box<WaitingFor>>,
    /// Only when one job is read.
    pub payload: Option<Json>,
    /// The worker's last report. Only when one job is read.
    pub progress: Option<Json>,
    /// Only when one job is read, or a put waited for it.
    pub result: Option<Json>,
    /// The latest failed attempts, oldest first. Only when one job is read, or a put waited for it.
    pub errors: Option<Vec<JobError>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct JobError {
    pub attempt: u16,
    pub at: Timestamp,
    pub error: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct JobFilter {
    pub state: Option<JobState>,
    pub key: Option<Tag>,
    pub group: Option<Tag>,
    /// List the newest first.
    pub newest_first: Option<bool>,
    /// The `next` of the page before.
    pub cursor: Option<Cursor>,
    /// At most this many items: 1 to 1,000, by default 100.
    #[schemars(range(min = 1, max = crate::MAX_BATCH))]
    pub limit: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema, Encode, Decode)]
#[serde(deny_unknown_fields)]
pub struct JobSelection {
    #[n(0)]
    pub state: JobState,
    /// Only the jobs of this group.
    #[n(1)]
    pub group: Option<Tag>,
}

/// The `data` of `job.done`, `job.dead` and `job.cancelled` events.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JobEvent {
    pub id: Id,
    pub queue: Name,
    pub state: JobState,
    pub attempt: u16,
    pub group: Option<Tag>,
    pub key: Option<Tag>,
}
