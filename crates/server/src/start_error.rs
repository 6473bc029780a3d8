//! Why a server does not start.

use std::{io, path::PathBuf};

use anteroom_store::StoreError;

pub const MIN_ADMIN_TOKEN: usize = 16;

/// Why a server cannot start, or its data folder cannot be used. The message is for its operator.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("{} is locked: another server is already using this data folder", .0.display())]
    Locked(PathBuf),
    #[error("cannot use {}: {cause}", path.display())]
    Folder { path: PathBuf, cause: io::Error },
    #[error("{} is left from a restore or backup that did not finish: remove it, and start that again", .0.display())]
    Unfinished(PathBuf),
    #[error("cannot listen on {address}: {cause}")]
    Listen { address: String, cause: io::Error },
    #[error("the admin token must have at least {MIN_ADMIN_TOKEN} characters, all of them visible ASCII")]
    WeakAdminToken,
    #[error("{0}")]
    Tls(String),
    #[error("{0}")]
    Cluster(&'static str),
    #[error("cannot use the place for files: {}", crate::files::describe(.0))]
    Files(io::Error),
    #[error(transparent)]
    Store(#[from] StoreError),
}
