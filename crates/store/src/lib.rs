//! The durable log under each namespace. It knows bytes, and no rules.
//!
//! A log holds numbered commits, which are replayed at start, and payload packs, which are addressed by their position
//! in one endless stream and read in parts. Every method blocks.

mod crypto;
mod memory;
pub mod postgres;
mod row;
mod sqlite;

use std::{ops::Range, sync::Arc};

use bytes::Bytes;
pub use crypto::tls_provider;
pub use memory::{MemoryLog, MemoryStore};
pub use postgres::PostgresStore;
pub use sqlite::{Inspection, SqliteStore, file_stem, free_bytes};

/// The layout of the store's own tables. The bytes of a commit carry a format of their own.
pub const FORMAT: u32 = 1;

/// All namespaces of a server.
pub trait Store: Send + Sync {
    /// The names of the namespaces that exist.
    fn namespaces(&self) -> Result<Vec<String>, StoreError>;
    /// Opens a namespace's log, and first makes it if there is none.
    fn open(&self, namespace: &str) -> Result<Arc<dyn Log>, StoreError>;
    /// Deletes a namespace for good. Nothing may append to its log afterwards.
    fn delete(&self, namespace: &str) -> Result<(), StoreError>;
}

/// Takes one commit's number and changes during replay, or says why they make no sense.
pub type Replay<'a> = dyn FnMut(u64, &[u8]) -> Result<(), String> + 'a;

/// The log of one namespace.
pub trait Log: Send + Sync {
    /// Raises the epoch, then replays every commit in order.
    ///
    /// Raising it first settles a commit whose outcome was unknown: whatever replay shows now stays true.
    fn load(&self, replay: &mut Replay<'_>) -> Result<Head, StoreError>;
    /// Stores a commit wholly or not at all, and returns once it is on disk. Fails unless `head` is the log's own.
    fn append(&self, head: Head, commit: &Commit) -> Result<Head, StoreError>;
    /// Reads parts of packs. A part that lies in no single pack is `None`.
    fn read(&self, parts: &[Range<u64>]) -> Result<Vec<Option<Vec<u8>>>, StoreError>;
    /// How many more bytes the log can take.
    fn room(&self) -> Result<u64, StoreError>;
    /// Whether nobody else can have taken the log over. Once false, it stays so. Does not block.
    fn is_held(&self) -> bool {
        true
    }
    /// Where other nodes can take the log over: the random number that names the folder of its documents' files.
    ///
    /// No store can fence the removal of a file. So a folder is given up first, under a fence, and never used again.
    fn generation(&self) -> Option<i64> {
        None
    }
    /// Gives up the present [`Self::generation`], if there is one, for a new one. Fails unless `head` is the log's own.
    fn renew_generation(&self, _head: Head) -> Result<(), StoreError> {
        Ok(())
    }
}

/// Where a log stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Head {
    /// Raised by every load, which shuts out whoever loaded before.
    pub epoch: u64,
    /// The number of the last commit, counted from 1.
    pub seq: u64,
}

/// What is appended in one atomic step.
#[derive(Clone, Debug, Default)]
pub struct Commit {
    /// The records, as replay will give them back.
    pub changes: Vec<u8>,
    /// Each pack with its position.
    pub packs: Vec<(u64, Bytes)>,
    /// Delete the commits up to and including this one.
    pub cut_through: Option<u64>,
    /// Delete the packs that start in these ranges.
    pub drop_packs: Vec<Range<u64>>,
}

/// What a store can meet. `place` names a file or a database, and never holds a password.
#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("{place} is damaged: {what}")]
    Damaged { place: String, what: String },
    #[error("{place} has format {found}, from a newer Anteroom; this one reads formats up to {FORMAT}")]
    NewerFormat { place: String, found: u32 },
    #[error("the log has been loaded or written by somebody else")]
    Fenced,
    #[error("the disk is full")]
    Full,
    #[error("the database URL cannot be used: {0}")]
    Url(String),
    /// After this, an append may or may not have been stored.
    #[error("{place} failed: {cause}")]
    Failed { place: String, cause: String },
}

impl StoreError {
    /// Whether trying again is of no use until somebody has mended the store.
    pub fn is_lasting(&self) -> bool {
        matches!(self, Self::Damaged { .. } | Self::NewerFormat { .. })
    }
}
