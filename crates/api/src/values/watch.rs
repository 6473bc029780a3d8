//! Parameters that hold an answer back.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Duration, Version};

/// The longest that one request may wait.
pub const MAX_WAIT: Duration = Duration::secs(120);

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Wait {
    /// How long the answer may be held: by default 0, at most 120 s.
    pub wait: Option<Duration>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Watch {
    /// How long to hold the answer until the object is settled: by default 0, at most 120 s.
    pub wait: Option<Duration>,
    /// Hold the answer only until the object's `version` differs from this one.
    pub after: Option<Version>,
}
