//! What operators see: the overview, samples, search and metrics. All of it is derived, and none of it stored.
//!
//! These calls treat queues, mailboxes, pools and the conversions of documents alike, as *lines*. Each noun says what
//! that means for it in its `survey.rs`.

mod calls;
mod lines;
mod sampling;
mod standing;

pub use calls::{KindMetrics, LineMetrics, Metrics, ReadMetrics};

pub use sampling::{close_interval, start};
