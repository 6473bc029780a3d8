//! Where documents' files are kept. Nothing outside this module knows what kind of place that is.
//!
//! ```text
//! ns.NAME/ID/original       the upload; it never changes
//! ns.NAME/ID/preview.pdf    with sizes.json, once the document is ready; they never change after that
//! ns.NAME/ID/first.pdf      the first page of a large document, while the rest is converted
//! cluster/ID                shows a node that this is the place which the others use
//! deleted/ns.NAME           marks a namespace whose files are being removed
//! staging/NAME+*            in a folder only: writes under way
//! shared/                   in a folder only: a server whose data is elsewhere has used it
//! ```
//!
//! In a cluster, NAME ends in a dot and the namespace's generation.

mod checksums;
mod key;
mod recent;
mod removal;
mod s3;
mod writer;

use std::{
    collections::HashMap,
    fs::File,
    io::{self, Seek, SeekFrom},
    ops::Range,
    path::{Path as LocalPath, PathBuf},
    sync::Arc,
    time::Instant,
};

use anteroom_api::{Id, Name};

use bytes::Bytes;
pub use checksums::is_damage;
use futures_util::{StreamExt, TryStreamExt, stream::BoxStream};
pub use key::{Home, Key, Part};
use object_store::{
    GetOptions, GetRange, GetResult, GetResultPayload, ObjectMeta, ObjectStore, ObjectStoreExt, local::LocalFileSystem,
    path::Path,
};
use parking_lot::Mutex;
pub use s3::describe;
use tempfile::TempPath;
use tokio::{io::AsyncReadExt, sync::watch};
use tokio_util::io::{ReaderStream, StreamReader};
pub use writer::Writer;

use self::recent::Recent;
use crate::disk;

/// How much of a file in a folder is read or written at a time.
const CHUNK_BYTES: usize = 128 << 10;
/// How many files from a store that is no folder are kept at hand.
const COPIES: usize = 16;

const STAGING: &str = "staging";
const SHARED: &str = "shared";

pub type Chunks = BoxStream<'static, io::Result<Bytes>>;

pub struct Files {
    store: Arc<dyn ObjectStore>,
    /// The folder behind `store`, if there is one.
    folder: Option<PathBuf>,
    /// How much of a file is gathered before it is written.
    part_bytes: usize,
    /// Tells this process's staged files from those that another left behind.
    run: u64,
    scratch: PathBuf,
    copies: Recent<Key, LocalFile>,
    /// When each was found to be sound.
    sound: Recent<ObjectMeta, Instant>,
    /// A namespace's pins are the receivers of its channel.
    pins: Mutex<HashMap<Name, watch::Sender<()>>>,
}

/// A stored file where another process can read it. Only read it.
#[derive(Clone)]
pub enum LocalFile {
    InPlace(PathBuf),
    Copy(Arc<TempPath>),
}

impl LocalFile {
    pub fn path(&self) -> &LocalPath {
        match self {
            Self::InPlace(path) => path,
            Self::Copy(path) => path,
        }
    }
}

impl Files {
    /// `place` is the value of `--files`. `scratch` is a folder of this process alone, for copies.
    pub fn open(place: &str, scratch: PathBuf) -> io::Result<Self> {
        let (store, folder, part_bytes) = if place.contains("://") {
            (s3::open(place)?, None, s3::PART_BYTES)
        } else {
            // It may lie outside the data folder, which keeps other users out of the rest.
            disk::make_private_folder(place.as_ref())?;
            let folder = std::fs::canonicalize(place)?;

            (Arc::new(LocalFileSystem::new_with_prefix(&folder)?.with_fsync(true)) as _, Some(folder), CHUNK_BYTES)
        };
        disk::missing_is_fine(std::fs::remove_dir_all(&scratch))?;
        Ok(Self {
            store,
            folder,
            part_bytes,
            run: rand::random(),
            scratch,
            copies: Recent::new(COPIES),
            sound: Recent::new(checksums::REMEMBERED),
            pins: Mutex::default(),
        })
    }

    /// Makes sure that a bucket can be used, so that a mistake shows at the start and not at the first upload.
    pub async fn check(&self) -> io::Result<()> {
        if self.folder.is_some() { Ok(()) } else { s3::check(&*self.store).await }
    }

    /// The largest file that can be stored.
    pub fn max_bytes(&self) -> u64 {
        if self.folder.is_some() { u64::MAX } else { s3::MAX_BYTES }
    }

    /// Marks a folder that is not the one in `data`, since a file that belongs to no document may then be another server's.
    pub fn mark_unless_within(&self, data: &LocalPath) -> io::Result<()> {
        match &self.folder {
            Some(folder) if !folder.starts_with(std::fs::canonicalize(data)?) && !self.may_be_shared() => {
                std::fs::create_dir_all(folder.join(SHARED))?;
                disk::sync_folder(folder)
            }
            _ => Ok(()),
        }
    }

