//! Finds a damaged file before any of it is used.
//!
//! An upload is kept as it came, and its record has its SHA-256. Every other file ends in a line with its CRC-32, which
//! is never handed out. To a PDF that line is a comment, so a reader can be given the file as it lies.

use std::{
    collections::VecDeque,
    io::{self, ErrorKind},
    time::{Duration, Instant},
};

use futures_util::TryStreamExt;
use object_store::{ObjectMeta, ObjectStoreExt};
use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use super::{Files, Key, Part, chunks_of};

const TRAILER_BYTES: u64 = "\n%crc32 12345678\n".len() as u64;
/// A viewer asks for many ranges and pages of one file, which is read whole only once in this time.
const TRUSTED_FOR: Duration = Duration::from_secs(60);
const REMEMBERED: usize = 256;

pub fn trailer(checksum: crc32fast::Hasher) -> String {
    format!("\n%crc32 {:08x}\n", checksum.finalize())
}

/// How much of a stored file is its content.
pub(super) fn content_bytes(part: Part, stored: u64) -> u64 {
    if part == Part::Original { stored } else { stored.saturating_sub(TRAILER_BYTES) }
}

/// The files that were found sound, the latest last.
#[derive(Default)]
pub(super) struct Sound(Mutex<VecDeque<(ObjectMeta, Instant)>>);

impl Sound {
    fn has(&self, file: &ObjectMeta) -> bool {
        self.0.lock().iter().rfind(|(known, _)| known == file).is_some_and(|(_, at)| at.elapsed() < TRUSTED_FOR)
    }

    fn add(&self, file: ObjectMeta) {
        let mut known = self.0.lock();
        known.push_back((file, Instant::now()));
        if known.len() > REMEMBERED {
            known.pop_front();
        }
    }
}

impl Files {
    /// The size of a file that is sound. `sha256` is that of its document's upload. See [`is_damage`].
    pub async fn verify(&self, key: &Key, sha256: &str) -> io::Result<u64> {
        let file = self.store.head(&key.path()).await?;
        let size = content_bytes(key.part, file.size);
        if self.sound.has(&file) {
            return Ok(size);
        }
        let mut chunks = chunks_of(self.store.get(&key.path()).await?, file.size)?;
        let is_sound = if key.part == Part::Original {
            let mut digest = Sha256::new();
            while let Some(chunk) = chunks.try_next().await? {
                digest.update(&chunk);
            }
            digest.finalize().iter().map(|byte| format!("{byte:02x}")).collect::<String>() == sha256
        } else {
            let (mut checksum, mut left, mut end) = (crc32fast::Hasher::new(), size, Vec::new());
            while let Some(chunk) = chunks.try_next().await? {
                let (content, rest) = chunk.split_at(left.min(chunk.len() as u64) as usize);
                checksum.update(content);
                end.extend_from_slice(rest);
                left -= content.len() as u64;
            }
            end == trailer(checksum).as_bytes()
        };
        if !is_sound {
            let what = format!("the file `{}` of document `{}` fails its checksum", key.part, key.id);
            tracing::error!(namespace = %key.home.namespace, "{what}");
            return Err(io::Error::new(ErrorKind::InvalidData, Damage(what)));
        }
        self.sound.add(file);
        Ok(size)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Damage(String);

/// Whether [`Files::verify`] read the file and found it changed. The error then names it.
pub fn is_damage(error: &io::Error) -> bool {
    error.get_ref().is_some_and(|cause| cause.is::<Damage>())
}
