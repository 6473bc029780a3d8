//! What workers send and get.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::NewJob;
use crate::{Duration, Id, Json, Lease, Tag, Timestamp};

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Claim {
    /// At most this many jobs: by default 1, up to 1,000. With 0 the call only completes.
    #[schemars(range(max = crate::MAX_BATCH))]
    pub max: Option<u32>,
    /// Promises a heartbeat at least this often. Without it a job is held until its timeout.
    pub lease: Option<Duration>,
    /// Leases of jobs that are done, without a result.
    pub complete: Option<Vec<Lease>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Claimed {
    pub jobs: Vec<ClaimedJob>,
    /// The leases in `complete` that no longer held their jobs.
    pub refused: Vec<Lease>,
    /// True if there are no `jobs` only because a rate or concurrency limit holds them back. Otherwise left out.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub held_back: bool,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ClaimedJob {
    pub id: Id,
    pub lease: Lease,
    pub lease_expires_at: Timestamp,
    pub timeout_at: Timestamp,
    /// The time from the claim to `timeout_at`, for workers whose clock differs from the server's.
    pub timeout: Duration,
    /// 1 the first time.
    pub attempt: u16,
    pub group: Option<Tag>,
    pub key: Option<Tag>,
    pub order_key: Option<Tag>,
    /// What put the job, if not a caller.
    pub source: Option<Json>,
    #[serde(default)]
    pub payload: Json,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Heartbeat {
    /// Any JSON value of up to 4 KiB, shown to those who read the job.
    pub progress: Option<Json>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Renewed {
    pub lease_expires_at: Timestamp,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Completion {
    /// Any JSON value, kept byte for byte.
    pub result: Option<Json>,
    /// Jobs to put in the same commit, each with its `queue`.
    pub then: Option<Vec<NewJob>>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Failure {
    pub error: Option<String>,
    /// False makes the job dead at once.
    pub retry: Option<bool>,
    /// When to try again, in place of the backoff.
    pub retry_in: Option<Duration>,
}
