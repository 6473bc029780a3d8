//! The data folder: its lock, the admin token, and the address by which local commands find the server.

use std::{
    fs::{self, DirBuilder, File, OpenOptions, TryLockError},
    io::{self, Write},
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::{Path, PathBuf},
};

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};

use crate::StartError;

const ADMIN_TOKEN: &str = "admin-token";
const ADDRESS: &str = "address";
const NODE: &str = "node";

/// A folder that this process alone uses for as long as the value lives.
pub struct DataFolder {
    path: PathBuf,
    _lock: File,
}

impl DataFolder {
    pub fn lock(path: &Path) -> Result<Self, StartError> {
        let failed = |cause| StartError::Folder { path: path.to_owned(), cause };
        DirBuilder::new().recursive(true).mode(0o700).create(path).map_err(failed)?;
        // A new folder must itself outlast a power cut.
        File::open(path.join("..")).iter().try_for_each(File::sync_all).map_err(failed)?;
        let lock = File::create(path.join("lock")).map_err(failed)?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Err(StartError::Locked(path.to_owned())),
            Err(TryLockError::Error(cause)) => return Err(failed(cause)),
        }
        let folder = Self { path: path.to_owned(), _lock: lock };
        folder.forget_address();
        Ok(folder)
    }

    pub fn namespaces(&self) -> PathBuf {
        self.path.join("namespaces")
    }

    pub fn certificate(&self) -> PathBuf {
        self.path.join("certificate.der")
    }

    /// The token kept here, which is made on first use.
    pub fn admin_token(&self) -> Result<String, StartError> {
        let path = self.path.join(ADMIN_TOKEN);
        match fs::read_to_string(&path) {
            Ok(token) => Ok(token.trim().to_owned()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                let token = format!("ant_admin_{}", URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>()));
                self.write(ADMIN_TOKEN, &token)?;
                tracing::info!(file = %path.display(), "made the admin token");
                Ok(token)
            }
            Err(cause) => Err(StartError::Folder { path, cause }),
        }
    }

    pub fn record_address(&self, url: &str) -> Result<(), StartError> {
        self.write(ADDRESS, url)
    }

    /// Which node of a cluster last ran here.
    pub fn node(&self) -> Option<String> {
        Some(fs::read_to_string(self.path.join(NODE)).ok()?.trim().to_owned())
    }

    pub fn record_node(&self, node: &str) -> Result<(), StartError> {
        self.write(NODE, node)
    }

    /// Another program may get the port next, and must not be sent the admin token.
    fn forget_address(&self) {
        let _ = fs::remove_file(self.path.join(ADDRESS));
    }

    /// Writes one line that only the owner can read. A reader sees all of it or nothing.
    fn write(&self, name: &str, line: &str) -> Result<(), StartError> {
        let (path, draft) = (self.path.join(name), self.path.join(format!("{name}.new")));
        let write = || {
            let mut file = OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(&draft)?;
            writeln!(file, "{line}")?;
            file.sync_all()?;
            fs::rename(&draft, &path)?;
            File::open(&self.path)?.sync_all()
        };
        write().map_err(|cause| StartError::Folder { path, cause })
    }
}

impl Drop for DataFolder {
    fn drop(&mut self) {
        self.forget_address();
    }
}
