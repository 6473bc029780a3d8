//! A log that is only looked at.

use std::{ops::Range, path::PathBuf};

use parking_lot::Mutex;
use rusqlite::Connection;

use super::{file, log};
use crate::{Commit, Head, Log, Replay, StoreError};

/// A log as it stood when it was first read. Loading it raises no epoch, so its server may go on meanwhile.
pub struct Inspection {
    path: PathBuf,
    /// Inside one transaction for good.
    connection: Mutex<Connection>,
}

impl Inspection {
    pub(super) fn open(path: PathBuf) -> Result<Self, StoreError> {
        let connection = file::connect(&path)?;
        connection.execute_batch("PRAGMA query_only = ON; BEGIN").map_err(|error| file::failure(&path, &error))?;
        Ok(Self { path, connection: Mutex::new(connection) })
    }

    /// Has SQLite check its own structures, which also covers what no record leads to, such as the list of free pages.
    pub fn check_pages(&self) -> Result<(), StoreError> {
        let verdict = self.connection.lock().query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0));
        match verdict.map_err(|error| file::failure(&self.path, &error))? {
            verdict if verdict == "ok" => Ok(()),
            verdict => Err(file::damaged(&self.path, verdict.replace('\n', " "))),
        }
    }
}

impl Log for Inspection {
    fn load(&self, replay: &mut Replay<'_>) -> Result<Head, StoreError> {
        log::replay(&self.connection.lock(), &self.path, replay)
    }

    fn append(&self, _: Head, _: &Commit) -> Result<Head, StoreError> {
        Err(StoreError::Fenced)
    }

    fn read(&self, parts: &[Range<u64>]) -> Result<Vec<Option<Vec<u8>>>, StoreError> {
        log::read(&self.connection.lock(), parts).map_err(|error| file::failure(&self.path, &error))
    }

    fn room(&self) -> Result<u64, StoreError> {
        Ok(0)
    }
}
