//! The server's part of documents: keeping their files, converting them, and drawing their pages.

mod cache;
mod converting;
mod previews;
mod storing;

use std::{fs::File, io, path::PathBuf, sync::Arc, time::Duration};

use anteroom_api::{Code, Id, Problem};
use anteroom_preview::{Options, Previews};
use rustix::io::Errno;
use tokio::sync::RwLock;

use self::cache::Cache;
pub use self::previews::{Content, unreadable};
use crate::{
    Config,
    blocking::blocking,
    disk,
    engine::Engine,
    files::{self, Files, Home},
};

/// How soon to ask again while a namespace is being reloaded.
const PAUSE: Duration = Duration::from_millis(100);
/// How soon to try again after the storage has failed.
const STORAGE_PAUSE: Duration = Duration::from_secs(5);
/// With less room than this, a conversion that failed may have failed for that reason.
const WORKING_ROOM: u64 = 16 << 20;
/// About how many files and sockets a conversion opens at once.
const WORKING_FILES: usize = 8;
const GATES: usize = 64;

pub struct Documents {
    pub files: Arc<Files>,
    pub previews: Previews,
    cache: Arc<Cache>,
    /// Where converters work.
    scratch: PathBuf,
    min_free_disk: u64,
    /// Keep a file from appearing after its document's files were removed. Each serves a share of all ids.
    gates: [RwLock<()>; GATES],
}

impl Documents {
    pub fn new(config: &Config) -> io::Result<Self> {
        let place = config.files_place();
        // A URL may have been given a secret by mistake.
        let shown = if place.contains("://") { "--files" } else { &place };
        let named = |cause: io::Error| io::Error::new(cause.kind(), format!("{shown}: {cause}"));
        let files = Files::open(&place, config.data.join("copies.tmp")).map_err(named)?;
        files.mark_unless_within(&config.data).map_err(named)?;
        if config.max_upload > files.max_bytes() {
            let detail = format!("a bucket takes files of up to {} bytes: lower --max-upload", files.max_bytes());
            return Err(io::Error::new(io::ErrorKind::InvalidInput, detail));
        }
        // With a margin, so that it is never the cache that has new work refused.
        let cache =
            Cache::new(config.data.join("pages.tmp"), config.page_cache, config.min_free_disk.saturating_mul(2))?;
        let previews =
            Previews::new(Options { storage: std::fs::canonicalize(&place).ok(), ..config.previews.clone() })?;
        if let Some(obstacle) = previews.obstacle() {
            tracing::warn!("{obstacle}");
        }
        Ok(Self {
            files: Arc::new(files),
            previews,
            cache: Arc::new(cache),
            scratch: config.previews.scratch.clone(),
            min_free_disk: config.min_free_disk,
            gates: std::array::from_fn(|_| RwLock::new(())),
        })
    }

    /// Whether so many bytes can be stored, and still leave the disk the room that accepted work needs.
    pub fn has_room_for(&self, bytes: u64) -> bool {
        self.files.room().is_none_or(|room| room >= bytes.saturating_add(self.min_free_disk))
    }

    /// Whether the server lacks the room or the descriptors with which to convert anything.
    fn is_cramped(&self) -> bool {
        let folders: io::Result<Vec<_>> = (0..WORKING_FILES).map(|_| File::open(&self.scratch)).collect();
        let scratch = anteroom_store::free_bytes(&self.scratch).ok();
        folders.is_err_and(|error| matches!(Errno::from_io_error(&error), Some(Errno::MFILE | Errno::NFILE)))
            || scratch.into_iter().chain(self.files.room()).any(|room| room < WORKING_ROOM)
    }

    /// Converts one namespace's documents and removes its leftover files, until it closes.
    pub async fn serve(self: Arc<Self>, engine: Arc<Engine>) {
        let work = async { tokio::join!(self.convert_all(&engine), self.clear_leftovers(&engine)) };
        engine.closing.run_until_cancelled(work).await;
        // This node would not hear of a deletion from now on.
        self.finish_storing().await;
        self.uncache(engine.home(), None).await;
    }

    async fn uncache(&self, home: Home, document: Option<Id>) {
        let cache = Arc::clone(&self.cache);
        blocking(move || cache.forget(&home, document)).await;
    }
}

pub fn storage_problem(error: &io::Error) -> Problem {
    if disk::is_full(error) {
        return Problem::new(Code::DiskFull, "the disk for files is full (see --files)");
    }
    if files::is_damage(error) {
        return Problem::new(Code::Damaged, error.to_string());
    }
    tracing::error!(error = %files::describe(error), "the storage for files failed");
    Problem::new(Code::Unavailable, "the storage for files failed, and the server's log says why")
}
