//! A folder that is filled wholly or not at all, and never over anything that was there.

use std::{
    fs::{self, File},
    io,
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
};

use anteroom_api::{Code, Problem};

use super::{Result, io_problem};
use crate::{data_folder::UNFINISHED, disk};

/// A folder that was absent or empty. Unless it is kept, it is that again when this is dropped.
pub struct NewFolder {
    pub(super) path: PathBuf,
    was_absent: bool,
    is_kept: bool,
}

/// What is in a folder. A file system that has just been made has a `lost+found`.
fn contents(path: &Path) -> io::Result<Vec<PathBuf>> {
    let all = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    Ok(all.into_iter().filter(|path| !path.ends_with("lost+found")).collect())
}

fn sync_folder(path: &Path) -> Result<()> {
    disk::sync_folder(path).map_err(|error| io_problem(path, &error))
}

impl NewFolder {
    /// Until the folder is kept it holds a marker, which shuts out a second claim and a server.
    pub fn claim(path: &Path) -> Result<Self> {
        let taken = || {
            let detail = format!("{} exists, and is never overwritten: name a new or empty folder", path.display());
            Problem::new(Code::WrongState, detail)
        };
        let was_absent = !path.exists();
        if !was_absent && (!path.is_dir() || !contents(path).map_err(|error| io_problem(path, &error))?.is_empty()) {
            return Err(taken());
        }
        disk::make_private_folder(path).map_err(|error| io_problem(path, &error))?;
        File::create_new(path.join(UNFINISHED)).map_err(|error| match error.kind() {
            io::ErrorKind::AlreadyExists => taken(),
            _ => io_problem(path, &error),
        })?;
        let folder = Self { path: path.to_owned(), was_absent, is_kept: false };
        sync_folder(path).map(|()| folder)
    }

    /// Makes a file that only the owner can read.
    pub fn create(&self, name: &str) -> Result<File> {
        let path = self.path.join(name);
        File::options().write(true).create_new(true).mode(0o600).open(&path).map_err(|error| io_problem(&path, &error))
    }

    pub(super) fn keep(mut self) -> Result<()> {
        sync_folder(&self.path)?;
        fs::remove_file(self.path.join(UNFINISHED)).map_err(|error| io_problem(&self.path, &error))?;
        sync_folder(&self.path)?;
        self.is_kept = true;
        // Any of its parents may be new too. One that we may not read is not, and cannot be synced.
        let path = fs::canonicalize(&self.path).unwrap_or_default();
        path.ancestors().skip(1).for_each(|parent| drop(sync_folder(parent)));
        Ok(())
    }
}

impl Drop for NewFolder {
    fn drop(&mut self) {
        if self.is_kept {
            return;
        }
        let mut contents = contents(&self.path).unwrap_or_default();
        // The marker goes last, and stays if anything else does.
        contents.sort_by_key(|path| path.ends_with(UNFINISHED));
        let remove = |path: &PathBuf| if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
        if contents.iter().try_for_each(remove).is_ok() && self.was_absent {
            let _ = fs::remove_dir(&self.path);
        }
    }
}
