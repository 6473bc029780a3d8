//! The data folder: its lock, the admin token, and the address by which local commands find the server.

use std::{
    fs::{self, File, OpenOptions, TryLockError},
    io::{self, Write},
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
};

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};

use crate::{StartError, disk};

const ADMIN_TOKEN: &str = "admin-token";
const ADDRESS: &str = "address";
const NODE: &str = "node";
pub const NAMESPACES: &str = "namespaces";
/// Where documents' files are, unless the server is told another place.
pub const FILES: &str = "files";
/// Where a compaction writes. Each start removes it, so it has a name that no user's own folder has.
pub const COMPACTING: &str = "compacting.tmp";
/// Marks a folder that is still being filled.
pub const UNFINISHED: &str = "unfinished";

/// A folder that this process alone uses for as long as the value lives.
pub struct DataFolder {
    path: PathBuf,
    _lock: File,
}

impl DataFolder {
    pub fn lock(path: &Path) -> Result<Self, StartError> {
        let failed = |cause| StartError::Folder { path: path.to_owned(), cause };
        check_whole(path)?;
        disk::make_private_folder(path).map_err(failed)?;
        let lock = File::create(path.join("lock")).map_err(failed)?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Err(StartError::Locked(path.to_owned())),
            Err(TryLockError::Error(cause)) => return Err(failed(cause)),
        }
        let folder = Self { path: path.to_owned(), _lock: lock };
        folder.forget_address();
        // A compaction that was killed has left it.
        let _ = fs::remove_dir_all(path.join(COMPACTING));
        Ok(folder)
    }

    pub fn namespaces(&self) -> PathBuf {
        self.path.join(NAMESPACES)
    }

    pub fn certificate(&self) -> PathBuf {
        self.path.join("certificate.der")
    }

    /// The token kept here, which is made on first use.
    pub fn admin_token(&self) -> Result<String, StartError> {
        let path = self.path.join(ADMIN_TOKEN);
        match fs::read_to_string(&path) {
            Ok(token) => Ok(token.trim().to_owned()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(make_admin_token(&self.path)?.0),
            Err(cause) => Err(StartError::Folder { path, cause }),
        }
    }

    pub fn record_address(&self, url: &str) -> Result<(), StartError> {
        write(&self.path, ADDRESS, url)
    }

    /// Which node of a cluster last ran here.
    pub fn node(&self) -> Option<String> {
        Some(fs::read_to_string(self.path.join(NODE)).ok()?.trim().to_owned())
    }

    pub fn record_node(&self, node: &str) -> Result<(), StartError> {
        write(&self.path, NODE, node)
    }

    /// Another program may get the port next, and must not be sent the admin token.
    fn forget_address(&self) {
        let _ = fs::remove_file(self.path.join(ADDRESS));
    }
}

impl Drop for DataFolder {
    fn drop(&mut self) {
        self.forget_address();
    }
}

pub fn check_whole(folder: &Path) -> Result<(), StartError> {
    if folder.join(UNFINISHED).exists() { Err(StartError::Unfinished(folder.to_owned())) } else { Ok(()) }
}

/// Returns a new token, and the file in which it is now kept.
pub fn make_admin_token(folder: &Path) -> Result<(String, PathBuf), StartError> {
    let token = format!("ant_admin_{}", URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>()));
    write(folder, ADMIN_TOKEN, &token)?;
    let file = folder.join(ADMIN_TOKEN);
    tracing::info!(file = %file.display(), "made the admin token");
    Ok((token, file))
}

/// Writes one line that only the owner can read. A reader sees all of it or nothing.
fn write(folder: &Path, name: &str, line: &str) -> Result<(), StartError> {
    let (path, draft) = (folder.join(name), folder.join(format!("{name}.new")));
    let write = || {
        let mut file = OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(&draft)?;
        writeln!(file, "{line}")?;
        file.sync_all()?;
        fs::rename(&draft, &path)?;
        disk::sync_folder(folder)
    };
    write().map_err(|cause| StartError::Folder { path, cause })
}
