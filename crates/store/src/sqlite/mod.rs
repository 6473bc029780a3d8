//! The default store: a folder with one SQLite file per namespace.

mod caches;
mod disk;
mod file;
mod inspection;
mod log;
mod wal;

use std::{
    collections::HashSet,
    fs::{self, DirBuilder, File},
    io,
    os::unix::fs::{DirBuilderExt, MetadataExt, fchown},
    path::{Path, PathBuf},
    sync::Arc,
};

pub use disk::free_bytes;
pub use inspection::Inspection;
use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use self::{disk::Disk, log::SqliteLog};
use crate::{Log, Store, StoreError};

/// A folder of SQLite files. The caller makes sure that one process alone uses it.
pub struct SqliteStore {
    folder: PathBuf,
    disk: Arc<Disk>,
    /// The files that this store may have open, and whose write-ahead logs must therefore be left to SQLite.
    checked: Mutex<HashSet<PathBuf>>,
    caches: Arc<caches::Caches>,
}

impl SqliteStore {
    /// Opens the folder, and first makes it if there is none, for its owner alone: its parent may be open to all.
    pub fn open(folder: &Path) -> Result<Self, StoreError> {
        let made = DirBuilder::new().recursive(true).mode(0o700).create(folder);
        made.and_then(|()| sync_parent(folder)).map_err(|error| io_failure(folder, &error))?;
        Ok(Self {
            folder: folder.to_owned(),
            disk: Arc::new(Disk::new(folder)),
            caches: Arc::default(),
            checked: Mutex::default(),
        })
    }

    /// Gives up the reserve in `folder` if its disk is full. A server's start needs room before it opens any log.
    pub fn make_room(folder: &Path) {
        let disk = Disk::new(folder);
        if disk.is_short() {
            disk.give_up_reserve();
        }
    }

    /// Opens a log to read it alone, even beside its server.
    pub fn inspect(&self, namespace: &str) -> Result<Inspection, StoreError> {
        self.check_wal(&self.path(namespace))?;
        Inspection::open(self.path(namespace))
    }

    /// The bytes of a namespace's files.
    pub fn size(&self, namespace: &str) -> u64 {
        with_side_files(&self.path(namespace)).filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum()
    }

    /// Puts the log that `drafts` has in the place of this store's own, in one step. Neither may be open.
    pub fn replace(&self, namespace: &str, drafts: &Self) -> Result<(), StoreError> {
        let (path, draft) = (self.path(namespace), drafts.path(namespace));
        // The last connection to close moves the write-ahead log into its file. One that stayed would be applied to the
        // wrong file, or lost.
        for file in [&path, &draft] {
            if with_side_files(file).skip(1).any(|side| side.exists()) {
                return Err(io_failure(file, &io::Error::other("another program has it open")));
            }
        }
        let swap = || {
            let (old, new) = (path.metadata()?, File::open(&draft)?);
            // Root may be doing this for the server's user.
            fchown(&new, Some(old.uid()), Some(old.gid()))?;
            new.set_permissions(old.permissions())?;
            new.sync_all()?;
            sync_parent(&path)?;
            fs::rename(&draft, &path)?;
            sync_parent(&path)
        };
        swap().map_err(|error| io_failure(&path, &error))
    }

    fn check_wal(&self, path: &Path) -> Result<(), StoreError> {
        if !self.checked.lock().contains(path) {
            wal::check(path)?;
            self.checked.lock().insert(path.to_owned());
        }
        Ok(())
    }

    fn path(&self, namespace: &str) -> PathBuf {
        self.folder.join(format!("{}.db", file_stem(namespace)))
    }
}

/// A namespace's name if that is safe on every file system. Any other is hashed, and read back from its file.
pub fn file_stem(namespace: &str) -> String {
    if namespace.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_')) {
        return namespace.to_owned();
    }
    format!("~{}", hex::encode(&Sha256::digest(namespace)[..16]))
}

impl Store for SqliteStore {
    fn namespaces(&self) -> Result<Vec<String>, StoreError> {
        let mut names = Vec::new();
        for entry in fs::read_dir(&self.folder).map_err(|error| io_failure(&self.folder, &error))? {
            let path = entry.map_err(|error| io_failure(&self.folder, &error))?.path();
            match path.file_name().and_then(|name| name.to_str()?.strip_suffix(".db")) {
                Some(hashed) if hashed.starts_with('~') => {
                    self.check_wal(&path)?;
                    let name = Some(file::namespace(&path)?).filter(|name| self.path(name) == path);
                    names.push(name.ok_or_else(|| file::damaged(&path, "it names another namespace"))?);
                }
                Some(name) if self.path(name) == path => names.push(name.to_owned()),
                _ => {}
            }
        }
        names.sort();
        Ok(names)
    }

    fn open(&self, namespace: &str) -> Result<Arc<dyn Log>, StoreError> {
        let path = self.path(namespace);
        if !path.try_exists().map_err(|error| io_failure(&path, &error))? {
            // Made under another name, so that a file under the real one without its tables can only be damage.
            let draft = path.with_extension("new");
            remove(&draft).and_then(|()| remove(&path)).map_err(|error| io_failure(&path, &error))?;
            file::create(&draft, namespace)?;
            fs::rename(&draft, &path).and_then(|()| sync_parent(&path)).map_err(|error| io_failure(&path, &error))?;
        }
        self.check_wal(&path)?;
        Ok(Arc::new(SqliteLog::open(path, Arc::clone(&self.disk), Arc::clone(&self.caches))?))
    }

    fn delete(&self, namespace: &str) -> Result<(), StoreError> {
        let path = self.path(namespace);
        remove(&path).and_then(|()| sync_parent(&path)).map_err(|error| io_failure(&path, &error))?;
        self.checked.lock().remove(&path);
        Ok(())
    }
}

fn with_side_files(path: &Path) -> impl Iterator<Item = PathBuf> {
    ["", "-wal", "-shm", "-journal"].into_iter().map(|suffix| side_file(path, suffix))
}

fn side_file(path: &Path, suffix: &str) -> PathBuf {
    let mut file = path.as_os_str().to_owned();
    file.push(suffix);
    file.into()
}

/// Removes a database with its side files: SQLite would apply a leftover one to the next database of that name.
fn remove(path: &Path) -> io::Result<()> {
    for file in with_side_files(path) {
        match fs::remove_file(file) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
    Ok(())
}

fn sync_parent(path: &Path) -> io::Result<()> {
    File::open(std::path::absolute(path)?.parent().unwrap_or(path))?.sync_all()
}

fn io_failure(path: &Path, error: &io::Error) -> StoreError {
    match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => StoreError::Full,
        _ => StoreError::Failed { place: path.display().to_string(), cause: error.to_string() },
    }
}
