//! Documents made on the spot, sound and bad.

mod ooxml;
mod open_document;
mod pdfs;
mod pictures;
mod resave;

use std::io::{Cursor, Write};

pub use ooxml::{Sheet, deck, docx, docx_linking, pptx, report, workbook, xlsx};
pub use open_document::{endless, insatiable, odp, ods, odt, odt_linking};
pub use pdfs::{chinese_pdf, encrypted_pdf, pdf};
pub use pictures::{giant_png, jpeg_turned, png, tiff};
use rand::{Rng, SeedableRng, rngs::StdRng};
pub use resave::{Resave, encrypted_docx, resave};
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

pub fn rtf(text: &str) -> Vec<u8> {
    let escaped: String = text.encode_utf16().map(|unit| format!("\\u{}?", unit as i16)).collect();
    format!("{{\\rtf1\\ansi {escaped}\\par}}").into_bytes()
}

/// Random bytes, the same each time.
pub fn noise(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    StdRng::seed_from_u64(1).fill_bytes(&mut bytes);
    bytes
}

/// A Word file of about 100 KiB that expands to 100 MiB.
pub fn zip_bomb() -> Vec<u8> {
    zip([("word/document.xml".to_owned(), vec![b' '; 100 << 20])])
}

pub fn zip(parts: impl IntoIterator<Item = (String, Vec<u8>)>) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in parts {
        let is_stored = name == "mimetype" || name.ends_with(".jpg");
        let method = if is_stored { CompressionMethod::Stored } else { CompressionMethod::Deflated };
        archive.start_file(name, SimpleFileOptions::default().compression_method(method)).unwrap();
        archive.write_all(&content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

/// The XML of each item, one after the other.
fn each<T>(items: impl IntoIterator<Item = T>, xml: impl FnMut(T) -> String) -> String {
    items.into_iter().map(xml).collect()
}
