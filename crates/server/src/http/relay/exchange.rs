//! One request to another node, and its answer: whole, streamed, or as an upgraded connection.

use std::{
    io::Write,
    sync::{Arc, atomic::Ordering::Relaxed},
};

use anteroom_api::{Code, Lane, Problem};
use anteroom_core::Credential;
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use http::{HeaderMap, HeaderName, HeaderValue, Request, StatusCode, Uri, header::*};
use http_body_util::{BodyExt, Either, Full, StreamBody};
use hyper::body::{Body as _, Frame};
use hyper_util::rt::TokioIo;
use tokio::{
    io::{AsyncWriteExt, copy_bidirectional_with_sizes},
    sync::OwnedSemaphorePermit,
};

use super::{Detour, VIA};
use crate::{
    cluster::{Outgoing, Peer},
    http::{
        answer::Response,
        body::{Bodies, Incoming},
        line::Takeover,
        streams,
    },
};

/// An answer up to this size is read whole, which frees its connection for the next request.
const WHOLE_BYTES: u64 = 256 << 10;
const TUNNEL_BUFFER_BYTES: usize = 4 << 10;

/// A request's body. A small one is read first, so that it can be sent again.
pub enum Cargo {
    Unread(Incoming),
    Read(Bytes),
}

pub enum Exchanged {
    Answered(Response),
    /// The other node did nothing with the request. The text completes "its owner ...".
    NotTaken(Cargo, String),
}

