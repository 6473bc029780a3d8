//! Reads request bodies, within limits on size, time, and the memory that all of them take together.

use std::time::Duration;

use anteroom_api::{Code, Problem};
use http_body_util::BodyExt;
use hyper::body::{Body as _, Incoming};
use tokio::{
    sync::{Semaphore, SemaphorePermit},
    time::timeout,
};

/// A body up to this size costs no more than its connection does.
const SMALL_BYTES: u64 = 16 << 10;
/// How many bodies of the largest size may be in memory at once.
const LARGEST_AT_ONCE: usize = 16;
const READ_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Bodies {
    max_bytes: usize,
    /// One permit per KiB.
    room: Semaphore,
}

pub struct Body<'a> {
    pub bytes: Vec<u8>,
    room: Vec<SemaphorePermit<'a>>,
}

impl Bodies {
    pub fn new(max_bytes: usize) -> Self {
        Self { max_bytes, room: Semaphore::new(LARGEST_AT_ONCE * max_bytes.div_ceil(1024)) }
    }

    pub fn is_small(body: &Incoming) -> bool {
        body.size_hint().upper().is_some_and(|bytes| bytes <= SMALL_BYTES)
    }

    pub async fn read(&self, body: &mut Incoming) -> Result<Body<'_>, Problem> {
        if let Some(bytes) = body.size_hint().upper().filter(|bytes| *bytes > self.max_bytes as u64) {
            return Err(self.too_large(&bytes.to_string()));
        }
        timeout(READ_TIMEOUT, self.collect(body)).await.map_err(|_| {
            Problem::new(Code::RequestTimeout, format!("the body did not arrive within {} s", READ_TIMEOUT.as_secs()))
        })?
    }

    /// Takes room as bytes arrive, so that a client cannot reserve it by merely announcing them.
    async fn collect(&self, incoming: &mut Incoming) -> Result<Body<'_>, Problem> {
        let mut body = Body { bytes: Vec::new(), room: Vec::new() };
        while !incoming.is_end_stream()
            && let Some(frame) = incoming.frame().await
        {
            let frame =
                frame.map_err(|error| Problem::new(Code::Malformed, format!("the body cannot be read: {error}")))?;
            let Some(chunk) = frame.data_ref() else { continue };
            let length = body.bytes.len() + chunk.len();
            if length > self.max_bytes {
                return Err(self.too_large(&format!("over {}", self.max_bytes)));
            }
            if length as u64 > SMALL_BYTES && length > body.bytes.capacity() {
                let (had, capacity) = (body.bytes.capacity(), length.max(2 * body.bytes.len()).min(self.max_bytes));
                let room = self.room.try_acquire_many((capacity - had).div_ceil(1024) as u32);
                let overloaded =
                    |_| Problem::new(Code::Overloaded, "too many large requests are being read; try again");
                body.room.push(room.map_err(overloaded)?);
                body.bytes.reserve_exact(capacity - body.bytes.len());
            }
            body.bytes.extend_from_slice(chunk);
        }
        Ok(body)
    }

    fn too_large(&self, bytes: &str) -> Problem {
        Problem::new(Code::TooLarge, format!("the request has {bytes} bytes; at most {} are allowed", self.max_bytes))
    }
}
