//! Making a call for a client, within the limits on waiting requests and on answers that are not yet sent.

use std::{collections::HashMap, sync::Arc};

use anteroom_api::{Code, Duration, Id, Problem};
use anteroom_core::{Credential, Op, Request};
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::{
    budget::{Budget, Room, SMALL_BYTES},
    line::Line,
    turns::Turns,
};
use crate::engine::{Answered, Engine};

/// The payloads that one token may leave unread. Its further answers wait, and other tokens' do not.
const UNSENT_BYTES: usize = 64 << 20;
const SHARES: usize = 8;

pub struct Calling {
    /// One permit per request that may wait, and per stream.
    waiting: Arc<Semaphore>,
    /// The open streams of each token. The core does not see those that are being written to.
    streams: Mutex<HashMap<Id, usize>>,
    unsent: Budget,
    pub turns: Turns,
}

/// An answer, and the room that its bytes must keep until they are sent.
pub type Outcome<A> = Result<(Answered<A>, Option<Room>), Problem>;

struct Waiting {
    line: Arc<Line>,
    _permit: Option<OwnedSemaphorePermit>,
}

impl Drop for Waiting {
    fn drop(&mut self) {
        self.line.note_activity();
    }
}

/// A stream's place among the waiting requests, which it keeps between its rounds.
pub struct Seat {
    calling: Arc<Calling>,
    token: Option<Id>,
    _permit: OwnedSemaphorePermit,
}

impl Drop for Seat {
    fn drop(&mut self) {
        let mut streams = self.calling.streams.lock();
        if let Some(token) = self.token
            && let Some(count @ 2..) = streams.remove(&token)
        {
            streams.insert(token, count - 1);
        }
    }
}

impl Calling {
    pub fn new(max_waiting: usize) -> Arc<Self> {
        let waiting = Arc::new(Semaphore::new(max_waiting.min(Semaphore::MAX_PERMITS)));
        Arc::new(Self {
            waiting,
            streams: Mutex::default(),
            unsent: Budget::new(UNSENT_BYTES, SHARES),
            turns: Turns::new(),
        })
    }

    fn permit(&self) -> Result<OwnedSemaphorePermit, Problem> {
        Arc::clone(&self.waiting).try_acquire_owned().map_err(|_| {
            Problem::new(Code::Overloaded, "the server has as many waiting requests as it allows (--max-waiting)")
        })
    }

    pub fn seat(self: &Arc<Self>, credential: &Credential, per_token: usize) -> Result<Seat, Problem> {
        let token = credential.token();
        let mut streams = self.streams.lock();
        let _permit = self.permit()?;
        if let Some(token) = token {
            let count = streams.get(&token).copied().unwrap_or_default();
            if count >= per_token {
                let detail = format!("this token has {count} streams, the most allowed (--max-waiting-per-token)");
                return Err(Problem::new(Code::TooManyWaiting, detail));
            }
            streams.insert(token, count + 1);
        }
        Ok(Seat { calling: Arc::clone(self), token, _permit })
    }

    /// The call has taken effect when this returns, whatever becomes of the future.
    pub fn call<O: Op>(
        self: &Arc<Self>,
        engine: &Arc<Engine>,
        line: &Arc<Line>,
        request: Request<O>,
    ) -> Result<impl Future<Output = Outcome<O::Output>> + Send + use<O>, Problem> {
        let may_wait = request.op.wait().is_some_and(|wait| wait > Duration::ZERO);
        let permit = may_wait.then(|| self.permit()).transpose().inspect_err(|_| engine.turn_away(&request))?;
        self.call_admitted(engine, line, request, permit)
    }

    /// A call that has its place already: this permit, or its stream's [`Seat`].
    pub fn call_admitted<O: Op>(
        self: &Arc<Self>,
        engine: &Arc<Engine>,
        line: &Arc<Line>,
        request: Request<O>,
        _permit: Option<OwnedSemaphorePermit>,
    ) -> Result<impl Future<Output = Outcome<O::Output>> + Send + use<O>, Problem> {
        let (calling, credential) = (Arc::clone(self), request.credential);
        // Only a request that may wait has a permit. A stream is ended by the node that forwards it.
        let pending = engine.submit(request)?.cut_short_by(_permit.as_ref().and_then(|_| line.relay.lock().clone()));
        let waiting = pending.is_parked().then(|| {
            line.note_waiting();
            Waiting { line: Arc::clone(line), _permit }
        });
        Ok(pending.answer_within(move |bytes| {
            drop(waiting);
            (bytes > SMALL_BYTES).then(|| Box::pin(async move { calling.unsent.take(&credential, bytes).await }))
        }))
    }
}
