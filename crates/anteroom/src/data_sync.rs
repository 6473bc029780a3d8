//! Has SQLite sync a file's data and size without its timestamps, which spares the file system a journal commit.
//!
//! SQLite's own build does so wherever `fdatasync` exists. The bundled one calls `fsync`, unless it is compiled with a
//! variable that no manifest can set and `cargo install` would not see. So `build.rs` has the linker send this binary's
//! calls of `fsync` here.

#![allow(unsafe_code)]

use std::{ffi::c_int, os::fd::BorrowedFd};

use rustix::fs::{FileType, fstat};

unsafe extern "C" {
    safe fn __real_fsync(descriptor: c_int) -> c_int;
    safe fn fdatasync(descriptor: c_int) -> c_int;
}

#[unsafe(no_mangle)]
extern "C" fn __wrap_fsync(descriptor: c_int) -> c_int {
    // SAFETY: the caller keeps the descriptor open while it is synced, and -1 is never borrowed.
    let status = (descriptor >= 0).then(|| fstat(unsafe { BorrowedFd::borrow_raw(descriptor) }));
    match status {
        Some(Ok(status)) if FileType::from_raw_mode(status.st_mode).is_file() => fdatasync(descriptor),
        // A folder's entries are not its "data" on every file system.
        _ => __real_fsync(descriptor),
    }
}
