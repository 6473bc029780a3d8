//! Anteroom's rules: every record of one namespace, in memory, and what each call does to them.
//!
//! The core has no I/O, clock, threads or randomness of its own. It is given the time and a seed, and returns its
//! effects as [`Batch`]es: changes to store, and answers to send once they are durable.
//!
//! Each layer imports only those before it:
//!
//! 1. The mechanism: `base`, `log` and `transfer`.
//! 2. The nouns: `queues` and `mailboxes`; then `pools`, `schedules` and `documents`; then `tokens`.
//! 3. What spans the nouns: `monitoring`, `setup`, `fit`, `receipts` and `waiters`; then `namespace` and `load`.
//!
//! Four small modules stand outside this order, because they dispatch from any layer to the nouns: `state` by the kind
//! of a record, `subject` by what it belongs to, `targets` to a queue or mailbox, and `bulk` by the task.

mod base;
mod bulk;
mod catch_up;
mod documents;
mod fit;
mod load;
mod log;
mod mailboxes;
mod monitoring;
mod namespace;
mod pools;
mod prelude;
mod queues;
mod receipts;
mod schedules;
mod setup;
mod state;
mod subject;
mod targets;
#[cfg(test)]
mod tests;
mod tokens;
mod transfer;
mod waiters;

pub use base::{
    Draft, KeptFiles, Limits, Op,
    allow_list::AllowList,
    clock::{ClockOrigin, Now},
    draft::{Reply, Source},
    list::page,
    op::check,
    step::Room,
    topics::WaitId,
};
pub use catch_up::CatchUp;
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
pub use queues::{Delivery, TakeDeliveries, secret_bytes};
pub use receipts::IdempotencyKey;
pub use tokens::{Credential, TokenHash};
pub use transfer::{BeginSnapshot, Importer, Moment, NextStretch, Portion, Scan, Snapshot, Stretch, Written};
