//! The two containers of office files: ZIP archives and Microsoft's compound files. WPS Office writes both.

use std::{
    fs::File,
    io::{self, BufReader, Read},
};

use flate2::read::DeflateDecoder;
use zip::{CompressionMethod, ZipArchive};

use super::{Document, unsupported};
use crate::{Error, ErrorKind};

/// Any archive may expand to this.
const HARMLESS: u64 = 64 << 20;
/// Beyond that, to so many times its size. A monotonous spreadsheet reaches about 50.
const EXPANSION: u64 = 200;
/// Markup and slides take their time, however well they compress.
const MUCH_MARKUP: u64 = 1 << 20;
const MANY_SLIDES: usize = 12;

pub fn zip(file: File, size: u64, memory: u64) -> Result<Document, Error> {
    let mut archive = ZipArchive::new(BufReader::new(file)).map_err(|_| Error::damaged("file"))?;
    let most = size.saturating_mul(EXPANSION).max(HARMLESS).min(memory);
    let (mut expanded, mut slides, mut format) = (0, 0, None);
    for index in 0..archive.len() {
        // LibreOffice has the last word on a part that cannot be read.
        let Ok(part) = archive.by_index_raw(index) else { continue };
        let name = String::from_utf8_lossy(part.name_raw()).to_lowercase().replace('\\', "/");
        let declared = part.size();
        // The archive's own reader stops at the declared size, which may be a lie that LibreOffice does not heed.
        let mut part: Box<dyn Read> = match part.compression() {
            CompressionMethod::Deflated => Box::new(DeflateDecoder::new(part)),
            _ => Box::new(part),
        };
        if name == "mimetype" {
            let mut kind = String::new();
            let _ = part.by_ref().take(100).read_to_string(&mut kind);
            format = open_document(&kind).or(format);
        }
        format = format.or(office_open_xml(&name));
        slides += usize::from(name.starts_with("ppt/slides/slide"));

        let room = most - expanded;
        let mut counted = part.take(room + 1);
        if declared <= room {
            let _ = io::copy(&mut counted, &mut io::sink());
        }
        if declared > room || counted.limit() == 0 {
            return Err(ErrorKind::TooLarge.because(format!("The file expands to more than {} MiB.", most >> 20)));
        }
        expanded += room + 1 - counted.limit();
    }
    let format = format.ok_or_else(|| unsupported("a ZIP archive, and not an office document"))?;
    Ok(Document { is_large: expanded >= MUCH_MARKUP || slides >= MANY_SLIDES, ..Document::new(format) })
}

fn office_open_xml(part: &str) -> Option<&'static str> {
    match part {
        "xl/workbook.xml" => Some("xlsx"),
        "xl/workbook.bin" => Some("xlsb"),
        "ppt/presentation.xml" => Some("pptx"),
        // Word on the web numbers it.
        _ => part.starts_with("word/document").then_some("docx"),
    }
}

fn open_document(media_type: &str) -> Option<&'static str> {
    let kind = media_type.strip_prefix("application/vnd.oasis.opendocument.")?;
    let kinds = [("text", "odt"), ("spreadsheet", "ods"), ("presentation", "odp"), ("graphics", "odg")];
    kinds.into_iter().find(|(start, _)| kind.starts_with(start)).map(|(_, format)| format)
}

pub fn compound(file: File, size: u64) -> Result<Document, Error> {
    let file = cfb::CompoundFile::open(BufReader::new(file)).map_err(|_| Error::damaged("file"))?;
    if file.walk().any(|entry| entry.is_stream() && entry.len() > size) {
        return Err(Error::damaged("file"));
    }
    if file.is_stream("EncryptedPackage") {
        return Ok(Document { is_locked: true, ..Document::new("docx") });
    }
    let streams = [
        ("WordDocument", "doc"),
        ("Workbook", "xls"),
        ("Book", "xls"),
        ("PowerPoint Document", "ppt"),
        // Microsoft Works, which shares its extension with WPS Office.
        ("CONTENTS", "wps"),
        ("MN0", "wps"),
    ];
    let found = streams.into_iter().find(|(stream, _)| file.is_stream(stream));
    found.map(|(_, format)| Document::new(format)).ok_or_else(|| unsupported("of a Microsoft format that is not known"))
}
