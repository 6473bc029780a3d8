//! Notices a damaged write-ahead log before SQLite does away with it.
//!
//! After a crash SQLite keeps the frames up to the first that fails its checksum, and takes the rest for a write that was
//! cut short. Acknowledged commits would vanish without a word. But the crash also leaves the index, `NAME.db-shm`, which
//! counts a frame only once it is synced. It may lag after a power cut, and is never ahead.
//!
//! Both layouts are described at <https://www.sqlite.org/walformat.html> and in the file format's section 4.

use std::{
    fs::File,
    io::{self, BufReader, ErrorKind, Read},
    path::Path,
};

use super::{file, io_failure, side_file};
use crate::StoreError;

const HEADER_BYTES: usize = 32;
const FRAME_HEADER_BYTES: usize = 24;
const INDEX_HEADER_BYTES: usize = 48;

type Sums = [u32; 2];

/// What the index says of the log.
#[derive(PartialEq)]
struct Synced {
    frames: u32,
    /// Whether the database file has all of them too.
    is_copied: bool,
    /// They change each time the log starts over.
    salts: [u8; 8],
}

/// This process must not have the database open: closing the index would drop SQLite's locks on it.
pub fn check(database: &Path) -> Result<(), StoreError> {
    let (index, log) = (side_file(database, "-shm"), side_file(database, "-wal"));
    let Some(synced) = read_index(&index) else { return Ok(()) };
    let lost = first_lost_frame(&log, &synced).map_err(|error| io_failure(&log, &error))?;
    // Beside a running server the log may have started over meanwhile.
    match lost.filter(|_| read_index(&index).is_some_and(|again| again.salts == synced.salts)) {
        None => Ok(()),
        Some(frame) => Err(file::damaged(
            &log,
            format!(
                "frame {frame} of {} is missing or fails its checksum. Restore a backup, or delete {} to go on \
                 without the commits from there on",
                synced.frames,
                index.display()
            ),
        )),
    }
}

/// An index that is missing or damaged itself proves nothing, and SQLite builds it anew.
fn read_index(path: &Path) -> Option<Synced> {
    let mut bytes = [0; 2 * INDEX_HEADER_BYTES + 4];
    File::open(path).ok()?.read_exact(&mut bytes).ok()?;
    let word = |at: usize| u32::from_ne_bytes(four(&bytes, at));
    let (frames, copied) = (word(16), word(2 * INDEX_HEADER_BYTES));
    let is_sound = add([0, 0], &bytes[..40], u32::from_ne_bytes) == [word(40), word(44)];
    let salts = bytes[32..40].try_into().ok()?;
    (is_sound && frames > 0).then_some(Synced { frames, is_copied: copied == frames, salts })
}

fn first_lost_frame(path: &Path, synced: &Synced) -> io::Result<Option<u32>> {
    let without_log = Some(1).filter(|_| !synced.is_copied);
    let mut log = match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(without_log),
        opened => BufReader::with_capacity(256 << 10, opened?),
    };
    let mut fill = |bytes: &mut [u8]| match log.read_exact(bytes) {
        Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(false),
        outcome => outcome.map(|()| true),
    };
    let stored = |bytes: &[u8], at: usize| [at, at + 4].map(|at| u32::from_be_bytes(four(bytes, at)));

    let mut header = [0; HEADER_BYTES];
    let is_there = fill(&mut header)?;
    let word = if header[3] & 1 == 1 { u32::from_be_bytes } else { u32::from_le_bytes };
    let (mut sums, page_bytes) = (add([0, 0], &header[..24], word), u32::from_be_bytes(four(&header, 8)));
    if !is_there || sums != stored(&header, 24) || !(512..=65536).contains(&page_bytes) {
        return Ok(without_log);
    }
    if header[16..24] != synced.salts {
        return Ok(None);
    }
    let mut frame = vec![0; FRAME_HEADER_BYTES + page_bytes as usize];
    for number in 1..=synced.frames {
        let is_there = fill(&mut frame)?;
        sums = add(add(sums, &frame[..8], word), &frame[FRAME_HEADER_BYTES..], word);
        if !is_there || frame[8..16] != synced.salts || sums != stored(&frame, 16) {
            return Ok(Some(number));
        }
    }
    Ok(None)
}

fn add([mut first, mut second]: Sums, bytes: &[u8], word: fn([u8; 4]) -> u32) -> Sums {
    for [even, odd] in bytes.as_chunks::<4>().0.as_chunks::<2>().0 {
        first = first.wrapping_add(word(*even)).wrapping_add(second);
        second = second.wrapping_add(word(*odd)).wrapping_add(first);
    }
    [first, second]
}

fn four(bytes: &[u8], at: usize) -> [u8; 4] {
    bytes[at..at + 4].try_into().expect("these are four bytes")
}
