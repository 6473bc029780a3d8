//! Webhook queues: what may be set, where deliveries may go, and how the server's own sender takes its jobs.

mod addresses;
mod settings;
mod take;

pub use addresses::AllowList;
pub use settings::{Webhook, apply, check, check_stored, secret_bytes};
pub use take::{Delivery, TakeDeliveries};
