//! What a file is, judged by its content. Left to itself, LibreOffice prints any bytes as pages of nonsense.

mod containers;
mod plain;

use std::{fs::File, io::Read, path::Path};

use image::ImageFormat;

use crate::{Error, ErrorKind};

/// From this size on, the first page is worth exporting ahead of the rest.
const LARGE: u64 = 256 << 10;

pub enum Content {
    Pdf,
    Picture(ImageFormat),
    Document(Document),
}

/// A file for LibreOffice.
pub struct Document {
    pub format: &'static str,
    /// Under which LibreOffice is to see it.
    pub extension: &'static str,
    /// What LibreOffice gets in place of the file.
    pub rewritten: Option<String>,
    pub is_large: bool,
    /// An encrypted Office Open XML package, whose kind shows only once it is open.
    pub is_locked: bool,
}

impl Document {
    fn new(format: &'static str) -> Self {
        Self { format, extension: format, rewritten: None, is_large: false, is_locked: false }
    }
}

pub fn identify(path: &Path, name: &str, memory: u64) -> Result<Content, Error> {
    let mut file = File::open(path)?;
    let size = file.metadata()?.len();
    let mut head = Vec::new();
    file.by_ref().take(1024).read_to_end(&mut head)?;

    let mut document = if head.is_empty() {
        return Err(ErrorKind::Corrupt.because("The file is empty."));
    } else if head.starts_with(b"PK\x03\x04") {
        containers::zip(file, size, memory)?
    } else if head.starts_with(b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1") {
        containers::compound(file, size)?
    } else if head.trim_ascii_start().starts_with(b"{\\rtf") {
        Document::new("rtf")
    } else if let Some(kind) = picture(&head) {
        return Ok(Content::Picture(kind));
    } else if is_pdf(&head) {
        return Ok(Content::Pdf);
    } else {
        plain::identify(path, &head, name)?
    };
    document.is_large |= size >= LARGE;
    Ok(Content::Document(document))
}

fn picture(head: &[u8]) -> Option<ImageFormat> {
    // Text may begin with "BM" too, but has no zero bytes.
    image::guess_format(head)
        .ok()
        .filter(|kind| kind.reading_enabled() && (*kind != ImageFormat::Bmp || head.contains(&0)))
}

/// Web applications often leave a few bytes before the header, and readers allow it.
fn is_pdf(head: &[u8]) -> bool {
    let mut lines = head.split(|byte| b"\r\n".contains(byte));
    lines.any(|line| line.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(line).trim_ascii_start().starts_with(b"%PDF-"))
}

fn unsupported(what: &str) -> Error {
    ErrorKind::Unsupported
        .because(format!("The file is {what}. Previews are made of office documents, PDFs, images and text."))
}
