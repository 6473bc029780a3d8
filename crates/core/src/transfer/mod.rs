//! Taking every record out of a namespace as of one moment, and making a log of them again.
//!
//! Exports, backups, checks and compaction all rest on this. It knows no kind of record: `tables!` lists them.

mod import;
mod line;
pub mod payloads;
mod snapshot;
mod stretch;

pub use import::Importer;
pub use line::{Line, read_line, write_line};
pub use snapshot::{BeginSnapshot, Moment, NextStretch, Scan, Snapshot, Snapshots};
pub use stretch::{Portion, Stretch, Written};
