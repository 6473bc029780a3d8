//! The machine under the server misbehaves: its disk, clock, descriptors or load.

mod as_root;
mod clock;
mod damaged_files;
mod damaged_rows;
mod damaged_store;
mod descriptors;
mod overload;
mod syncs;

use std::{fs, path::Path, thread, time::Duration};

use anteroom_testkit::{count, files, rusqlite::Connection, seed};
use rand::{RngExt, rngs::StdRng};

use crate::{
    crash::{Load, launch},
    documents::DocumentCalls,
    support::*,
};

/// Lets the load run for a moment.
fn dawdle(rng: &mut StdRng) {
    thread::sleep(Duration::from_micros(rng.random_range(20_000..250_000)));
}

/// Stops the server, and leaves all its commits in the database file and no write-ahead log.
fn stop_without_log(server: &mut Server) {
    server.terminate();
    let file = Connection::open(server.data().join("namespaces/default.db")).unwrap();
    file.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
}

/// Changes a file in place.
fn edit(file: &Path, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(file).unwrap();
    change(&mut bytes);
    fs::write(file, bytes).unwrap();
}
