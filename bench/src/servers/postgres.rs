use std::path::Path;

use anteroom_testkit::Postgres;
use anyhow::{Context, Result};
use procfs::process::{Process, Stat};
use tempfile::TempDir;

use super::anteroom::Anteroom;
use crate::options::Options;

pub const DESCRIPTION: &str = "Each round has a new PostgreSQL server with default settings, which sync every commit.";

/// A PostgreSQL server, and what its nodes must share.
pub struct Database {
    pub server: Postgres,
    admin_token: String,
    files: TempDir,
}

impl Database {
    pub fn start(options: &Options) -> Result<Self> {
        let files = options.scratch()?;
        // PostgreSQL does not run as root, and another user may not be let into root's folders.
        let is_root = rustix::process::geteuid().is_root();
        let parent = if is_root { Path::new("/var/tmp") } else { files.path().parent().context("no parent")? };
        Ok(Self { server: Postgres::start_in(parent), admin_token: super::anteroom::new_secret(), files })
    }

    /// The first node owns `default`.
    pub async fn node(&self, options: &Options) -> Result<Anteroom> {
        let (url, files) = (self.server.url(), self.files.path().to_string_lossy());
        let settings = [("ANTEROOM_DATABASE_URL", &*url), ("ANTEROOM_FILES", &files)];
        Anteroom::start_with(options, self.admin_token.clone(), &settings).await
    }

    fn processes(&self) -> Result<impl Iterator<Item = (Process, Stat)>> {
        let parent = self.server.pid().context("PostgreSQL is not running")? as i32;
        let all = procfs::process::all_processes()?.flatten();
        let all = all.filter_map(|process| process.stat().ok().map(|stat| (process, stat)));
        Ok(all.filter(move |(_, stat)| stat.pid == parent || stat.ppid == parent))
    }

    /// Seconds, over all its processes, ended ones included.
    pub fn cpu(&self) -> Result<f64> {
        let ticks = self.processes()?.map(|(_, stat)| stat.utime + stat.stime + (stat.cutime + stat.cstime) as u64);
        Ok(ticks.sum::<u64>() as f64 / procfs::ticks_per_second() as f64)
    }

    /// Bytes resident now, with what its processes share counted once.
    pub fn memory(&self) -> Result<f64> {
        let maps = self.processes()?.filter_map(|(process, _)| process.smaps_rollup().ok());
        let shares =
            maps.flat_map(|maps| maps.memory_map_rollup).filter_map(|map| map.extension.map.get("Pss").copied());
        Ok(shares.sum::<u64>() as f64)
    }

    pub fn wal_bytes(&self) -> Result<f64> {
        Ok(self.server.sql("SELECT pg_current_wal_lsn() - '0/0'").parse()?)
    }
}
