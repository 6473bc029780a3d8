//! Delimited text as a spreadsheet of plain text cells. LibreOffice's own import waits on a dialog, runs formulas and
//! turns `007` into 7.

use std::{collections::BTreeMap, fmt::Write};

use csv::{ReaderBuilder, StringRecord};

/// In order of preference: commas also occur inside numbers and sentences.
const SEPARATORS: [u8; 4] = *b"\t;|,";
/// How many rows decide the separator.
const SAMPLE: usize = 200;
/// In characters. Longer cells wrap.
const WIDEST_COLUMN: usize = 60;
const CHARACTER_MM: f32 = 2.0;

const OPENING: &str = r##"<?xml version="1.0" encoding="UTF-8"?>
<office:document xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0"
 xmlns:style="urn:oasis:names:tc:opendocument:xmlns:style:1.0"
 xmlns:table="urn:oasis:names:tc:opendocument:xmlns:table:1.0"
 xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0"
 xmlns:fo="urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0"
 office:version="1.2" office:mimetype="application/vnd.oasis.opendocument.spreadsheet">
<office:automatic-styles>
<style:style style:name="ink" style:family="text"><style:text-properties fo:color="#000000"/></style:style>
<style:style style:name="cell" style:family="table-cell"><style:table-cell-properties fo:border="0.5pt solid #c8c8c8"
 fo:padding="0.6mm" fo:wrap-option="wrap" style:vertical-align="top"/></style:style>"##;

pub struct Table<'a> {
    text: &'a str,
    separator: u8,
}

impl<'a> Table<'a> {
    pub fn new(text: &'a str) -> Self {
        // Excel's way of naming the separator.
        if let Some([separator, b'\r' | b'\n', ..]) = text.strip_prefix("sep=").map(str::as_bytes) {
            return Self { text: text[5..].trim_start_matches(['\r', '\n']), separator: *separator };
        }
        let candidates = SEPARATORS.into_iter().rev().map(|separator| Self { text, separator });
        candidates.max_by_key(Self::alike_rows).expect("there are separators")
    }

    /// Whether it looks like a table even without a name that says so.
    pub fn is_regular(&self) -> bool {
        let is_indented = self.rows().take(SAMPLE).all(|row| row.get(0).is_none_or(str::is_empty));
        !is_indented && self.alike_rows() >= self.rows().take(SAMPLE).count().max(2)
    }

    pub fn is_tabbed(&self) -> bool {
        self.separator == b'\t'
    }

    /// A flat OpenDocument file.
    pub fn to_spreadsheet(&self) -> String {
        let mut widths = vec![1];
        let mut rows = String::new();
        for row in self.rows() {
            widths.resize(widths.len().max(row.len()), 1);
            rows += "<table:table-row>";
            for (cell, width) in row.iter().zip(&mut widths) {
                rows += r#"<table:table-cell table:style-name="cell" office:value-type="string">"#;
                for line in cell.split(['\r', '\n']).filter(|line| !line.is_empty()) {
                    *width = room(line).clamp(*width, WIDEST_COLUMN);
                    let line = line.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
                    // XML cannot hold these at all.
                    let line = line.replace(['\x0C', '\u{FFFE}', '\u{FFFF}'], " ");
                    // Cells that wrap or mix scripts are drawn after all plain ones, out of their rows' order in the
                    // text. With a style, none is plain.
                    let _ = write!(rows, r#"<text:p><text:span text:style-name="ink">{line}</text:span></text:p>"#);
                }
                rows += "</table:table-cell>";
            }
            rows += "</table:table-row>\n";
        }
        let (mut styles, mut columns) = (String::new(), String::new());
        for (index, width) in widths.into_iter().enumerate() {
            let mm = (width + 2) as f32 * CHARACTER_MM;
            let _ = write!(
                styles,
                r#"<style:style style:name="c{index}" style:family="table-column">
                <style:table-column-properties style:column-width="{mm:.1}mm"/></style:style>"#
            );
            let _ = write!(columns, r#"<table:table-column table:style-name="c{index}"/>"#);
        }
        format!(
            r#"{OPENING}{styles}</office:automatic-styles><office:body><office:spreadsheet><table:table table:name="Table">
            {columns}{rows}</table:table></office:spreadsheet></office:body></office:document>"#
        )
    }

    fn rows(&self) -> impl Iterator<Item = StringRecord> {
        let mut reader = ReaderBuilder::new();
        reader.has_headers(false).flexible(true).delimiter(self.separator);
        // Valid text in memory, with rows of any length, cannot fail.
        reader.from_reader(self.text.as_bytes()).into_records().flatten()
    }

    /// The most rows of the sample that have the same number of cells, and more than one.
    fn alike_rows(&self) -> usize {
        let mut rows_by_length = BTreeMap::new();
        for row in self.rows().take(SAMPLE).filter(|row| row.len() > 1) {
            *rows_by_length.entry(row.len()).or_insert(0) += 1;
        }
        rows_by_length.into_values().max().unwrap_or(0)
    }
}

/// In characters as wide as a digit. It errs on the wide side, since a cell that is too narrow wraps.
fn room(line: &str) -> usize {
    let halves = |c: char| match c {
        'A'..='Z' | 'm' | 'w' | '%' | '@' | '\u{80}'..'\u{2000}' => 3,
        '\u{2000}'.. => 4,
        _ => 2,
    };
    line.chars().map(halves).sum::<usize>().div_ceil(2)
}

#[test]
fn the_separator_is_the_one_that_gives_even_rows() {
    let last_row = |text| Table::new(text).rows().last().unwrap().iter().collect::<Vec<_>>().join("/");
    assert_eq!(last_row("a,b\n\"x; y\",2\n"), "x; y/2");
    assert_eq!(last_row("1,5;2,5\r\n3,5;4,5\r\n"), "3,5/4,5");
    assert_eq!(last_row("Prices, 2026\n\nname\tprice\ntea\t1,20\nrye\t3\n"), "rye/3");
    assert_eq!(last_row("sep=:\r\na:b,c\r\n"), "a/b,c");
    assert_eq!(last_row("name\nLovelace Ada\n"), "Lovelace Ada");
}
