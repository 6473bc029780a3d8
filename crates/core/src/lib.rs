//! Anteroom's rules: every record of one namespace, in memory, and what each call does to them.
//!
//! The core has no I/O, clock, threads or randomness of its own. It is given the time and a seed, and returns its
//! effects as [`Batch`]es: changes to store, and answers to send once they are durable.

mod base;
mod bulk;
mod documents;
mod load;
mod log;
mod mailboxes;
mod monitoring;
mod namespace;
mod pools;
mod prelude;
mod queues;
mod schedules;
mod setup;
mod state;
mod subject;
mod targets;
#[cfg(test)]
mod tests;
mod tokens;
mod transfer;

pub use base::{
    Draft, Limits, Op,
    catch_up::CatchUp,
    clock::{ClockOrigin, Now},
    draft::Source,
    list::page,
    op::check,
    receipts::IdempotencyKey,
    step::Room,
    waiters::{Reply, WaitId},
};
pub use documents::{
    AbandonUpload, AddDocument, AwaitConversion, AwaitLeaseEnd, AwaitLeftovers, BeginUpload, Conversion,
    ConversionReport, ForgetLeftovers, MayStore, Readable, ReportConversion, ResumeUnconverted, TakeConversion,
};
pub use load::Loader;
pub use log::{Answer, Batch, Blob, Cleaning};
pub use mailboxes::{Follow, Followed};
pub use monitoring::{KindMetrics, LineMetrics, Metrics, ReadMetrics};
pub use namespace::{Core, Request};
pub use pools::CheckPass;
pub use queues::{AllowList, Delivery, TakeDeliveries, secret_bytes};
pub use tokens::{Credential, TokenHash};
pub use transfer::{
    BeginSnapshot, Importer, KeptFiles, Moment, NextStretch, Portion, Scan, Snapshot, Stretch, Written,
};
