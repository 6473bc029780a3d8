//! Webhook queues: what may be set, and how the server's own sender takes its jobs.

mod settings;
mod take;

pub use settings::{Webhook, apply, check, check_stored, secret_bytes};
pub use take::{Delivery, TakeDeliveries};
