//! Reading a mailbox as an event stream or a WebSocket. Both are the core's `Follow`, made round after round.

mod events;
mod websocket;

use std::sync::Arc;

use anteroom_api::{
    Code, Duration, Problem,
    mailboxes::{Delivery, ReadMessages},
};
use anteroom_core::{Credential, Follow, Followed, Op, Request};
use futures_util::{
    FutureExt, StreamExt,
    future::Either::{Left, Right},
    stream::{BoxStream, unfold},
};
use http::request::Parts;

use super::{
    answer::Response,
    budget::Room,
    calling::{Calling, Outcome},
    line::Line,
    request::{self, Admitted, Answering},
};
use crate::engine::Engine;

/// Well below the minute after which proxies and home routers forget a silent connection.
const PING_EVERY: Duration = Duration::secs(15);

/// Ends after its first problem. An empty delivery means that it is time for a ping.
type Rounds = BoxStream<'static, Result<(Delivery, Option<Room>), Problem>>;

pub fn is_wanted(head: &Parts) -> bool {
    websocket::handshake(head).is_some() || events::is_wanted(head)
}

/// Serves a read in the way that its headers ask for.
pub fn handle(request: &Admitted<'_>) -> Result<Answering, Problem> {
    if let Some(handshake) = websocket::handshake(request.head) {
        websocket::open(handshake?, request)
    } else if events::is_wanted(request.head) {
        events::open(request)
    } else {
        request::submit::<ReadMessages>(request)
    }
}

/// Refuses a request in the way that its stream can take, if a plain problem would not do.
///
/// `is_read` says whether it reads a mailbox. Any other call would take an event stream's 200 for its success.
pub async fn refusal(problem: &Problem, head: &Parts, is_read: bool, line: &Line) -> Option<Response> {
    match websocket::handshake(head) {
        Some(Ok(handshake)) => line.hand_over(websocket::refuse(handshake, problem.clone())).await,
        Some(Err(_)) if problem.code == Code::Malformed => Some(websocket::refuse_handshake(problem)),
        _ => (events::is_wanted(head) && is_read).then(|| events::retry_later(head, problem))?,
    }
}

/// What a stream needs to make calls after its request is gone.
#[derive(Clone)]
struct Session {
    calling: Arc<Calling>,
    engine: Arc<Engine>,
    line: Arc<Line>,
    credential: Credential,
}

impl Session {
    fn of(request: &Admitted<'_>) -> Self {
        let (engine, line) = (Arc::clone(request.engine), Arc::clone(request.line));
        Self { calling: Arc::clone(&request.app.calling), engine, line, credential: request.credential }
    }

    fn call<O: Op>(&self, op: O) -> Result<impl Future<Output = Outcome<O::Output>> + Send + use<O>, Problem> {
        if self.engine.closing.is_cancelled() {
            return Err(Problem::new(Code::Unavailable, "the server is stopping; connect again"));
        }
        let request = Request { op, credential: self.credential, key: None };
        self.calling.call_admitted(&self.engine, &self.line, request, None)
    }

    /// Makes the first round at once, so that a refusal comes before any response.
    fn follow(&self, mut call: ReadMessages) -> Result<Rounds, Problem> {
        anteroom_core::check(&call, &self.engine.shared.limits)?;
        let seat = self.calling.seat(&self.credential, self.engine.shared.limits.waiting_per_token)?;
        // The shortest wait, so that the token's waiting polls count too, before the stream is handed anything.
        call.query.wait = Some(Duration::from_millis(1));
        let first = self.call(Follow::from(call))?.boxed();
        // It is not to be parked as a poll would be.
        self.line.note_activity();
        let rounds = unfold(Some((self.clone(), seat, Left(first))), |round| async {
            let (session, seat, round) = round?;
            let outcome = match round {
                Left(first) => first.await,
                // Made only now that the last round has been written, so that a slow reader is handed nothing more.
                Right(follow) => async { session.call::<Follow>(follow)?.await }.await,
            };
            let (Followed { delivery, mut next }, room) = match outcome {
                Ok((answered, room)) => (answered.answer, room),
                Err(problem) => return Some((Err(problem), None)),
            };
            next.call.query.wait = Some(PING_EVERY);
            Some((Ok((delivery, room)), Some((session, seat, Right(next)))))
        });
        Ok(rounds.boxed())
    }
}
