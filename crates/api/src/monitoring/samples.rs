//! The last hour, in samples.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::LineKind;
use crate::{Duration, Name, Timestamp};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SampleFilter {
    pub kind: LineKind,
    /// One queue, mailbox or pool. By default all of the kind together, which needs `manage` on `*`.
    pub name: Option<Name>,
    /// At most this many of the latest samples: 1 to 240, which is the default and an hour.
    #[schemars(range(min = 1, max = 240))]
    pub limit: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
// Python's generator confuses a type with a field of the same name.
#[schemars(rename = "SampleSeries")]
pub struct Samples {
    /// What each sample covers. The last one covers the time up to `as_of`.
    pub interval: Duration,
    pub as_of: Timestamp,
    /// Oldest first, without gaps.
    pub samples: Vec<Sample>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Sample {
    /// When its interval began.
    pub at: Timestamp,
    #[serde(flatten)]
    pub flow: Flow,
    /// Ready jobs, queued messages, or waiting tickets, at the end of the interval.
    pub waiting: u64,
    /// Running jobs, delivered messages, or tickets with an offer or a hold, at the end of the interval.
    pub active: u64,
    /// How many seconds those that started had waited, on average.
    pub mean_wait: Option<f64>,
    /// How many seconds the oldest had waited by the end of the interval. Over a whole kind: the oldest in those
    /// that are sampled.
    pub oldest_wait: Option<f64>,
}

/// What happened in a period.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Flow {
    /// Jobs put, messages sent, or tickets taken.
    pub arrived: u64,
    /// Attempts begun, messages handed out for the first time, or holds begun.
    pub started: u64,
    /// Jobs done, messages acknowledged, or holds released.
    pub succeeded: u64,
    /// Attempts failed, messages failed or expired, or tickets that were lost, missed or timed out in line.
    pub failed: u64,
}
