//! Queues and their settings.

use std::collections::BTreeMap;

use minicbor::{Decode, Encode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::{apply, skip_serializing_none};

use crate::{Batch, Duration, Name, Patch, Target};

/// A queue, with the settings in force.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Queue {
    pub name: Name,
    /// The jobs kept, by state.
    pub counts: JobCounts,
    /// Whether a retry or deletion of many jobs is still under way.
    pub sweeping: bool,
    pub paused: bool,
    pub timeout: Duration,
    pub max_attempts: u16,
    pub backoff: Backoff,
    pub concurrency: Option<u32>,
    pub group_concurrency: Option<u32>,
    pub rate: Option<Rate>,
    pub keep_done: Duration,
    pub notify: Option<Target>,
    pub webhook: Option<Webhook>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct JobCounts {
    pub scheduled: u64,
    pub ready: u64,
    pub running: u64,
    pub done: u64,
    pub dead: u64,
    pub cancelled: u64,
}

#[apply(Patch => #[serde(default, skip_serializing_if = "Patch::is_keep")])]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct QueueChanges {
    /// Hand out no jobs. Running ones go on.
    pub paused: Patch<bool>,
    /// The longest that one attempt may run: by default 15m, or 30s with a webhook.
    pub timeout: Patch<Duration>,
    /// By default 20, or 90 with a webhook.
    #[schemars(range(min = 1))]
    pub max_attempts: Patch<u16>,
    pub backoff: Patch<BackoffChanges>,
    /// The most jobs running at once: by default no limit, or 16 with a webhook.
    #[schemars(range(min = 1))]
    pub concurrency: Patch<u32>,
    /// The most jobs of one group running at once.
    #[schemars(range(min = 1))]
    pub group_concurrency: Patch<u32>,
    pub rate: Patch<Rate>,
    /// How long done and cancelled jobs are kept: by default 24h. Dead jobs stay until deleted.
    pub keep_done: Patch<Duration>,
    /// Gets `job.done`, `job.dead` and `job.cancelled` events.
    pub notify: Patch<Target>,
    /// Makes the server itself POST each payload.
    pub webhook: Patch<WebhookChanges>,
}

/// The wait before a retry doubles from `first` to `max`, with jitter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Backoff {
    pub first: Duration,
    pub max: Duration,
}

#[apply(Patch => #[serde(default, skip_serializing_if = "Patch::is_keep")])]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BackoffChanges {
    /// By default 1s.
    pub first: Patch<Duration>,
    /// By default 1h.
    pub max: Patch<Duration>,
}

/// At most `max` jobs are handed out in any period of length `per`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Encode, Decode)]
#[serde(deny_unknown_fields)]
pub struct Rate {
    #[n(0)]
    #[schemars(range(min = 1))]
    pub max: u32,
    #[n(1)]
    pub per: Duration,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Webhook {
    pub url: String,
    /// Shown once, in the answer of the call that made it.
    pub secret: Option<String>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WebhookChanges {
    /// Required the first time.
    pub url: Option<String>,
    /// `whsec_...`, made if there is none yet. With a list, each delivery is signed with all. Write-only.
    #[schemars(extend("minItems" = 1, "maxItems" = 4))]
    pub secret: Option<Batch<String>>,
    /// Sent with each delivery. Write-only, and dropped when `url` moves to another origin.
    #[serde(default, skip_serializing_if = "Patch::is_keep")]
    pub headers: Patch<BTreeMap<String, String>>,
}
