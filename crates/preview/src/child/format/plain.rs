//! Files that are text: prose, tables and markup.

use std::{fs, path::Path};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;

use super::{Document, unsupported};
use crate::{Error, child::table::Table};

/// Tells LibreOffice that what follows is UTF-8.
const BOM: char = '\u{FEFF}';

pub fn identify(path: &Path, head: &[u8], name: &str) -> Result<Document, Error> {
    let extension = name.rsplit_once('.').map(|(_, extension)| extension.trim().to_lowercase());
    let unknown = || match extension.as_deref() {
        Some("txt" | "csv" | "tsv") => unsupported("not text, or is UTF-16 text without a byte order mark"),
        _ => unsupported("of an unknown kind"),
    };
    // The head alone spares reading a film to its end.
    decode(head).ok_or_else(unknown)?;
    let text = decode(&fs::read(path)?).ok_or_else(unknown)?;
    let start = text.trim_start().chars().take(4096).collect::<String>().to_lowercase();
    if let Some(format) = markup(&start) {
        let is_unlabelled = format == "html" && !start.contains("charset");
        return Ok(Document { rewritten: is_unlabelled.then(|| format!("{BOM}{text}")), ..Document::new(format) });
    }
    let table = Table::new(&text);
    let is_table = match extension.as_deref() {
        Some("csv" | "tsv") => true,
        // Excel saves its "Unicode text" under this name.
        Some("txt") => table.is_regular() && table.is_tabbed(),
        _ => table.is_regular(),
    };
    Ok(if is_table {
        Document { extension: "fods", rewritten: Some(table.to_spreadsheet()), ..Document::new("csv") }
    } else {
        Document { rewritten: Some(format!("{BOM}{text}")), ..Document::new("txt") }
    })
}

/// `None` if it is not text.
fn decode(bytes: &[u8]) -> Option<String> {
    let encoding = Encoding::for_bom(bytes).map(|(encoding, _)| encoding).unwrap_or_else(|| {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Allow);
        detector.feed(bytes, true);
        detector.guess(None, Utf8Detection::Allow)
    });
    let text = encoding.decode(bytes).0;
    // One random byte in ten is such a character. Text has a stray one at most, like the end mark of DOS.
    let is_noise = |c: char| c.is_ascii_control() && !"\t\n\r\x0C".contains(c);
    if text.matches(is_noise).filter(|c| *c != "\x1B").count() > 1 + text.len() / 100 {
        return None;
    }
    Some(text.replace(is_noise, ""))
}

/// Web applications export their "Word" and "Excel" files like this.
fn markup(start: &str) -> Option<&'static str> {
    let signs = [
        ("<office:document", "xml"),
        ("<w:worddocument", "xml"),
        ("<pkg:package", "xml"),
        ("<html", "html"),
        ("<!doctype html", "html"),
        ("urn:schemas-microsoft-com:office:spreadsheet", "xml"),
        ("<svg", "svg"),
        ("<body", "html"),
        ("<table", "html"),
        ("<meta ", "html"),
    ];
    signs.into_iter().find(|(sign, _)| start.starts_with('<') && start.contains(sign)).map(|(_, format)| format)
}
