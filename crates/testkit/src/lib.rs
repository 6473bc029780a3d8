//! Runs the real `anteroom` binary for tests, and talks to it over blocking HTTP.
//!
//! Begin with [`Server::start`] or [`Launch`], and send requests through [`Server::admin`].

mod browser;
mod calls;
mod client;
mod disks;
pub mod files;
mod fuzzing;
mod nginx;
mod port;
mod postgres;
mod processes;
mod programs;
mod proxy;
mod receiver;
pub mod routes;
mod s3;
mod script;
mod server;
mod service;

use std::{
    fs,
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering},
    time::{Duration, Instant},
};

pub use browser::BrowserScript;
pub use calls::{Calls, Pending, id};
pub use client::{Client, Reply};
pub use disks::{Ext4, Tmpfs};
pub use fuzzing::fuzz;
pub use nginx::Nginx;
pub use port::Port;
pub use postgres::{Database, PgBouncer, Postgres};
pub use processes::{PreviewProcess, preview_processes};
pub use programs::{output_of, python_tool};
pub use proxy::Proxy;
pub use receiver::{Received, Receiver, respond};
pub use rusqlite;
pub use s3::S3;
pub use script::Script;
use serde_json::Value;
pub use server::{Launch, Refusal, Server};

/// How long anything may take before a test gives up on it. Generous, since it only bounds failures.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// `full` when `ANTEROOM_TEST_LONG=1`, otherwise `small`.
pub fn count(small: usize, full: usize) -> usize {
    if std::env::var_os("ANTEROOM_TEST_LONG").is_some_and(|long| long == "1") { full } else { small }
}

/// `ANTEROOM_TEST_SEED`, or 1.
pub fn seed() -> u64 {
    std::env::var("ANTEROOM_TEST_SEED").map_or(1, |seed| seed.parse().unwrap())
}

/// Asks `probe` again and again until it has a value, and panics if it has none within [`PATIENCE`].
#[track_caller]
pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(value) = probe() {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Waits until `holds` is true.
#[track_caller]
pub fn until(what: &str, mut holds: impl FnMut() -> bool) {
    eventually(what, || holds().then_some(()));
}

/// Sets its flag however the test ends, so that the threads that make load end too.
pub struct Finally<'a>(pub &'a AtomicBool);

impl Drop for Finally<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::SeqCst);
    }
}

/// Every file in and below a folder, in order. A server may be changing it meanwhile.
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    // The type comes with the listing, so a folder that has just gone is not taken for a file.
    let is_folder = |entry: &fs::DirEntry| entry.file_type().is_ok_and(|kind| kind.is_dir());
    let mut files: Vec<_> = entries
        .flat_map(|entry| if is_folder(&entry) { files_under(&entry.path()) } else { vec![entry.path()] })
        .collect();
    files.sort();
    files
}

/// The content of a JSON string.
#[track_caller]
pub fn text(value: &Value) -> &str {
    let Some(text) = value.as_str() else { panic!("{value} is not a string") };
    text
}

/// The items of a JSON array.
#[track_caller]
pub fn items(value: &Value) -> &[Value] {
    let Some(items) = value.as_array() else { panic!("{value} is not an array") };
    items
}