    pub fn may_be_shared(&self) -> bool {
        self.folder.as_ref().is_none_or(|folder| folder.join(SHARED).exists())
    }

    pub async fn put_cluster_mark(&self, mark: i64) -> io::Result<()> {
        self.store.put(&cluster_mark(mark), Bytes::new().into()).await?;
        Ok(())
    }

    pub async fn has_cluster_mark(&self, mark: i64) -> io::Result<bool> {
        match self.store.head(&cluster_mark(mark)).await {
            Err(object_store::Error::NotFound { .. }) => Ok(false),
            found => found.map(|_| true).map_err(io::Error::from),
        }
    }

    /// About how much memory a [`Writer`] takes.
    pub fn writer_bytes(&self) -> usize {
        3 * self.part_bytes
    }

    /// The file appears whole and durable when the writer finishes, or not at all.
    pub fn writer(&self, key: &Key) -> Writer {
        // A folder stages a write beside its file, where no listing shows what a crash has left.
        let name = || format!("{}{:016x}", self.staging_prefix(&key.home), rand::random::<u64>());
        let staged = self.folder.clone().map(|folder| (folder, key::plain(&format!("{STAGING}/{}", name()))));
        Writer::new(Arc::clone(&self.store), key, staged, self.part_bytes)
    }

    fn staging_prefix(&self, home: &Home) -> String {
        format!("{}+{:016x}.", home.stem(), self.run)
    }

    pub async fn size(&self, key: &Key) -> io::Result<u64> {
        Ok(checksums::content_bytes(key.part, self.store.head(&key.path()).await?.size))
    }

    /// A file, or a range of it: how many bytes that is, and the bytes. It is not checked: see [`Self::verify`].
    pub async fn get(&self, key: &Key, range: Option<Range<u64>>) -> io::Result<(u64, Chunks)> {
        let options = GetOptions { range: range.map(GetRange::Bounded), ..GetOptions::default() };
        let found = self.store.get_opts(&key.path(), options).await?;
        let length = found.range.end.min(checksums::content_bytes(key.part, found.meta.size)) - found.range.start;
        Ok((length, chunks_of(found, length)?))
    }

    /// `sha256` is as for [`Self::verify`].
    pub async fn local(&self, key: &Key, sha256: &str) -> io::Result<LocalFile> {
        if let Some(folder) = &self.folder {
            self.verify(key, sha256).await?;
            return Ok(LocalFile::InPlace(folder.join(key.path().as_ref())));
        }
        let download = || async {
            tokio::fs::create_dir_all(&self.scratch).await?;
            // A long random name, since readers take one path for one content.
            let (file, path) = tempfile::Builder::new().rand_bytes(20).tempfile_in(&self.scratch)?.into_parts();
            self.copy_checked(key, sha256, tokio::fs::File::from_std(file)).await?;
            Ok(LocalFile::Copy(Arc::new(path)))
        };
        self.copies.slot(key).get_or_try_init(download).await.cloned()
    }

    /// The ids under which a namespace has files.
    pub async fn documents(&self, home: &Home) -> io::Result<Vec<Id>> {
        let listing = self.store.list_with_delimiter(Some(&key::of_namespace(&home.stem()))).await?;
        Ok(listing.common_prefixes.iter().filter_map(|folder| folder.filename()?.parse().ok()).collect())
    }

    /// How many more bytes fit, where that can be known.
    pub fn room(&self) -> Option<u64> {
        anteroom_store::free_bytes(self.folder.as_ref()?).ok()
    }
}

pub fn read_range(mut file: File, range: Range<u64>) -> io::Result<Chunks> {
    file.seek(SeekFrom::Start(range.start))?;
    Ok(ReaderStream::with_capacity(tokio::fs::File::from_std(file).take(range.end - range.start), CHUNK_BYTES).boxed())
}

/// The first `length` bytes of what was found.
fn chunks_of(GetResult { payload, range, .. }: GetResult, length: u64) -> io::Result<Chunks> {
    Ok(match payload {
        // The store's own stream would change threads for every 8 KiB.
        GetResultPayload::File(file, _) => read_range(file, range.start..range.start + length)?,
        GetResultPayload::Stream(chunks) => {
            let reader = StreamReader::new(chunks.map_err(io::Error::from));
            ReaderStream::with_capacity(reader.take(length), CHUNK_BYTES).boxed()
        }
    })
}

fn cluster_mark(mark: i64) -> Path {
    key::plain(&format!("cluster/{mark:016x}"))
}

#[cfg(test)]
mod tests;
