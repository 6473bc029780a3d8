//! A file on its way from the connection to storage, within the limits on its size, the disk and silence.

use std::{sync::Arc, time::Duration};

use anteroom_api::{Code, Id, Problem};
use bytes::Bytes;
use futures_util::{StreamExt, stream, stream::BoxStream};
use http_body_util::BodyExt;
use sha2::{Digest, Sha256};
use tokio::time::timeout;

use crate::{
    documents::{Documents, storage_problem},
    engine::Engine,
    files::Writer,
    http::{body::Incoming, line::Line},
};

/// An upload may take any time, as long as it moves.
const SILENCE: Duration = Duration::from_secs(60);
/// Free space is looked at after this many bytes.
const DISK_CHECK_BYTES: u64 = 4 << 20;

pub type Chunks<'a> = BoxStream<'a, Result<Bytes, Problem>>;

pub fn chunks<'a>(body: &'a mut Incoming, line: &'a Line) -> Chunks<'a> {
    let next = move |body: &'a mut Incoming| async move {
        let silent =
            |_| Problem::new(Code::RequestTimeout, format!("the upload stood still for {} s", SILENCE.as_secs()));
        let Some(frame) = timeout(SILENCE, body.frame()).await.map_err(silent)? else { return Ok(None) };
        let frame =
            frame.map_err(|error| Problem::new(Code::Malformed, format!("the body cannot be read: {error}")))?;
        line.note_activity();
        Ok(Some((frame.into_data().unwrap_or_default(), body)))
    };
    stream::try_unfold(body, next).boxed()
}

pub struct Receiving<'a> {
    writer: Writer,
    digest: Sha256,
    size: u64,
    max_bytes: u64,
    documents: &'a Arc<Documents>,
    engine: &'a Arc<Engine>,
}

impl<'a> Receiving<'a> {
    pub fn new(
        writer: Writer,
        max_bytes: u64,
        announced: u64,
        documents: &'a Arc<Documents>,
        engine: &'a Arc<Engine>,
    ) -> Result<Self, Problem> {
        let receiving = Self { writer, digest: Sha256::new(), size: 0, max_bytes, documents, engine };
        receiving.require_room(announced).map(|()| receiving)
    }

    fn require_room(&self, bytes: u64) -> Result<(), Problem> {
        if self.documents.has_room_for(bytes) {
            return Ok(());
        }
        Err(Problem::new(Code::DiskFull, "the server's disk has no room for this file (see --min-free-disk)"))
    }

    pub async fn write(&mut self, chunk: &[u8]) -> Result<(), Problem> {
        let before = self.size;
        self.size += chunk.len() as u64;
        if self.size > self.max_bytes {
            return Err(too_large(&format!("over {}", self.max_bytes), self.max_bytes));
        }
        if self.size / DISK_CHECK_BYTES > before / DISK_CHECK_BYTES {
            self.require_room(0)?;
        }
        self.digest.update(chunk);
        self.writer.write(chunk).await.map_err(|error| storage_problem(&error))
    }

    /// Returns the file's size and SHA-256 once it is durable.
    pub async fn finish(self, id: Id) -> Result<(u64, [u8; 32]), Problem> {
        self.documents.store(self.engine, id, self.writer).await?;
        Ok((self.size, self.digest.finalize().into()))
    }
}

pub fn too_large(bytes: &str, max_bytes: u64) -> Problem {
    Problem::new(
        Code::TooLarge,
        format!("the upload has {bytes} bytes; at most {max_bytes} are allowed (--max-upload)"),
    )
}

pub fn cut_short() -> Problem {
    Problem::new(Code::Unavailable, "the upload was cut short; send it again")
}
