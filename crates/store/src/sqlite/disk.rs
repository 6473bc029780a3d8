//! Free space, and the reserve that lets a full disk be cleaned: there even a delete needs room.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use rustix::fs::{FallocateFlags, fallocate, statvfs};

/// Covers a cleaning step beside the largest commit.
const RESERVE_BYTES: u64 = 32 << 20;

pub struct Disk {
    folder: PathBuf,
    reserve: PathBuf,
}

impl Disk {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), reserve: folder.join("reserve") }
    }

    /// The free bytes, after taking the reserve again if it is gone and there is room for it.
    pub fn available(&self) -> io::Result<u64> {
        let stats = statvfs(&self.folder)?;
        let available = stats.f_bavail.saturating_mul(stats.f_frsize);
        if available < 2 * RESERVE_BYTES || self.reserve.exists() {
            return Ok(available);
        }
        // A file system that cannot set space aside keeps an empty reserve, and is not asked again.
        let _ = fallocate(File::create(&self.reserve)?, FallocateFlags::empty(), 0, RESERVE_BYTES);
        Ok(available - RESERVE_BYTES)
    }

    pub fn give_up_reserve(&self) {
        // It may be gone already.
        let _ = fs::remove_file(&self.reserve);
    }
}
