//! Whether a request needs a file at all, and which part of it, as RFC 9110 says.

use std::ops::Range;

use http::{
    HeaderMap, HeaderName,
    header::{IF_NONE_MATCH, IF_RANGE, RANGE},
};

#[derive(Debug, PartialEq, Eq)]
pub enum Asked {
    Whole,
    Part(Range<u64>),
    Outside,
}

pub struct Conditions {
    if_none_match: Option<String>,
    if_range: Option<String>,
    range: Option<String>,
}

impl Conditions {
    pub fn of(headers: &HeaderMap) -> Self {
        let text = |name: HeaderName| Some(headers.get(name)?.to_str().ok()?.to_owned());
        Self { if_none_match: text(IF_NONE_MATCH), if_range: text(IF_RANGE), range: text(RANGE) }
    }

    /// Whether the client has the file already. A proxy that compresses makes the tag a weak one.
    pub fn is_cached(&self, tag: &str) -> bool {
        let mut known = self.if_none_match.iter().flat_map(|list| list.split(',')).map(str::trim);
        known.any(|known| known == "*" || known.trim_start_matches("W/") == tag)
    }

    pub fn asked(&self, tag: &str, size: u64) -> Asked {
        let range = self.range.as_ref().filter(|_| self.if_range.as_ref().is_none_or(|known| known == tag));
        range.and_then(|range| part(range, size)).unwrap_or(Asked::Whole)
    }
}

/// `None` for a header that is to be ignored: a malformed one, or one with several ranges.
fn part(header: &str, size: u64) -> Option<Asked> {
    let (first, last) = header.strip_prefix("bytes=")?.trim().split_once('-')?;
    let range = match (first, last) {
        ("", length) => size.saturating_sub(length.parse().ok()?)..size,
        (first, "") => first.parse().ok()?..size,
        (first, last) => {
            let (first, last): (u64, u64) = (first.parse().ok()?, last.parse().ok()?);
            (first <= last).then_some(first..last.saturating_add(1).min(size))?
        }
    };
    Some(if range.is_empty() { Asked::Outside } else { Asked::Part(range) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_are_cut_to_the_file_and_odd_ones_are_ignored() {
        for (header, range) in [("0-0", 0..1), ("4-", 4..10), ("-3", 7..10), ("-99", 0..10), ("8-99", 8..10)] {
            assert_eq!(part(&format!("bytes={header}"), 10), Some(Asked::Part(range)), "{header}");
        }
        for header in ["bytes=10-", "bytes=10-12", "bytes=-0"] {
            assert_eq!(part(header, 10), Some(Asked::Outside), "{header}");
        }
        for header in ["bytes=5-2", "bytes=0-1,4-5", "pages=1-2", "bytes=-", "bytes=a-b"] {
            assert_eq!(part(header, 10), None, "{header}");
        }
    }

    #[test]
    fn any_part_lies_within_the_file_and_is_where_its_header_says() {
        anteroom_testkit::fuzz(&["bytes=0-0", "bytes=4-", "bytes=-3", "bytes=8-99"], 3000, |header| {
            let header = String::from_utf8_lossy(header);
            for size in [0, 1, 10, u64::MAX] {
                let Some(Asked::Part(range)) = part(&header, size) else { continue };
                assert!(range.start < range.end && range.end <= size);
                assert!(range.end == size || header.trim_end().ends_with(&(range.end - 1).to_string()));
                assert_eq!(part(&format!("bytes={}-{}", range.start, range.end - 1), size), Some(Asked::Part(range)));
            }
        });
    }
}
