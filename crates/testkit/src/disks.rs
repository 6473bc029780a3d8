//! File systems of a test's own, which it can fill or cut the power to. Mounting needs root.

use std::{
    fs::{self, File},
    io::{ErrorKind, Write},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    process::Command,
};

use rustix::fs::{major, minor};
use tempfile::TempDir;

use crate::{output_of, until};

/// Lazily, since the children of a killed server may not have left yet.
fn unmount(folder: &Path) -> bool {
    Command::new("umount").arg("--lazy").arg(folder).status().is_ok_and(|status| status.success())
}

/// A small disk, in memory.
pub struct Tmpfs(TempDir);

impl Tmpfs {
    #[track_caller]
    pub fn of_mib(size: usize) -> Self {
        assert!(rustix::process::geteuid().is_root(), "this test mounts file systems, which needs root");
        let folder = tempfile::Builder::new().prefix("anteroom-disk-").tempdir().unwrap();
        output_of(
            Command::new("mount").args(["-t", "tmpfs", "-o", &format!("size={size}m"), "tmpfs"]).arg(folder.path()),
        );
        Self(folder)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Takes every byte that is free now, as another program might.
    pub fn fill(&self) {
        let mut filler = File::options().create(true).append(true).open(self.path().join("filler")).unwrap();
        let zeros = vec![0; 1 << 20];
        let error = std::iter::repeat_with(|| filler.write_all(&zeros)).find_map(Result::err).unwrap();
        assert_eq!(error.kind(), ErrorKind::StorageFull);
    }

    /// Gives back what [`Self::fill`] took.
    pub fn make_room(&self) {
        fs::remove_file(self.path().join("filler")).unwrap();
    }
}

impl Drop for Tmpfs {
    fn drop(&mut self) {
        unmount(self.path());
    }
}

/// An ext4 file system on a loop device. Its image has only what the kernel has written out, as a real disk would.
pub struct Ext4 {
    home: Tmpfs,
}

impl Ext4 {
    #[track_caller]
    pub fn of_mib(size: usize) -> Self {
        let disk = Self { home: Tmpfs::of_mib(3 * size) };
        fs::create_dir(disk.path()).unwrap();
        File::create(disk.image()).unwrap().set_len((size as u64) << 20).unwrap();
        let options = ["-q", "-b", "4096", "-m", "0", "-J", "size=4", "-E", "lazy_itable_init=0"];
        output_of(Command::new("/usr/sbin/mkfs.ext4").args(options).arg(disk.image()));
        disk.mount();
        disk
    }

    pub fn path(&self) -> PathBuf {
        self.home.path().join("mounted")
    }

    fn image(&self) -> PathBuf {
        self.home.path().join("image")
    }

    /// Neither the journal's timer nor a rename may write out what nobody has synced.
    fn mount(&self) {
        output_of(
            Command::new("mount").args(["-o", "loop,commit=600,noauto_da_alloc"]).arg(self.image()).arg(self.path()),
        );
    }

    /// Goes on from what has reached the device. Whatever uses the disk must have been killed.
    pub fn cut_power(&self) {
        let (device, copy) = (self.path().metadata().unwrap().dev(), self.home.path().join("copy"));
        // The writes that have ended, and those under way.
        let writes = || {
            let counts =
                fs::read_to_string(format!("/sys/dev/block/{}:{}/stat", major(device), minor(device))).unwrap();
            [4, 8].map(|place| counts.split_whitespace().nth(place).unwrap().parse::<u64>().unwrap())
        };
        until("the copy shows one moment", || {
            let [ended, _] = writes();
            output_of(Command::new("cp").arg(self.image()).arg(&copy));
            writes() == [ended, 0]
        });
        assert!(unmount(&self.path()));
        fs::rename(copy, self.image()).unwrap();
        self.mount();
    }
}

impl Drop for Ext4 {
    fn drop(&mut self) {
        unmount(&self.path());
    }
}
