//! WebSockets: one message to a frame, and acknowledgements coming back.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU32, Ordering::Relaxed},
    },
    time::Duration,
};

use anteroom_api::{
    Code, Lane, Problem,
    mailboxes::{Ack, AckMessage, AckMessages, Delivery, MailboxName, Outcome, ReadMessages, ReaderFrame},
    parse,
};
use futures_util::{
    FutureExt, Sink, SinkExt, Stream, StreamExt, TryFutureExt, future::BoxFuture, stream::FuturesUnordered,
};
use http::{
    HeaderValue,
    header::{SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_VERSION},
    request::Parts,
};
use serde::Serialize;
use tokio::{
    io::AsyncWriteExt,
    time::{Instant, MissedTickBehavior, interval_at},
};
use tokio_tungstenite::{
    WebSocketStream,
    tungstenite::{
        Error, Message,
        handshake::server::{create_response, write_response},
        protocol::{CloseFrame, Role, WebSocketConfig},
    },
};

use super::{PING_EVERY, Rounds, Session};
use crate::http::{
    answer::{self, Response},
    line::Takeover,
    request::{Admitted, Answering},
    socket::{Socket, linger},
};

/// Room in a frame for all but its reply or payload.
const FRAME_BYTES: usize = 1024;
const BUFFER_BYTES: usize = 2048;
/// Acknowledgements that may wait for their commit before the socket is no longer read.
const OPEN_ACKS: usize = 128;
/// A peer that has sent nothing over this many pings is gone.
const UNANSWERED_PINGS: u32 = 2;
/// Pongs that may pile up behind a blocked write.
const UNSENT_PONGS: usize = 256;

type WebSocket = WebSocketStream<Socket>;

/// The response that accepts the upgrade, if the request asks for one.
///
/// The key tells, and not `Upgrade`: a proxy may have dropped that, and a poll in its place would use up deliveries.
pub fn handshake(head: &Parts) -> Option<Result<Vec<u8>, Problem>> {
    head.headers.contains_key(SEC_WEBSOCKET_KEY).then(|| {
        let mut bytes = Vec::new();
        let response = create_response(&http::Request::from_parts(head.clone(), ()));
        response.and_then(|response| write_response(&mut bytes, &response)).map_err(|error| {
            let detail = format!("{error}; a proxy must use HTTP/1.1 and pass on `Upgrade` and `Connection`");
            Problem::new(Code::Malformed, detail)
        })?;
        Ok(bytes)
    })
}

/// RFC 6455 has a server name the version that it speaks, so that a client can try again with that.
pub fn refuse_handshake(problem: &Problem) -> Response {
    let mut response = answer::problem(problem);
    response.headers_mut().insert(SEC_WEBSOCKET_VERSION, HeaderValue::from_static("13"));
    response
}

pub fn open(handshake: Vec<u8>, request: &Admitted<'_>) -> Result<Answering, Problem> {
    let (call, session) = (request.read_call::<ReadMessages>()?, Session::of(request));
    let reads = (call.query.peek != Some(true)).then(|| call.mailbox.clone());
    let max_frame = FRAME_BYTES + if reads.is_some() { request.engine.shared.limits.payload } else { 0 };
    let (rounds, line) = (session.follow(call)?, session.line.clone());
    let talk =
        move |websocket| Conversation { session, reads, unanswered: AtomicU32::new(0) }.run(websocket, rounds).boxed();
    Ok(Box::pin(async move { line.hand_over(upgrade(handshake, max_frame, talk)).await }))
}

/// A browser shows a page nothing of a refused upgrade, so the problem is sent over the WebSocket.
pub fn refuse(handshake: Vec<u8>, problem: Problem) -> Takeover {
    upgrade(handshake, FRAME_BYTES, |websocket| close(websocket, problem).boxed())
}

fn upgrade(
    handshake: Vec<u8>,
    max_frame: usize,
    talk: impl FnOnce(WebSocket) -> BoxFuture<'static, ()> + Send + 'static,
) -> Takeover {
    let config = WebSocketConfig::default().read_buffer_size(BUFFER_BYTES).write_buffer_size(8 * BUFFER_BYTES);
    let config = config.max_frame_size(Some(max_frame)).max_message_size(Some(max_frame));
    Takeover::Upgrade(Box::new(move |mut socket| {
        Box::pin(async move {
            if socket.write_all(&handshake).await.is_ok() {
                talk(WebSocketStream::from_raw_socket(socket, Role::Server, Some(config)).await).await;
            }
        })
    }))
}

async fn close(mut websocket: WebSocket, problem: Problem) {
    tracing::debug!(call = "WebSocket", status = problem.code.status(), "closed");
    let frame = CloseFrame { code: (4000 + problem.code.status()).into(), reason: problem.code.as_str().into() };
    if websocket.feed(text(&problem, 0)).await.is_ok() && websocket.close(Some(frame)).await.is_ok() {
        let mut socket = websocket.into_inner();
        let _ = socket.shutdown().await;
        linger(&mut socket).await;
    }
}

