//! Finds a damaged file before any of it is used.
//!
//! An upload is kept as it came, and its record has its SHA-256. Every other file ends in a line with its CRC-32, which
//! is never handed out. To a PDF that line is a comment, so a reader can be given the file as it lies.

use std::{
    io::{self, ErrorKind},
    time::{Duration, Instant},
};

use futures_util::TryStreamExt;
use object_store::ObjectStoreExt;
use sha2::{Digest, Sha256};
use tokio::io::{AsyncWrite, AsyncWriteExt};

use super::{Files, Key, Part, chunks_of};

const TRAILER_BYTES: u64 = "\n%crc32 12345678\n".len() as u64;
/// A viewer asks for many ranges and pages of one file, which is read whole only once in this time.
const TRUSTED_FOR: Duration = Duration::from_secs(60);
pub const REMEMBERED: usize = 256;

pub fn trailer(checksum: crc32fast::Hasher) -> String {
    format!("\n%crc32 {:08x}\n", checksum.finalize())
}

/// How much of a stored file is its content.
pub(super) fn content_bytes(part: Part, stored: u64) -> u64 {
    if part == Part::Original { stored } else { stored.saturating_sub(TRAILER_BYTES) }
}

impl Files {
    /// The size of a file that is sound. `sha256` is that of its document's upload. See [`is_damage`].
    pub async fn verify(&self, key: &Key, sha256: &str) -> io::Result<u64> {
        let file = self.store.head(&key.path()).await?;
        self.sound.retain(|_, found| found.is_none_or(|at| at.elapsed() < TRUSTED_FOR));
        let check = || async { self.copy_checked(key, sha256, tokio::io::sink()).await.map(|()| Instant::now()) };
        self.sound.slot(&file).get_or_try_init(check).await?;
        Ok(content_bytes(key.part, file.size))
    }

    /// Copies a file as it lies. The copy may be used only if this succeeds.
    pub(super) async fn copy_checked(
        &self,
        key: &Key,
        sha256: &str,
        mut copy: impl AsyncWrite + Unpin,
    ) -> io::Result<()> {
        let found = self.store.get(&key.path()).await?;
        let (stored, is_upload) = (found.meta.size, key.part == Part::Original);
        let (mut chunks, mut left) = (chunks_of(found, stored)?, content_bytes(key.part, stored));
        let (mut digest, mut checksum, mut end) = (Sha256::new(), crc32fast::Hasher::new(), Vec::new());
        while let Some(chunk) = chunks.try_next().await? {
            let (content, rest) = chunk.split_at(left.min(chunk.len() as u64) as usize);
            if is_upload {
                digest.update(content)
            } else {
                checksum.update(content)
            }
            end.extend_from_slice(rest);
            left -= content.len() as u64;
            copy.write_all(&chunk).await?;
        }
        let is_sound =
            if is_upload { hex::encode(digest.finalize()) == sha256 } else { end == trailer(checksum).as_bytes() };
        if !is_sound {
            let what = format!("the file `{}` of document `{}` fails its checksum", key.part, key.id);
            tracing::error!(namespace = %key.home.namespace, "{what}");
            return Err(io::Error::new(ErrorKind::InvalidData, Damage(what)));
        }
        copy.flush().await
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Damage(String);

/// Whether [`Files::verify`] read the file and found it changed. The error then names it.
pub fn is_damage(error: &io::Error) -> bool {
    error.get_ref().is_some_and(|cause| cause.is::<Damage>())
}
