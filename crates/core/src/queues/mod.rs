//! Queues: jobs and workers wait for each other.

mod access;
mod book;
mod calls;
mod chains;
pub mod fit;
mod hand_out;
mod job;
mod life;
pub mod own;
mod queue;
mod rate;
mod shares;
mod survey;
mod sweep;
mod tend;
mod view;
mod waiting_for;
mod webhook;

pub use job::Job;
pub use life::{allow_no_retry, cancel, hold, post, was_denied_retry};
pub use queue::Queue;
pub use rate::RateWindow;
pub use survey::QueueLines;
pub use sweep::{delete_some, retry_some};
pub use tend::tend;
pub use waiting_for::waiting_for;
pub use webhook::{Delivery, TakeDeliveries, secret_bytes};
