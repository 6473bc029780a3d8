//! One file per call.

mod metrics;
mod overview;
mod samples;
mod search;

pub use metrics::{KindMetrics, LineMetrics, Metrics, ReadMetrics};
