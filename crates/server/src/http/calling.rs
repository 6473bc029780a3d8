//! Making a call for a client, within the limits on waiting requests and on answers that are not yet sent.

use std::{
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Instant,
};

use anteroom_api::{Code, Duration, Problem};
use anteroom_core::{Op, Request};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::{
    budget::{Budget, Room},
    connection::BRISK,
    line::Line,
};
use crate::engine::{Answered, Engine};

/// An answer with up to this much payload costs little more than its connection does.
const SMALL_BYTES: usize = 32 << 10;
/// The payloads that one token may leave unread. Its further answers wait, and other tokens' do not.
const UNSENT_BYTES: usize = 64 << 20;
const SHARES: usize = 8;

pub struct Calling {
    /// One permit per request that may wait.
    waiting: Arc<Semaphore>,
    unsent: Budget,
}

/// An answer, and the room that its bytes must keep until they are sent.
pub type Outcome<A> = Result<(Answered<A>, Option<Room>), Problem>;

struct Waiting {
    line: Arc<Line>,
    since: Instant,
    _permit: OwnedSemaphorePermit,
}

impl Drop for Waiting {
    fn drop(&mut self) {
        self.line.is_brisk.store(self.since.elapsed() < BRISK, Relaxed);
        self.line.note_activity();
    }
}

impl Calling {
    pub fn new(max_waiting: usize) -> Arc<Self> {
        let waiting = Arc::new(Semaphore::new(max_waiting.min(Semaphore::MAX_PERMITS)));
        Arc::new(Self { waiting, unsent: Budget::new(UNSENT_BYTES, SHARES) })
    }

    /// The call has taken effect when this returns, whatever becomes of the future.
    pub fn call<O: Op>(
        self: &Arc<Self>,
        engine: &Arc<Engine>,
        line: &Arc<Line>,
        request: Request<O>,
    ) -> Result<impl Future<Output = Outcome<O::Output>> + Send + use<O>, Problem> {
        let may_wait = request.op.wait().is_some_and(|wait| wait > Duration::ZERO);
        let permit = may_wait.then(|| Arc::clone(&self.waiting).try_acquire_owned()).transpose().map_err(|_| {
            Problem::new(Code::Overloaded, "the server has as many waiting requests as it allows (--max-waiting)")
        })?;
        let (calling, credential) = (Arc::clone(self), request.credential);
        let pending = engine.submit(request)?;
        let waiting = permit.filter(|_| pending.is_parked()).map(|_permit| {
            line.note_waiting();
            Waiting { line: Arc::clone(line), since: Instant::now(), _permit }
        });
        Ok(pending.answer_within(move |bytes| {
            drop(waiting);
            (bytes > SMALL_BYTES).then(|| Box::pin(async move { calling.unsent.take(&credential, bytes).await }))
        }))
    }
}
