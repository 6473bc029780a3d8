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
mod s3;
mod writer;

use std::{
    collections::{HashMap, VecDeque},
    fs::{DirBuilder, File},
    io::{self, ErrorKind, Seek, SeekFrom},
    ops::Range,
    os::unix::fs::DirBuilderExt,
    path::{Path as LocalPath, PathBuf},
    sync::Arc,
};

use anteroom_api::{Id, Name};
use anteroom_store::file_stem;
use bytes::Bytes;
pub use checksums::is_damage;
use futures_util::{StreamExt, TryStreamExt, stream::BoxStream};
pub use key::{Home, Key, Part};
use object_store::{
    GetOptions, GetRange, GetResult, GetResultPayload, ObjectStore, ObjectStoreExt, local::LocalFileSystem, path::Path,
};
use parking_lot::Mutex;
pub use s3::describe;
use tempfile::TempPath;
use tokio::{io::AsyncReadExt, sync::watch};
use tokio_util::io::{ReaderStream, StreamReader};
pub use writer::Writer;

use crate::engine::blocking;

/// How much of a file in a folder is read or written at a time.
const CHUNK_BYTES: usize = 128 << 10;
/// How many files from a store that is no folder are kept at hand.
const COPIES: usize = 16;
const DELETED: &str = "deleted";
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
    /// The newest last.
    copies: Mutex<VecDeque<(Key, LocalFile)>>,
    sound: checksums::Sound,
    /// A namespace's pins are the receivers of its channel.
    pins: Mutex<HashMap<Name, watch::Sender<()>>>,
}