async fn deliver(output: &mut (impl Sink<Message, Error = Error> + Unpin), delivery: Delivery) -> Result<(), Error> {
    if delivery.gap == Some(true) {
        output.feed(Message::text(r#"{"gap":true}"#)).await?;
    }
    for message in delivery.messages {
        output.feed(text(&message, message.payload.as_str().len())).await?;
    }
    output.flush().await
}

/// Sets space aside for the payload, since growing would copy it.
fn text(value: &impl Serialize, payload_bytes: usize) -> Message {
    let mut json = Vec::with_capacity(FRAME_BYTES + payload_bytes);
    serde_json::to_writer(&mut json, value).expect("frames are plain data");
    Message::text(String::from_utf8(json).expect("JSON is text"))
}

struct Conversation {
    session: Session,
    /// The mailbox, unless this is an onlooker.
    reads: Option<MailboxName>,
    /// Pings since the peer's last frame.
    unanswered: AtomicU32,
}

/// Why a conversation is over.
enum End {
    Refused(Problem),
    Gone,
}

impl From<Problem> for End {
    fn from(problem: Problem) -> Self {
        Self::Refused(problem)
    }
}

impl From<Error> for End {
    fn from(error: Error) -> Self {
        let code = match error {
            Error::Capacity(_) => Code::TooLarge,
            Error::Protocol(_) | Error::Utf8(_) => Code::Malformed,
            _ => return Self::Gone,
        };
        Self::Refused(Problem::new(code, format!("the frame cannot be read: {error}")))
    }
}

impl Conversation {
    /// Reads while it writes: a device may take no further message until it is rid of its reply to the last.
    async fn run(self, mut websocket: WebSocket, rounds: Rounds) {
        let is_blocked = Arc::clone(&websocket.get_ref().is_blocked);
        let (output, input) = (&mut websocket).split();
        let outcome = tokio::select! {
            outcome = self.speak(output, rounds) => outcome,
            outcome = self.listen(input, &is_blocked) => outcome,
        };
        match outcome {
            Ok(()) => {
                // Sends the answer to the peer's close. It is the server that ends the connection then, and its TLS.
                let _ = websocket.flush().await;
                let _ = websocket.into_inner().shutdown().await;
            }
            Err(End::Refused(problem)) => close(websocket, problem).await,
            Err(End::Gone) => {}
        }
    }

    /// Asks for a round only when the last one is written, so that at most one is in memory.
    async fn speak(
        &self,
        mut output: impl Sink<Message, Error = Error> + Unpin,
        mut rounds: Rounds,
    ) -> Result<(), End> {
        let mut pings = interval_at(Instant::now() + Duration::from(PING_EVERY), PING_EVERY.into());
        pings.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                Some(round) = rounds.next() => {
                    let (delivery, _room) = round?;
                    deliver(&mut output, delivery).await?;
                }
                _ = pings.tick() => {
                    if self.unanswered.fetch_add(1, Relaxed) == UNANSWERED_PINGS {
                        return Err(Problem::new(Code::RequestTimeout, "pings went unanswered for 30 s").into());
                    }
                    output.send(Message::Ping(Default::default())).await?;
                }
            }
        }
    }

    /// Returns when the peer closes.
    async fn listen(
        &self,
        mut input: impl Stream<Item = Result<Message, Error>> + Unpin,
        is_blocked: &AtomicBool,
    ) -> Result<(), End> {
        let (mut acks, mut unsent_pongs) = (FuturesUnordered::new(), 0);
        loop {
            tokio::select! {
                Some(acked) = acks.next() => acked?,
                frame = input.next(), if acks.len() < OPEN_ACKS => {
                    self.unanswered.store(0, Relaxed);
                    match frame.ok_or(End::Gone)?? {
                        frame @ (Message::Text(_) | Message::Binary(_)) => {
                            let (Session { calling, engine, credential, .. }, frame) = (&self.session, frame.into_data());
                            let acknowledge = || self.acknowledge(&frame);
                            let acked = calling.turns.take(engine, credential, Lane::Progress, frame.len(), acknowledge).await??;
                            acks.push(acked);
                        }
                        Message::Close(_) => return Ok(()),
                        Message::Ping(_) if !is_blocked.load(Relaxed) => unsent_pongs = 0,
                        Message::Ping(_) if unsent_pongs == UNSENT_PONGS => return Err(End::Gone),
                        Message::Ping(_) => unsent_pongs += 1,
                        _ => {}
                    }
                }
            }
        }
    }

    /// Makes the call that a frame stands for.
    fn acknowledge(&self, frame: &[u8]) -> Result<BoxFuture<'static, Result<(), Problem>>, Problem> {
        let mailbox = self.reads.clone().ok_or_else(|| Problem::new(Code::Invalid, "a peek acknowledges nothing"))?;
        Ok(match parse::body(frame)? {
            ReaderFrame { ack: Some(cursor), id: None, reply: None, error: None } => {
                self.session.call(AckMessages { mailbox, body: Ack { cursor } })?.map_ok(drop).boxed()
            }
            ReaderFrame { ack: None, id: Some(id), reply, error } => {
                let answered = self.session.call(AckMessage { id, body: Outcome { reply, error } })?;
                // The message may have been deleted while the device dealt with it, which is no fault of the device.
                answered
                    .map(|outcome| match outcome {
                        Err(problem) if problem.code != Code::NotFound => Err(problem),
                        _ => Ok(()),
                    })
                    .boxed()
            }
            _ => {
                let detail = r#"a frame is {"ack": CURSOR}, or {"id": ID} with an optional "reply" or "error""#;
                return Err(Problem::new(Code::Invalid, detail));
            }
        })
    }
}
