//! The log's contract, on one SQLite file.

use std::{
    ops::Range,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use parking_lot::Mutex;
use rusqlite::{Connection, MAIN_DB, OptionalExtension, TransactionBehavior, blob::Blob, params};

use super::{
    caches::{Caches, Shared},
    disk::Disk,
    file, io_failure,
};
use crate::{Commit, Head, Log, Replay, StoreError, row};

pub struct SqliteLog {
    path: PathBuf,
    disk: Arc<Disk>,
    caches: Arc<Caches>,
    /// A connection of its own, so that a read never waits for a sync. Opened on first use.
    reader: Mutex<Option<Shared>>,
    writer: Shared,
    /// Every commit tries again, and one message is enough.
    is_checkpoint_failing: AtomicBool,
}

impl SqliteLog {
    pub fn open(path: PathBuf, disk: Arc<Disk>, caches: Arc<Caches>) -> Result<Self, StoreError> {
        let writer = Arc::new(file::connect(&path)?.into());
        Ok(Self { writer, reader: Mutex::new(None), is_checkpoint_failing: AtomicBool::new(false), path, disk, caches })
    }

    fn failure(&self, error: &rusqlite::Error) -> StoreError {
        let failure = file::failure(&self.path, error);
        if matches!(failure, StoreError::Full) {
            self.disk.give_up_reserve();
        }
        failure
    }

    /// Copies the write-ahead log into the file, if it has so many pages. What fails to be copied stays safe in the log.
    ///
    /// SQLite's automatic checkpoint would hide a failure. It would also stop at an older reader's snapshot and count
    /// that part as done without a sync, so that a sync which failed later would lose those pages for good.
    fn checkpoint(&self, writer: &Connection, from_pages: u32) {
        let run = |sql| writer.prepare_cached(sql)?.query_row([], |row| row.get::<_, i64>(1));
        let outcome = run("PRAGMA wal_checkpoint(NOOP)").and_then(|pages| {
            if pages < from_pages.into() {
                return Ok(());
            }
            // A read that begins after this sees the last commit, and holds nothing back.
            drop(self.reader.lock());
            run("PRAGMA wal_checkpoint(PASSIVE)").map(drop)
        });
        match outcome.map_err(|error| self.failure(&error)) {
            Ok(()) => self.is_checkpoint_failing.store(false, Relaxed),
            Err(_) if self.is_checkpoint_failing.swap(true, Relaxed) => {}
            Err(error) => tracing::error!(%error, "the write-ahead log of {} cannot be emptied", self.path.display()),
        }
    }

    /// Tries once more on a full disk: the reserve is free by then, and a log that has been copied starts over.
    fn write<T>(
        &self,
        connection: &mut Connection,
        write: impl Fn(&mut Connection) -> rusqlite::Result<T>,
    ) -> Result<T, StoreError> {
        match write(connection).map_err(|error| self.failure(&error)) {
            Err(StoreError::Full) => {
                self.checkpoint(connection, 1);
                write(connection).map_err(|error| self.failure(&error))
            }
            outcome => outcome,
        }
    }
}

impl Log for SqliteLog {
    fn load(&self, replay: &mut Replay<'_>) -> Result<Head, StoreError> {
        self.caches.using(&self.writer, |connection| {
            // After a failed sync, the system's cache may show a commit that the disk lacks. In the write-ahead log a power
            // cut would take it away, and every later one with it.
            self.checkpoint(connection, 1);
            self.write(connection, |connection| connection.execute("UPDATE head SET epoch = epoch + 1", []))?;
            self::replay(connection, &self.path, replay)
        })
    }

    fn append(&self, head: Head, commit: &Commit) -> Result<Head, StoreError> {
        self.caches.using(&self.writer, |writer| {
            if !self.write(writer, |connection| append(connection, head, commit))? {
                return Err(StoreError::Fenced);
            }
            self.checkpoint(writer, file::CHECKPOINT_PAGES);
            Ok(Head { seq: head.seq + 1, ..head })
        })
    }

    fn read(&self, parts: &[Range<u64>]) -> Result<Vec<Option<Vec<u8>>>, StoreError> {
        let read = |connection: &mut Connection| connection.transaction().and_then(|within| read(&within, parts));
        let mut reader = self.reader.lock();
        if reader.is_none() {
            *reader = file::connect(&self.path).ok().map(|connection| Arc::new(connection.into()));
        }
        let found = reader.as_ref().map(|reader| self.caches.using(reader, read));
        drop(reader);
        // Without a descriptor for it, waiting for the writer is better than losing a claim's answer.
        found.unwrap_or_else(|| self.caches.using(&self.writer, read)).map_err(|error| self.failure(&error))
    }

    fn room(&self) -> Result<u64, StoreError> {
        let pragma = |name| {
            self.caches
                .using(&self.writer, |connection| connection.pragma_query_value(None, name, |row| row.get::<_, i64>(0)))
        };
        // The file never shrinks, but its free pages are used again.
        let reusable = pragma("freelist_count").and_then(|pages| Ok(pages * pragma("page_size")?));
        let reusable = reusable.map_err(|error| self.failure(&error))? as u64;
        Ok(reusable + self.disk.available().map_err(|error| io_failure(&self.path, &error))?)
    }
}

pub fn replay(connection: &Connection, path: &Path, replay: &mut Replay<'_>) -> Result<Head, StoreError> {
    let failed = |error| file::failure(path, &error);
    let (epoch, last, cut): (i64, i64, i64) =
        connection.query_row("SELECT epoch, seq, cut FROM head", [], |row| row.try_into()).map_err(failed)?;

    let mut select = connection.prepare("SELECT seq, checksum, bytes FROM commits ORDER BY seq").map_err(failed)?;
    let mut rows = select.query([]).map_err(failed)?;
    let mut replayer = row::Replayer::after(cut as u64, replay);
    while let Some(row) = rows.next().map_err(failed)? {
        let (seq, checksum): (i64, i64) = (row.get(0).map_err(failed)?, row.get(1).map_err(failed)?);
        let bytes = row.get_ref(2).map_err(failed)?.as_bytes().unwrap_or_default();
        replayer.take(seq as u64, checksum, bytes).map_err(|what| file::damaged(path, what))?;
    }
    replayer.finish(last as u64).map_err(|what| file::damaged(path, what))?;
    Ok(Head { epoch: epoch as u64, seq: last as u64 })
}

/// Returns whether `head` was the log's own.
fn append(connection: &mut Connection, head: Head, commit: &Commit) -> rusqlite::Result<bool> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let run = |sql: &str, values: &[&dyn rusqlite::ToSql]| transaction.prepare_cached(sql)?.execute(values);
    let (seq, cut) = (head.seq + 1, commit.cut_through.map(|seq| seq as i64));
    let advance = "UPDATE head SET seq = seq + 1, cut = coalesce(?, cut) WHERE epoch = ? AND seq = ?";
    if run(advance, params![cut, head.epoch as i64, head.seq as i64])? != 1 {
        return Ok(false);
    }
    // Deletes come first, so that the inserts can use the pages they free.
    if let Some(cut) = cut {
        run("DELETE FROM commits WHERE seq <= ?", params![cut])?;
    }
    for range in &commit.drop_packs {
        run("DELETE FROM packs WHERE start >= ? AND start < ?", params![range.start as i64, range.end as i64])?;
    }
    let (checksum, bytes) = row::pack(seq, &commit.changes);
    run("INSERT INTO commits VALUES (?, ?, ?)", params![seq as i64, checksum, bytes])?;
    for (start, bytes) in &commit.packs {
        run("INSERT INTO packs VALUES (?, ?)", params![*start as i64, &bytes[..]])?;
    }
    transaction.commit().map(|()| true)
}

