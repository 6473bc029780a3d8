//! What operators ask: how things stand, how they went in the last hour, and where something is.
//!
//! A *line* is whatever things wait in: a queue, a mailbox, a pool, or the conversions of documents.

mod overview;
mod samples;
mod search;

pub use overview::*;
pub use samples::*;
use schemars::JsonSchema;
pub use search::*;
use serde::{Deserialize, Serialize};

use crate::{Page, call::calls, values::text::display_as_word};

calls! {
    /// List how the queues, mailboxes or pools that the caller manages stand, by name. Each says why its oldest item
    /// waits, and what needs attention.
    GetOverview: GET "/v1/overview" () query(OverviewFilter) => Answers Page<Standing>;
    /// Read up to an hour of samples of rate, depth and waiting time. They are kept in memory, since the last start.
    GetSamples: GET "/v1/samples" () query(SampleFilter) => Answers Samples;
    /// Find things by id, name, key, group or user.
    Search: GET "/v1/search" () query(SearchQuery) => Answers Page<Found>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LineKind {
    Queues,
    Mailboxes,
    Pools,
    /// The conversions of all groups, as one line named `documents`.
    Documents,
}
display_as_word!(LineKind);

impl LineKind {
    /// In the order of their numbers.
    pub const ALL: [Self; 4] = [Self::Queues, Self::Mailboxes, Self::Pools, Self::Documents];
}

/// Where Prometheus reads. It is no [`Call`](crate::Call), since it does not answer in JSON.
pub const METRICS_PATH: &str = "/metrics";
