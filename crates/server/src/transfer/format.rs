//! The lines of an export, other than its records. `docs/export.md` describes them.
//!
//! A line's first key says what it is, so a record is parsed only once, by the core.

use std::borrow::Cow;

use anteroom_api::Name;
use anteroom_core::Moment;
use serde::{Deserialize, Serialize};

pub const FORMAT: u32 = 1;

/// The first line.
#[derive(Serialize, Deserialize)]
pub struct Opening {
    pub anteroom_export: u32,
    pub namespace: Name,
    #[serde(flatten)]
    pub moment: Moment,
}

/// Part of a document's file. The parts of one file follow each other in order.
#[derive(Serialize, Deserialize)]
pub struct FilePart<'a> {
    pub file: &'a str,
    pub size: u64,
    pub offset: u64,
    pub base64: &'a str,
}

/// Something that was lost before the export was made.
#[derive(Serialize, Deserialize)]
pub struct Damage<'a> {
    pub damage: Cow<'a, str>,
}

/// The last line.
#[derive(Serialize, Deserialize)]
pub struct Closing {
    /// Of all lines before it, each with a line feed.
    pub sha256: String,
}

pub fn write(line: &impl Serialize, lines: &mut Vec<u8>) {
    serde_json::to_writer(&mut *lines, line).expect("lines are plain data");
    lines.push(b'\n');
}
