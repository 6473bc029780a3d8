//! Server-sent events.

use std::io::Write;

use anteroom_api::{
    Code, Problem,
    mailboxes::{Delivery, ReadMessages},
};
use bytes::Bytes;
use futures_util::{Stream, StreamExt, future::ready, stream::once};
use http::{HeaderValue, header::ACCEPT, request::Parts};
use serde::Serialize;

use super::Session;
use crate::http::{
    answer::{self, Response},
    budget,
    request::{Admitted, Answering},
};

const MEDIA_TYPE: &str = "text/event-stream";
/// A browser reconnects whenever a stream ends, and sends its last event's id. This id has it refused for good.
const SUPERSEDED: &str = "superseded";

pub fn is_wanted(head: &Parts) -> bool {
    let ranges =
        head.headers.get_all(ACCEPT).iter().filter_map(|value| value.to_str().ok()).flat_map(|list| list.split(','));
    let is_refusal =
        |parameter: &str| parameter.strip_prefix("q=").is_some_and(|weight| weight.parse::<f32>() == Ok(0.0));
    ranges.map(|range| range.split(';').map(str::trim)).any(|mut parts| {
        parts.next().is_some_and(|kind| kind.eq_ignore_ascii_case(MEDIA_TYPE)) && !parts.any(is_refusal)
    })
}

fn last_id(head: &Parts) -> Option<String> {
    let id = head.headers.get("last-event-id").filter(|id| !id.is_empty())?;
    Some(String::from_utf8_lossy(id.as_bytes()).into_owned())
}

/// What every stream begins with.
fn opening(head: &Parts) -> Bytes {
    // Spread out, so that streams which a restart ends together do not return together.
    let retry = rand::random_range(1000..5000);
    // By the standard each stream starts without an id, so its first empty line would make a client forget its place.
    let id = last_id(head).map(|id| format!("id: {id}\n")).unwrap_or_default();
    format!("retry: {retry}\n{id}\n").into()
}

pub fn open(request: &Admitted<'_>) -> Result<Answering, Problem> {
    let mut call: ReadMessages = request.read_call()?;
    let is_peek = call.query.peek == Some(true);
    match last_id(request.head) {
        Some(id) if is_peek => {
            call.query.after = Some(id.parse().map_err(|why: String| Problem::invalid("Last-Event-ID", why))?)
        }
        Some(id) if id == SUPERSEDED => {
            return Err(Problem::new(Code::Superseded, "a newer reader took over; open a new stream to take it back"));
        }
        _ => {}
    }
    let (mut rounds, opening) = (Session::of(request).follow(call)?, opening(request.head));
    Ok(Box::pin(async move {
        let first = rounds.next().await.expect("a stream has a first round");
        if let Err(problem) = first {
            return if_temporary(opening, &problem).ok_or(problem);
        }
        Ok(respond(
            opening,
            once(ready(first)).chain(rounds).map(move |round| match round {
                Ok((delivery, room)) => budget::within(events(&delivery, is_peek, budget::buffer(room.as_ref())), room),
                Err(problem) => last_event(&problem),
            }),
        ))
    }))
}

pub fn retry_later(head: &Parts, problem: &Problem) -> Option<Response> {
    if_temporary(opening(head), problem)
}

/// A browser gives up on any status but 200, so a problem that will pass is sent as a stream that ends at once.
fn if_temporary(opening: Bytes, problem: &Problem) -> Option<Response> {
    problem.code.is_temporary().then(|| respond(opening, once(ready(last_event(problem)))))
}

fn respond(opening: Bytes, events: impl Stream<Item = Bytes> + Send + 'static) -> Response {
    let mut response = answer::streamed(MEDIA_TYPE, once(ready(opening)).chain(events).map(Ok));
    // nginx would otherwise hold events back until its buffer is full.
    response.headers_mut().insert("x-accel-buffering", HeaderValue::from_static("no"));
    response
}

fn events(delivery: &Delivery, is_peek: bool, mut out: Vec<u8>) -> Vec<u8> {
    if delivery.gap == Some(true) {
        out.extend(b"event: gap\ndata: {\"gap\":true}\n\n");
    }
    for message in &delivery.messages {
        let _ = writeln!(out, "id: {}", message.cursor.unwrap_or(delivery.cursor));
        data(message, &mut out);
    }
    if is_peek && delivery.messages.last().is_none_or(|last| last.cursor != Some(delivery.cursor)) {
        let _ = write!(out, "id: {}\n\n", delivery.cursor);
    }
    if delivery.messages.is_empty() {
        out.extend(b": ping\n\n");
    }
    out
}

fn last_event(problem: &Problem) -> Bytes {
    let mut out = b"event: problem\n".to_vec();
    if problem.code == Code::Superseded {
        let _ = writeln!(out, "id: {SUPERSEDED}");
    }
    data(problem, &mut out);
    out.into()
}

/// Ends an event. A payload may have line breaks between its tokens, and each of its lines needs its own field.
fn data(value: &impl Serialize, out: &mut Vec<u8>) {
    out.extend_from_slice(b"data: ");
    let start = out.len();
    serde_json::to_writer(&mut *out, value).expect("events are plain data");
    if memchr::memchr2(b'\n', b'\r', &out[start..]).is_some() {
        let json = String::from_utf8(out.split_off(start)).expect("JSON is text");
        let lines: Vec<_> = json.lines().flat_map(|line| line.split('\r')).collect();
        out.extend_from_slice(lines.join("\ndata: ").as_bytes());
    }
    out.extend_from_slice(b"\n\n");
}
