//! Delimited text as rows of trimmed cells, numbered as a spreadsheet shows them.

pub struct Row {
    /// As a spreadsheet counts.
    pub number: usize,
    pub cells: Vec<String>,
}

impl Row {
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    pub fn plain_cells(&self) -> impl Iterator<Item = String> {
        self.cells.iter().map(|cell| plain(cell))
    }

    pub fn headed(&self, headings: &[&str]) -> Vec<usize> {
        (0..self.cells.len()).filter(|column| headings.contains(&&*plain(self.cell(*column)))).collect()
    }
}

/// Headings are compared by their letters and digits alone, in lower case.
pub fn plain(heading: &str) -> String {
    heading.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The rows that have anything in them, without the empty cells at their ends.
pub fn split(text: &str, separator: u8) -> Vec<Row> {
    let reader =
        csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(separator).from_reader(text.as_bytes());
    let (mut rows, mut number) = (Vec::new(), 0);
    for record in reader.into_records() {
        let record = record.expect("text in memory with any number of cells can be read");
        // The reader passes over empty lines, which a spreadsheet counts.
        let start = record.position().map_or(0, |position| position.byte() as usize);
        number += 1 + text.as_bytes()[start..].iter().take_while(|byte| **byte == b'\n').count();
        let mut cells: Vec<_> = record.iter().map(clean).collect();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        rows.extend((!cells.is_empty()).then_some(Row { number, cells }));
    }
    rows
}

/// A cell without the spaces and invisible marks that pasting leaves around it.
fn clean(cell: &str) -> String {
    let is_padding = |letter: char| letter.is_whitespace() || matches!(letter, '\u{200b}'..='\u{200f}' | '\u{feff}');
    cell.trim_matches(is_padding).replace('\u{a0}', " ")
}
