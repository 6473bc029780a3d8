//! A commit's changes as every store keeps them: compressed, and under a checksum.
//!
//! Records that are changed together are nearly alike. Writing a byte costs several times what compressing it does.

/// Returns the checksum and the bytes to store.
pub fn pack(seq: u64, changes: &[u8]) -> (u32, Vec<u8>) {
    let bytes = lz4_flex::block::compress_prepend_size(changes);
    (checksum(seq, &bytes), bytes)
}

/// The changes, unless the row is damaged.
pub fn unpack(seq: u64, stored_checksum: i64, bytes: &[u8]) -> Option<Vec<u8>> {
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
