//! Small steps on the local disk that several parts take.

use std::{
    fs::{DirBuilder, File},
    io::{self, ErrorKind},
    os::unix::fs::DirBuilderExt,
    path::Path,
};

/// Makes a folder that only its owner can enter, unless it exists.
pub fn make_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    // A new folder must itself outlast a power cut. A parent that we may not read cannot be synced.
    File::open(path.join("..")).iter().try_for_each(File::sync_all)
}

/// Makes a folder's entries durable.
pub fn sync_folder(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

pub fn missing_is_fine(outcome: io::Result<()>) -> io::Result<()> {
    outcome.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

/// Whether a write failed for lack of space.
pub fn is_full(error: &io::Error) -> bool {
    let first: &(dyn std::error::Error + 'static) = error;
    // The `source` of an I/O error skips the error that it wraps.
    let mut causes = std::iter::successors(Some(first), |&cause| match cause.downcast_ref::<io::Error>() {
        Some(error) => error.get_ref().map(|inner| inner as _),
        None => cause.source(),
    });
    let is_full = |error: &io::Error| matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded);
    causes.any(|cause| cause.downcast_ref().is_some_and(is_full))
}
