//! Single records, as a commit and as a line of an export.

use crate::namespace::{Log, SAMPLES, lines};

const OPENING: &str = r#"{"taken_at":"2027-01-01T00:00Z","records":1,"last_id":"y0000000000","clock_skew_micros":0}"#;

pub fn line_seeds() -> Vec<Vec<u8>> {
    SAMPLES.into_iter().flat_map(|sample| lines(sample).skip(1)).map(Vec::from).collect()
}

/// A line that is accepted loads, and is exported as one that gives the same record.
pub fn run_line(input: &[u8]) {
    if let Ok(log) = Log::import([OPENING, &String::from_utf8_lossy(input)].into_iter()) {
        assert_eq!(log.assert_survives_transfer().lines().count(), 2);
    }
}

pub fn commit_seeds() -> Vec<Vec<u8>> {
    let commit = |line: Vec<u8>| Log::import([OPENING, str::from_utf8(&line).unwrap()].into_iter()).unwrap().commits;
    line_seeds().into_iter().flat_map(commit).collect()
}

/// Bytes that pass the store's checksum by chance are refused, or can be checked and exported.
pub fn run_commit(input: &[u8]) {
    let log = Log::of_commit(input);
    let Ok(mut loader) = log.load() else { return };
    drop(loader.check_fit());
    if let Ok(copy) = Log::import(log.export(&mut loader).lines()) {
        copy.assert_survives_transfer();
    }
}