/// To be called inside a transaction.
pub fn read(transaction: &Connection, parts: &[Range<u64>]) -> rusqlite::Result<Vec<Option<Vec<u8>>>> {
    let mut find =
        transaction.prepare_cached("SELECT start FROM packs WHERE start <= ? ORDER BY start DESC LIMIT 1")?;
    // Neighbours mostly share a pack, so the last one stays open.
    let mut open: Option<(u64, Blob<'_>)> = None;
    let holds = |(start, pack): &(u64, Blob<'_>), part: &Range<u64>| {
        *start <= part.start && part.end <= start + pack.len() as u64
    };
    let mut found = Vec::with_capacity(parts.len());
    for part in parts {
        if !open.as_ref().is_some_and(|pack| holds(pack, part))
            && let Some(start) = find.query_row([part.start as i64], |row| row.get::<_, i64>(0)).optional()?
        {
            let pack = match open.take() {
                Some((_, mut pack)) => pack.reopen(start).map(|()| pack)?,
                None => transaction.blob_open(MAIN_DB, c"packs", c"bytes", start, true)?,
            };
            open = Some((start as u64, pack));
        }
        found.push(match open.as_ref().filter(|pack| holds(pack, part)) {
            Some((start, pack)) => {
                let mut bytes = vec![0; (part.end - part.start) as usize];
                pack.read_at_exact(&mut bytes, (part.start - start) as usize)?;
                Some(bytes)
            }
            None => None,
        });
    }
    Ok(found)
}
