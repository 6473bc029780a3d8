//! A file in, a PDF and page images out. Knows nothing of queues.
//!
//! The server's process never parses a file. [`Previews`] hands it to a sandboxed child process of the same binary,
//! which must call [`run_child`] when its first argument is [`CHILD_COMMAND`].

mod child;
mod error;
mod fonts;
mod options;
mod page;
mod pool;
mod previews;
mod process;
#[cfg_attr(not(target_os = "linux"), path = "sandbox/absent.rs")]
mod sandbox;
mod wire;

pub use child::run_child;
pub use error::{Error, ErrorKind};
pub use fonts::{MissingFont, missing_fonts};
pub use options::Options;
pub use page::{MAX_PIXELS, MAX_SIDE, PageSize, PageText, TextRun};
pub use previews::{Converted, Previews, Request, Turn};
pub use wire::{CHILD_COMMAND, Reach};
