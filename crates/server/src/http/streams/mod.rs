//! Reading a mailbox as an event stream or a WebSocket. Both are the core's `Follow`, made round after round.

mod events;
mod websocket;

use std::sync::Arc;

use anteroom_api::{
    Call, Code, Duration, Problem,
    mailboxes::{Delivery, ReadMessages},
};
use anteroom_core::{Credential, Follow, Op, Request};
use futures_util::{
    FutureExt, StreamExt,
    future::{BoxFuture, lazy},
    stream::{BoxStream, unfold},
};
use http::request::Parts;

use super::{
    Admitted,
    answer::Response,
    budget::Room,
    calling::{Calling, Outcome},
    line::Line,
    routes::{self, Answering, Routes},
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
        routes::submit::<ReadMessages>(request)
    }
}

/// Refuses a request in the way that its stream can take, if a plain problem would not do.
pub async fn refusal(problem: &Problem, head: &Parts, routes: &Routes, line: &Line) -> Option<Response> {
    // Any other call would take a 200 for its success.
    let is_read = || routes.find(head).is_ok_and(|(route, _)| route.call == ReadMessages::NAME);
    match websocket::handshake(head) {
        Some(Ok(handshake)) => line.hand_over(websocket::refuse(handshake, problem.clone())).await,
        Some(Err(_)) if problem.code == Code::Malformed => Some(websocket::refuse_handshake(problem)),
        _ => (events::is_wanted(head) && is_read()).then(|| events::retry_later(head, problem))?,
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

    fn call<O: Op>(&self, op: O) -> Result<BoxFuture<'static, Outcome<O::Output>>, Problem> {
        if self.engine.closing.is_cancelled() {
            return Err(Problem::new(Code::Unavailable, "the server is stopping; connect again"));
        }
        let request = Request { op, credential: self.credential, key: None };
        Ok(self.calling.call_admitted(&self.engine, &self.line, request, None)?.boxed())
    }

    /// Makes the first round at once, so that a refusal comes before any response.
    fn follow(&self, mut call: ReadMessages) -> Result<Rounds, Problem> {
        anteroom_core::check(&call, &self.engine.shared.limits)?;
        let seat = self.calling.seat(&self.credential, self.engine.shared.limits.waiting_per_token)?;
        // The shortest wait, so that the token's waiting polls count too, before the stream is handed anything.
        call.query.wait = Some(Duration::from_millis(1));
        let first = self.call(Follow::from(call))?;
        // It is not to be parked as a poll would be.
        self.line.note_activity();
        let rounds = unfold(Some((self.clone(), seat, first)), |round| async {
            let (session, seat, round) = round?;
            let (followed, room) = match round.await {
                Ok((answered, room)) => (answered.answer, room),
                Err(problem) => return Some((Err(problem), None)),
            };
            let (mut follow, own) = (followed.next, session.clone());
            follow.call.query.wait = Some(PING_EVERY);
            // Made only when this round has been written, so that a slow reader is handed nothing more.
            let next = lazy(move |_| own.call(follow)).then(|round| async { round?.await }).boxed();
            Some((Ok((followed.delivery, room)), Some((session, seat, next))))
        });
        Ok(rounds.boxed())
    }
}
