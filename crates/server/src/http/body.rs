//! Reads request bodies, within limits on size, time, and the memory that all of them take together.

use std::time::Duration;

use anteroom_api::{Code, Lane, Problem};
use anteroom_core::Credential;
use bytes::Bytes;
use http_body_util::{BodyExt, Either, Full};
use hyper::body::Body as _;
use tokio::time::timeout;

use super::budget::{Budget, Room};

/// A body up to this size costs no more than its connection does.
const SMALL_BYTES: u64 = 16 << 10;
/// How many bodies of the largest size one token may have in memory at once.
const LARGEST_AT_ONCE: usize = 16;
const SHARES: usize = 2;
const READ_TIMEOUT: Duration = Duration::from_secs(60);

/// A request's body: all there already, or still to come through hyper.
pub type Incoming = Either<Full<Bytes>, hyper::body::Incoming>;

pub struct Bodies {
    max_bytes: usize,
    /// Apart, so that a flood of new work leaves room for results and replies.
    new_work: Budget,
    others: Budget,
}

pub struct Body {
    pub bytes: Bytes,
    _room: Vec<Room>,
}

impl Bodies {
    pub fn new(max_bytes: usize) -> Self {
        let budget = || Budget::new(LARGEST_AT_ONCE * max_bytes, SHARES);
        Self { max_bytes, new_work: budget(), others: budget() }
    }

    pub fn is_small(body: &Incoming) -> bool {
        body.size_hint().upper().is_some_and(|bytes| bytes <= SMALL_BYTES)
    }

    pub async fn read(&self, body: &mut Incoming, sender: &Credential, lane: Lane) -> Result<Body, Problem> {
        if let Some(bytes) = body.size_hint().upper().filter(|bytes| *bytes > self.max_bytes as u64) {
            return Err(self.too_large(&bytes.to_string()));
        }
        if let Either::Left(whole) = body {
            return Ok(Body { bytes: std::mem::take(whole).into_inner().unwrap_or_default(), _room: Vec::new() });
        }
        Box::pin(timeout(READ_TIMEOUT, self.collect(body, sender, lane))).await.map_err(|_| {
            Problem::new(Code::RequestTimeout, format!("the body did not arrive within {} s", READ_TIMEOUT.as_secs()))
        })?
    }

    /// Takes room as bytes arrive, so that a client cannot reserve it by merely announcing them.
    async fn collect(&self, incoming: &mut Incoming, sender: &Credential, lane: Lane) -> Result<Body, Problem> {
        let budget = if lane == Lane::NewWork { &self.new_work } else { &self.others };
        let (mut bytes, mut taken) = (Vec::new(), Vec::new());
        while !incoming.is_end_stream()
            && let Some(frame) = incoming.frame().await
        {
            let frame =
                frame.map_err(|error| Problem::new(Code::Malformed, format!("the body cannot be read: {error}")))?;
            let Some(chunk) = frame.data_ref() else { continue };
            let length = bytes.len() + chunk.len();
            if length > self.max_bytes {
                return Err(self.too_large(&format!("over {}", self.max_bytes)));
            }
            if length as u64 > SMALL_BYTES && length > bytes.capacity() {
                let (had, capacity) = (bytes.capacity(), length.max(2 * bytes.len()).min(self.max_bytes));
                let room = budget.try_take(sender, capacity - had);
                let overloaded = || Problem::new(Code::Overloaded, "too many large requests are being read; try again");
                taken.push(room.ok_or_else(overloaded)?);
                bytes.reserve_exact(capacity - bytes.len());
            }
            bytes.extend_from_slice(chunk);
        }
        Ok(Body { bytes: bytes.into(), _room: taken })
    }

    fn too_large(&self, bytes: &str) -> Problem {
        Problem::new(Code::TooLarge, format!("the request has {bytes} bytes; at most {} are allowed", self.max_bytes))
    }
}
