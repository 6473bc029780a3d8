//! Pieces of the sentences that explain a wait.

/// Such as `1 job` or `3 jobs`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A sentence about a place in line.
pub fn ahead(count: u64, noun: &str) -> String {
    match count {
        0 => "It is next in line.".to_owned(),
        _ => format!("It has {} ahead of it.", counted(count, noun)),
    }
}
