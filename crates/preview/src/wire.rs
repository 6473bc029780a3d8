//! What the server and a child say to each other: lines of JSON on a socket, and files in the child's folder.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Error, PageSize};

/// The first argument of a child process.
pub const CHILD_COMMAND: &str = "preview-child";

pub const INPUT: &str = "input";
pub const OUTPUT: &str = "output";
/// The PDF of the first page, which the server fetches while the child writes [`OUTPUT`].
pub const EARLY_OUTPUT: &str = "early";

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub enum Role {
    Convert,
    Read,
}

impl Role {
    /// Shown in process lists.
    pub fn name(self) -> &'static str {
        match self {
            Self::Convert => "convert",
            Self::Read => "read",
        }
    }
}

/// The first line that a child gets.
#[derive(Clone, Deserialize, Serialize)]
pub struct Setup {
    pub role: Role,
    pub sandbox: bool,
    pub memory: u64,
    pub office: Option<PathBuf>,
    /// Start LibreOffice before any file needs it.
    pub warm: bool,
}

#[derive(Deserialize, Serialize)]
pub enum Order {
    Convert {
        name: String,
        password: Option<String>,
    },
    /// Without `fresh` there is no input, and the question is about the same PDF as the last one.
    Read {
        fresh: bool,
        question: Question,
    },
    Probe {
        file: PathBuf,
    },
}

#[derive(Clone, Copy, Deserialize, Serialize)]
pub enum Question {
    Image { page: u32, width: u32 },
    PageText { page: u32 },
    Text,
}

#[derive(Deserialize, Serialize)]
pub enum Report {
    OfficeStarting,
    OfficeStarted,
    Early(Outline),
    Converted(Outline),
    Answered,
    Probed(Reach),
    /// `spoiled` is set when the child should not be trusted with another file.
    Failed {
        error: Error,
        spoiled: bool,
    },
}

#[derive(Deserialize, Serialize)]
pub struct Outline {
    pub format: String,
    pub pages: Vec<PageSize>,
}

/// What a converter managed to do when asked to try. In a sandbox, nothing.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct Reach {
    pub reads_file: bool,
    pub writes_file: bool,
    pub opens_socket: bool,
    pub signals_server: bool,
    pub starts_program: bool,
}
