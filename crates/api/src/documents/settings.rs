//! How a namespace's documents are converted.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::apply;

use crate::{Duration, Patch};

/// The settings in force.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DocumentSettings {
    pub timeout: Duration,
    pub timeout_per_mib: Duration,
    pub max_attempts: u16,
    pub paused: bool,
    pub counts: DocumentCounts,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DocumentCounts {
    pub queued: u64,
    pub converting: u64,
    pub ready: u64,
    pub failed: u64,
}

#[apply(Patch => #[serde(default, skip_serializing_if = "Patch::is_keep")])]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DocumentSettingsChanges {
    /// The time limit of one attempt, before the allowance for size: by default 60s.
    pub timeout: Patch<Duration>,
    /// Added to the limit for each MiB of the file: by default 10s.
    pub timeout_per_mib: Patch<Duration>,
    /// How often a conversion that crashes or runs out of time is tried: by default 3.
    #[schemars(range(min = 1))]
    pub max_attempts: Patch<u16>,
    /// Start no conversion. Uploads are still taken, and conversions under way go on.
    pub paused: Patch<bool>,
}
