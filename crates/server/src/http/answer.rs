//! Answers and problems as HTTP responses.

use anteroom_api::{Code, Problem, Success};
use bytes::Bytes;
use futures_util::{Stream, TryStreamExt};
use http::{
    HeaderValue, StatusCode,
    header::{CACHE_CONTROL, CONNECTION, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE},
};
use http_body_util::{BodyExt, Either, Full, StreamBody, combinators::UnsyncBoxBody};
use hyper::body::Frame;
use serde::Serialize;

use super::budget::{self, Room};
use crate::engine::Answered;

pub type Streamed = UnsyncBoxBody<Bytes, Problem>;
type Body = Either<Full<Bytes>, Streamed>;
pub type Response = http::Response<Body>;

pub fn json(status: StatusCode, value: &impl Serialize) -> Response {
    json_within(status, value, None)
}

fn json_within(status: StatusCode, value: &impl Serialize, room: Option<Room>) -> Response {
    let mut bytes = budget::buffer(room.as_ref());
    serde_json::to_writer(&mut bytes, value).expect("answers are plain data");
    with_body(status, "application/json", budget::within(bytes, room))
}

pub fn with_body(status: StatusCode, content_type: &'static str, body: Bytes) -> Response {
    respond(status, Some(content_type), Either::Left(Full::new(body)))
}

pub fn empty(status: StatusCode) -> Response {
    respond(status, None, Either::Left(Full::default()))
}

/// A body that is made as the client takes it. A problem cuts the connection, so the client sees that it is not whole.
pub fn streamed(
    content_type: &'static str,
    chunks: impl Stream<Item = Result<Bytes, Problem>> + Send + 'static,
) -> Response {
    respond(
        StatusCode::OK,
        Some(content_type),
        Either::Right(StreamBody::new(chunks.map_ok(Frame::data)).boxed_unsync()),
    )
}

fn respond(status: StatusCode, content_type: Option<&'static str>, body: Body) -> Response {
    let mut response = Response::new(body);
    *response.status_mut() = status;
    if let Some(content_type) = content_type {
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    }
    response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}

pub fn success<A: Serialize>(success: Success, answered: &Answered<A>, room: Option<Room>) -> Response {
    let status = match success {
        Success::Starts => StatusCode::ACCEPTED,
        _ if answered.created => StatusCode::CREATED,
        _ => StatusCode::OK,
    };
    json_within(status, &answered.answer, room)
}

pub fn problem(problem: &Problem) -> Response {
    let mut response = json(StatusCode::from_u16(problem.code.status()).expect("codes have real statuses"), problem);
    let headers = response.headers_mut();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/problem+json"));
    if problem.code.is_temporary() {
        // Spread out, so that clients that were refused together do not return together.
        headers.insert(RETRY_AFTER, rand::random_range(1..=3u16).into());
    }
    if problem.code == Code::Unauthorized {
        headers.insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    response
}

/// Makes a response the last on its connection.
pub fn close_after(response: &mut Response) {
    response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
}
