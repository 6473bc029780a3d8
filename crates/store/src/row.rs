//! A commit's changes as every store keeps them: compressed, and under a checksum.
//!
//! Records that are changed together are nearly alike. Writing a byte costs several times what compressing it does.

use crate::Replay;

/// Returns the checksum and the bytes to store.
pub fn pack(seq: u64, changes: &[u8]) -> (u32, Vec<u8>) {
    let bytes = lz4_flex::block::compress_prepend_size(changes);
    (checksum(seq, &bytes), bytes)
}

/// Checks the stored commits as they are read, and hands each to a [`Replay`]. Errors say what is damaged.
pub struct Replayer<'a, 'b> {
    replay: &'a mut Replay<'b>,
    expected: u64,
}

impl<'a, 'b> Replayer<'a, 'b> {
    /// `cut` is the last commit that was deleted.
    pub fn after(cut: u64, replay: &'a mut Replay<'b>) -> Self {
        Self { replay, expected: cut + 1 }
    }

    pub fn take(&mut self, seq: u64, stored_checksum: i64, bytes: &[u8]) -> Result<(), String> {
        if seq != self.expected {
            return Err(format!("commit {} is missing", self.expected));
        }
        self.expected += 1;
        let changes = unpack(seq, stored_checksum, bytes).ok_or_else(|| format!("commit {seq} fails its checksum"))?;
        (self.replay)(seq, &changes).map_err(|why| format!("commit {seq} {why}"))
    }

    /// `last` is the commit at which the log is known to end.
    pub fn finish(self, last: u64) -> Result<(), String> {
        if self.expected == last + 1 {
            Ok(())
        } else {
            Err(format!("commit {} is missing", self.expected.min(last + 1)))
        }
    }
}

fn unpack(seq: u64, stored_checksum: i64, bytes: &[u8]) -> Option<Vec<u8>> {
    let is_whole = i64::from(checksum(seq, bytes)) == stored_checksum;
    is_whole.then(|| lz4_flex::block::decompress_size_prepended(bytes).ok())?
}

/// Covers the number too, so that a commit in the wrong place is noticed.
fn checksum(seq: u64, bytes: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&seq.to_le_bytes());
    hasher.update(bytes);
    hasher.finalize()
}
