//! CSV as spreadsheets read it.

use std::borrow::Cow;

/// Without this at its start, Excel reads a file in the machine's local encoding and garbles names.
pub const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Where a spreadsheet that does not split at commas begins a new cell. It does so even within our quotes.
const BREAKS: [char; 4] = [';', '\t', '\r', '\n'];

/// A user's text as a cell that no spreadsheet takes for a formula, in whole or in part.
pub fn text(text: &str) -> Cow<'_, str> {
    let parts = text.split_inclusive(BREAKS);
    if !parts.clone().any(is_formula) {
        return text.into();
    }
    parts.flat_map(|part| [if is_formula(part) { "'" } else { "" }, part]).collect::<String>().into()
}

/// East Asian versions also act on the wide signs.
fn is_formula(cell: &str) -> bool {
    let bare = cell.trim_start_matches(|letter: char| letter.is_whitespace() || letter == '"');
    bare.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}
