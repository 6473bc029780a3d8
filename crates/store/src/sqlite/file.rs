//! One SQLite file: its tables, its settings, and what its errors mean.

use std::path::{Path, PathBuf};

use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::disk::Disk;
use crate::{FORMAT, StoreError};

const TABLES: &str = "
    CREATE TABLE head (name TEXT NOT NULL, epoch INTEGER NOT NULL, seq INTEGER NOT NULL, cut INTEGER NOT NULL) STRICT;
    CREATE TABLE commits (seq INTEGER PRIMARY KEY, checksum INTEGER NOT NULL, bytes BLOB NOT NULL) STRICT;
    CREATE TABLE packs (start INTEGER PRIMARY KEY, bytes BLOB NOT NULL) STRICT;
";

/// Larger pages take fewer system calls in large commits, and write more bytes in small ones.
const PAGE_BYTES: u32 = 8192;

/// How large the write-ahead log grows before it is copied into the file. Each copy costs two more syncs.
const CHECKPOINT_BYTES: u32 = 8 << 20;
pub const CHECKPOINT_PAGES: u32 = CHECKPOINT_BYTES / PAGE_BYTES;

pub fn create(path: &Path, namespace: &str) -> Result<(), StoreError> {
    let create = || {
        let mut connection = Connection::open(literal(path))?;
        connection.pragma_update(None, "page_size", PAGE_BYTES)?;
        let transaction = connection.transaction()?;
        transaction.execute_batch(TABLES)?;
        transaction.execute("INSERT INTO head VALUES (?, 0, 0, 0)", [namespace])?;
        transaction.pragma_update(None, "user_version", FORMAT)?;
        transaction.commit()
    };
    create().map_err(|error| failure(path, &error))
}

/// Opens a file that exists, if it has a format that we can read.
pub fn connect(path: &Path) -> Result<Connection, StoreError> {
    let failed = |error| failure(path, &error);
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(literal(path), flags).map_err(failed)?;
    match connection.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0)).map_err(failed)? {
        0 => return Err(damaged(path, "it is empty, or not a file of Anteroom's")),
        found if found > FORMAT => return Err(StoreError::NewerFormat { place: path.display().to_string(), found }),
        _ => {}
    }
    // With `synchronous = NORMAL` a power cut would take acknowledged commits with it.
    let settings = format!(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
         PRAGMA wal_autocheckpoint = 0; PRAGMA journal_size_limit = {};",
        2 * CHECKPOINT_BYTES
    );
    connection.execute_batch(&settings).map_err(failed)?;
    Ok(connection)
}

/// SQLite is built to take any name that begins with `file:` for a URI.
fn literal(path: &Path) -> PathBuf {
    Path::new(".").join(path)
}

/// The namespace that a file belongs to.
pub fn namespace(path: &Path) -> Result<String, StoreError> {
    connect(path)?.query_row("SELECT name FROM head", [], |row| row.get(0)).map_err(|error| failure(path, &error))
}

pub fn damaged(path: &Path, what: impl Into<String>) -> StoreError {
    StoreError::Damaged { place: path.display().to_string(), what: what.into() }
}

pub fn failure(path: &Path, error: &rusqlite::Error) -> StoreError {
    match error.sqlite_error_code() {
        Some(ErrorCode::DiskFull) => StoreError::Full,
        // Only a plain write says so. Growing the index or syncing on a full disk is just an I/O error.
        Some(ErrorCode::SystemIoFailure) if Disk::new(path).is_short() => StoreError::Full,
        // Our statements are sound, so SQLite's general error means a changed schema. An error that is not SQLite's own
        // means a missing row or a value of the wrong type.
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown) | None => {
            damaged(path, error.to_string())
        }
        Some(_) => StoreError::Failed { place: path.display().to_string(), cause: error.to_string() },
    }
}
