//! Why a file has no preview.

use std::io;

use serde::{Deserialize, Serialize};

/// Why a conversion, or the reading of a page, failed.
#[derive(Clone, Debug, Deserialize, Serialize, thiserror::Error)]
#[error("{detail}")]
pub struct Error {
    pub kind: ErrorKind,
    /// A plain sentence for the person who brought the file.
    pub detail: String,
}

/// The sorts of failure, which decide a document's error code and whether it is tried again.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub enum ErrorKind {
    Unsupported,
    /// None was given, or a wrong one.
    Password,
    Corrupt,
    /// Worth another attempt.
    Timeout,
    TooLarge,
    /// LibreOffice or the sandbox is missing. The detail says how to mend that.
    NoConverter,
    /// The child died, or a scratch file could not be written. Worth another attempt.
    Crashed,
    NoSuchPage,
}

impl ErrorKind {
    pub(crate) fn because(self, detail: impl Into<String>) -> Error {
        Error { kind: self, detail: detail.into() }
    }
}

impl Error {
    pub(crate) fn password(given: Option<&str>) -> Self {
        ErrorKind::Password.because(match given {
            Some(_) => "The password is wrong.",
            None => "The file is protected by a password.",
        })
    }

    pub(crate) fn damaged(what: &str) -> Self {
        ErrorKind::Corrupt.because(format!("The {what} is damaged or incomplete."))
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        ErrorKind::Crashed.because(format!("The converter could not do its work: {error}."))
    }
}