impl Detour<'_> {
    pub(super) async fn exchange(&self, peer: &Arc<Peer>, cargo: Cargo) -> Result<Exchanged, Problem> {
        let cargo = match cargo {
            Cargo::Unread(mut body) if Bodies::is_small(&body) => {
                Cargo::Read(self.app.bodies.read(&mut body, &Credential::Admin, Lane::Progress).await?.bytes)
            }
            cargo => cargo,
        };
        // The others are bounded by their connections, so those that wait cannot shut out the calls that would wake them.
        let needs_seat = matches!(cargo, Cargo::Unread(_)) || self.may_wait();
        let seat =
            needs_seat.then(|| Arc::clone(&self.app.relaying).try_acquire_owned()).transpose().map_err(|_| {
                Problem::new(
                    Code::Overloaded,
                    "this node forwards as many waiting requests as it can (--max-connections)",
                )
            })?;
        let mut connection = match peer.connection().await {
            Ok(connection) => connection,
            Err(why) => return Ok(Exchanged::NotTaken(cargo, format!("cannot be reached: {why}"))),
        };
        let (body, copy) = match cargo {
            Cargo::Unread(body) => (body, None),
            Cargo::Read(bytes) => (Either::Left(Full::new(bytes.clone())), Some(bytes)),
        };
        // The owner limits waiting and slow bodies, and the seat limits how many such connections there are.
        self.line.note_waiting();
        self.app.forwarded.fetch_add(1, Relaxed);
        let sent = peer.gone.run_until_cancelled(connection.try_send_request(self.request(body))).await;
        let response = match sent.ok_or_else(lost)? {
            Ok(response) => Some(response).filter(|response| response.status() != StatusCode::MISDIRECTED_REQUEST),
            Err(error) if error.message().is_some() => None,
            Err(_) => return Err(lost()),
        };
        let Some(response) = response else {
            let moved = || Problem::new(Code::Unavailable, "the namespace has just moved to another node; try again");
            return Ok(Exchanged::NotTaken(Cargo::Read(copy.ok_or_else(moved)?), "has turned it away".into()));
        };
        if response.status() == StatusCode::SWITCHING_PROTOCOLS {
            let tunnel = self.tunnel(response, peer, seat).await?;
            return self.line.hand_over(tunnel).await;
        }

        let (mut head, body) = response.into_parts();
        // The owner left part of the body unread, and so has this node.
        let closes = copy.is_none() && head.headers.get(CONNECTION).is_some_and(|value| value == "close");
        strip_hop(&mut head.headers);
        head.headers.remove(anteroom_api::nodes::STOPPING_HEADER);
        if closes {
            head.headers.insert(CONNECTION, HeaderValue::from_static("close"));
        }
        if body.size_hint().upper().is_some_and(|bytes| bytes <= WHOLE_BYTES) {
            let whole = peer.gone.run_until_cancelled(body.collect()).await.and_then(Result::ok).ok_or_else(lost)?;
            if !closes {
                peer.keep(connection);
            }
            return Ok(Exchanged::Answered(Response::from_parts(head, Either::Left(Full::new(whole.to_bytes())))));
        }

        // An event stream never ends by itself, and may end anywhere. Any other answer must not pass for whole.
        let is_endless = head.headers.get(CONTENT_TYPE).is_some_and(|kind| kind == "text/event-stream");
        let stopping = if is_endless { self.app.engines.shared.stopping.clone() } else { Default::default() };
        let gone = peer.gone.clone();
        let chunks = stream::try_unfold((body.into_data_stream(), connection, seat), move |mut held| {
            let gone = gone.clone();
            async move {
                let chunk = gone.run_until_cancelled(held.0.try_next()).await.and_then(Result::ok).ok_or_else(lost)?;
                Ok::<_, Problem>(chunk.map(|chunk| (Frame::data(chunk), held)))
            }
        });
        let body = StreamBody::new(chunks.take_until(stopping.cancelled_owned())).boxed_unsync();
        Ok(Exchanged::Answered(Response::from_parts(head, Either::Right(body))))
    }

    fn may_wait(&self) -> bool {
        let mut query = url::form_urlencoded::parse(self.head.uri.query().unwrap_or_default().as_bytes());
        query.any(|(name, _)| name == "wait") || streams::is_wanted(self.head)
    }

    fn request(&self, body: Outgoing) -> Request<Outgoing> {
        let mut request = Request::new(body);
        *request.method_mut() = self.head.method.clone();
        *request.uri_mut() = self.head.uri.path_and_query().cloned().map(Uri::from).unwrap_or_default();
        let headers = request.headers_mut();
        headers.clone_from(&self.head.headers);
        strip_hop(headers);
        if headers.contains_key(SEC_WEBSOCKET_KEY) {
            for name in [CONNECTION, UPGRADE] {
                headers.extend(self.head.headers.get_all(&name).iter().map(|value| (name.clone(), value.clone())));
            }
        }
        headers.insert(VIA, self.cluster.id().into());
        request
    }

    /// Passes on the owner's handshake, and from then on every byte, until either side or this node stops.
    async fn tunnel(
        &self,
        response: http::Response<hyper::body::Incoming>,
        peer: &Peer,
        seat: Option<OwnedSemaphorePermit>,
    ) -> Result<Takeover, Problem> {
        let mut handshake = b"HTTP/1.1 101 Switching Protocols\r\n".to_vec();
        for (name, value) in response.headers() {
            let _ = write!(handshake, "{name}: ");
            handshake.extend([value.as_bytes(), b"\r\n"].concat());
        }
        handshake.extend(b"\r\n");
        let mut owner = TokioIo::new(hyper::upgrade::on(response).await.map_err(|_| lost())?);
        let (gone, stopping) = (peer.gone.clone(), self.app.engines.shared.stopping.clone());
        Ok(Takeover::Upgrade(Box::new(move |mut socket| {
            Box::pin(async move {
                let copying = async {
                    socket.write_all(&handshake).await?;
                    socket.flush().await?;
                    copy_bidirectional_with_sizes(&mut socket, &mut owner, TUNNEL_BUFFER_BYTES, TUNNEL_BUFFER_BYTES)
                        .await
                };
                gone.run_until_cancelled(stopping.run_until_cancelled(copying)).await;
                drop(seat);
            })
        })))
    }
}

/// Removes the headers that speak of one connection alone.
fn strip_hop(headers: &mut HeaderMap) {
    for name in [CONNECTION, TRANSFER_ENCODING, UPGRADE, EXPECT, TE, HeaderName::from_static("keep-alive")] {
        headers.remove(name);
    }
}

fn lost() -> Problem {
    let detail = "the node that owns the namespace gave no answer; repeat the call, with the same Idempotency-Key";
    Problem::new(Code::OutcomeUnknown, detail)
}
