//! Free space, and the reserve that lets a full disk be cleaned: there even a delete needs room.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use rustix::fs::{FallocateFlags, fallocate, statvfs};

/// Covers a cleaning step beside the largest commit.
const RESERVE_BYTES: u64 = 32 << 20;
/// With less than this, the write-ahead log may be unable to reach its usual size.
const SHORT_BYTES: u64 = 16 << 20;

/// How much more a user other than root can write to the disk that `path` is on.
pub fn free_bytes(path: &Path) -> io::Result<u64> {
    let stats = statvfs(path)?;
    Ok(stats.f_bavail.saturating_mul(stats.f_frsize))
}

pub struct Disk {
    folder: PathBuf,
    reserve: PathBuf,
}

impl Disk {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), reserve: folder.join("reserve") }
    }

    /// The free bytes, after giving up the reserve or taking it again if it is time for that.
    pub fn available(&self) -> io::Result<u64> {
        let free = free_bytes(&self.folder)?;
        if free < SHORT_BYTES {
            self.give_up_reserve();
        } else if free >= 2 * RESERVE_BYTES && !self.reserve.metadata().is_ok_and(|file| file.len() == RESERVE_BYTES) {
            // Some file systems cannot set space aside, and then there is no reserve.
            let file = File::options().write(true).create(true).truncate(false).open(&self.reserve);
            if file.is_ok_and(|file| fallocate(file, FallocateFlags::empty(), 0, RESERVE_BYTES).is_ok()) {
                return Ok(free - RESERVE_BYTES);
            }
        }
        Ok(free)
    }

    pub fn is_short(&self) -> bool {
        free_bytes(&self.folder).is_ok_and(|free| free < SHORT_BYTES)
    }

    pub fn give_up_reserve(&self) {
        // It may be gone already.
        let _ = fs::remove_file(&self.reserve);
    }
}
