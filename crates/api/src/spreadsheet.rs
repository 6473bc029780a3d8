//! CSV as spreadsheets read it.

use std::borrow::Cow;

/// Without this at its start, Excel reads a file in the machine's local encoding and garbles names.
pub const BYTE_ORDER_MARK: &str = "\u{feff}";

/// A user's text as a cell that no spreadsheet takes for a formula. East Asian versions also act on the wide signs.
pub fn text(text: &str) -> Cow<'_, str> {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_formula { format!("'{text}").into() } else { text.into() }
}