/// Keeps all files of a namespace from being removed for as long as it lives.
pub struct Pin {
    _held: watch::Receiver<()>,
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
            DirBuilder::new().recursive(true).mode(0o700).create(place)?;
            let folder = std::fs::canonicalize(place)?;
            // A new folder must itself outlast a power cut.
            File::open(folder.join("..")).iter().try_for_each(File::sync_all)?;
            (Arc::new(LocalFileSystem::new_with_prefix(&folder)?.with_fsync(true)) as _, Some(folder), CHUNK_BYTES)
        };
        missing_is_fine(std::fs::remove_dir_all(&scratch))?;
        Ok(Self {
            store,
            folder,
            part_bytes,
            run: rand::random(),
            scratch,
            copies: Mutex::default(),
            sound: checksums::Sound::default(),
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
                File::open(folder)?.sync_all()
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
        let staged = self.folder.as_ref().map(|_| key::plain(&format!("{STAGING}/{}", name())));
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
        if let Some((_, copy)) = self.copies.lock().iter().find(|(own, _)| own == key) {
            return Ok(copy.clone());
        }
        self.verify(key, sha256).await?;
        let (_, chunks) = self.get(key, None).await?;
        tokio::fs::create_dir_all(&self.scratch).await?;
        // A long random name, since readers take one path for one content.
        let (file, path) = tempfile::Builder::new().rand_bytes(20).tempfile_in(&self.scratch)?.into_parts();
        tokio::io::copy_buf(&mut StreamReader::new(chunks), &mut tokio::fs::File::from_std(file)).await?;
        let (copy, mut copies) = (LocalFile::Copy(Arc::new(path)), self.copies.lock());
        copies.push_back((key.clone(), copy.clone()));
        if copies.len() > COPIES {
            copies.pop_front();
        }
        Ok(copy)
    }

    /// The ids under which a namespace has files.
    pub async fn documents(&self, home: &Home) -> io::Result<Vec<Id>> {
        let listing = self.store.list_with_delimiter(Some(&key::of_namespace(&home.stem()))).await?;
        Ok(listing.common_prefixes.iter().filter_map(|folder| folder.filename()?.parse().ok()).collect())
    }

    /// How many more bytes fit, where that can be known.
    pub fn room(&self) -> Option<u64> {
        room_in(self.folder.as_ref()?)
    }

    /// A backup takes this before its snapshot of the records, and then finds every file that the snapshot names.
    pub fn pin(&self, namespace: &Name) -> Pin {
        let mut pins = self.pins.lock();
        pins.retain(|_, pins| !pins.is_closed());
        Pin { _held: pins.entry(namespace.clone()).or_insert_with(|| watch::Sender::new(())).subscribe() }
    }

    async fn unpinned(&self, namespace: &Name) {
        let pins = self.pins.lock().get(namespace).cloned();
        if let Some(pins) = pins {
            pins.closed().await;
        }
    }

    /// Removes every file of a document, for good.
    pub async fn remove_document(&self, home: &Home, id: Id) -> io::Result<()> {
        self.unpinned(&home.namespace).await;
        self.copies.lock().retain(|(key, _)| (&key.home, key.id) != (home, id));
        self.remove_under(key::of_document(&home.stem(), id)).await
    }

    /// Comes before a namespace is deleted, so that the next start removes its files if this one does not get to.
    pub async fn condemn(&self, namespace: &Name) -> io::Result<()> {
        let marked = self.store.put(&marker(&file_stem(namespace)), Bytes::new().into()).await.map_err(io::Error::from);
        // Deleting is how room is made, so a full disk must not prevent it.
        marked.map(drop).or_else(|error| if is_full(&error) { Ok(()) } else { Err(error) })
    }

    /// Removes every file of a namespace that was condemned, and has been deleted since.
    pub async fn remove_namespace(&self, namespace: &Name) -> io::Result<()> {
        self.unpinned(namespace).await;
        self.copies.lock().retain(|(key, _)| key.home.namespace != *namespace);
        self.remove_condemned(&file_stem(namespace)).await
    }

    /// Removes every file of a generation that has been given up. Any node may, at any time.
    pub async fn remove_generation(&self, home: &Home) -> io::Result<()> {
        self.copies.lock().retain(|(key, _)| key.home != *home);
        self.remove_all(&home.stem()).await
    }

    /// Finishes the deletions that were cut short. `existing` is all namespaces that there are.
    pub async fn finish_deletions(&self, existing: &[String]) -> io::Result<()> {
        for marked in self.store.list_with_delimiter(Some(&Path::from(DELETED))).await?.objects {
            let Some(stem) = marked.location.filename().and_then(|name| name.strip_prefix(key::NAMESPACE)) else {
                continue;
            };
            if existing.iter().any(|name| file_stem(name) == stem) {
                self.store.delete(&marked.location).await?;
            } else {
                self.remove_condemned(stem).await?;
            }
        }
        Ok(())
    }

    async fn remove_condemned(&self, stem: &str) -> io::Result<()> {
        self.remove_all(stem).await?;
        missing_is_fine(self.store.delete(&marker(stem)).await.map_err(io::Error::from))
    }

    async fn remove_all(&self, stem: &str) -> io::Result<()> {
        self.remove_under(key::of_namespace(stem)).await?;
        self.remove_staged(format!("{stem}+"), None).await
    }

    /// Removes what other processes were writing for a namespace when they were killed.
    pub async fn remove_unfinished(&self, home: &Home) -> io::Result<()> {
        self.remove_staged(format!("{}+", home.stem()), Some(self.staging_prefix(home))).await
    }

    async fn remove_staged(&self, prefix: String, spared: Option<String>) -> io::Result<()> {
        let Some(staging) = self.folder.as_ref().map(|folder| folder.join(STAGING)) else { return Ok(()) };
        let remove = move || {
            for entry in std::fs::read_dir(staging)? {
                let entry = entry?;
                let begins = |prefix: &String| entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes());
                if begins(&prefix) && !spared.as_ref().is_some_and(begins) {
                    missing_is_fine(std::fs::remove_file(entry.path()))?;
                }
            }
            Ok(())
        };
        missing_is_fine(blocking(remove).await)
    }

    async fn remove_under(&self, prefix: Path) -> io::Result<()> {
        let Some(folder) = &self.folder else {
            let paths = self.store.list(Some(&prefix)).map_ok(|file| file.location).boxed();
            return Ok(self.store.delete_stream(paths).try_for_each(|_| async { Ok(()) }).await?);
        };
        // The store would leave the folders, and would not sync: a power cut could bring the files back.
        let path = folder.join(prefix.as_ref());
        let remove = move || {
            missing_is_fine(std::fs::remove_dir_all(&path))?;
            File::open(path.parent().unwrap_or(&path))?.sync_all()
        };
        missing_is_fine(blocking(remove).await)
    }
}

pub fn read_range(mut file: File, range: Range<u64>) -> io::Result<Chunks> {
    file.seek(SeekFrom::Start(range.start))?;
    Ok(ReaderStream::with_capacity(tokio::fs::File::from_std(file).take(range.end - range.start), CHUNK_BYTES).boxed())
}

pub fn room_in(folder: &LocalPath) -> Option<u64> {
    let disk = rustix::fs::statvfs(folder).ok()?;
    Some(disk.f_bavail.saturating_mul(disk.f_frsize))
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

fn marker(stem: &str) -> Path {
    key::plain(&format!("{DELETED}/{}{stem}", key::NAMESPACE))
}

pub fn missing_is_fine(outcome: io::Result<()>) -> io::Result<()> {
    outcome.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

/// Whether a write failed for lack of space.
pub fn is_full(error: &io::Error) -> bool {
    let first: &(dyn std::error::Error + 'static) = error;
    // The `source` of an I/O error skips the error that it wraps.
    let mut causes = std::iter::successors(Some(first), |&cause| match cause.downcast_ref::<io::Error>() {
        Some(error) => error.get_ref().map(|inner| inner as _),
        None => cause.source(),
    });
    let is_full = |error: &io::Error| matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded);
    causes.any(|cause| cause.downcast_ref().is_some_and(is_full))
}

#[cfg(test)]
mod tests;
