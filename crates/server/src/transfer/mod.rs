//! Moving a namespace: its export format, and everything that writes or reads one.
//!
//! A backup is an export of each namespace. Restoring imports them into a new folder, verifying exports to nowhere, and
//! compacting exports into an import. All of it blocks, and works on any [`Log`](anteroom_store::Log).

mod backup;
mod compact;
mod export;
mod format;
mod import;
mod live;
mod new_folder;
mod reader;
mod restore;
mod shelf;
mod stored;
mod verify;

use std::{io, path::Path};

use anteroom_api::{Code, Problem};
use anteroom_store::StoreError;
pub use backup::{Backup, Entry};
pub use compact::{Compacted, compact};
use export::Source;
pub(crate) use export::export;
pub(crate) use import::{Allowance, Import};
pub(crate) use live::Live;
pub use new_folder::NewFolder;
pub use reader::{Reader, Summary, read_all};
pub use restore::restore;
pub(crate) use shelf::Shelf;
pub use verify::{Finding, export_stored, verify};

use crate::StartError;

/// Failures are problems as the API has them, whether or not a server runs.
pub type Result<T, E = Problem> = std::result::Result<T, E>;

/// Hears how far the work on a namespace has come.
pub type Progress<'a> = dyn FnMut(&Summary) + 'a;

fn store_problem(error: StoreError) -> Problem {
    let code = match error {
        StoreError::Full => Code::DiskFull,
        StoreError::Damaged { .. } | StoreError::NewerFormat { .. } => Code::Damaged,
        _ => Code::Unavailable,
    };
    Problem::new(code, error.to_string())
}

fn folder_problem(error: StartError) -> Problem {
    match error {
        StartError::Folder { path, cause } => io_problem(&path, &cause),
        StartError::Locked(path) => {
            Problem::new(Code::WrongState, format!("{} is in use: stop its server first", path.display()))
        }
        _ => Problem::new(Code::WrongState, error.to_string()),
    }
}

fn io_problem(path: &Path, error: &io::Error) -> Problem {
    let code = match error.kind() {
        io::ErrorKind::NotFound => Code::NotFound,
        io::ErrorKind::StorageFull => Code::DiskFull,
        _ => Code::Unavailable,
    };
    Problem::new(code, format!("cannot use {}: {error}", path.display()))
}
