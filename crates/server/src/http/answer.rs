//! Answers and problems as HTTP responses.

use anteroom_api::{Code, Problem, Success};
use bytes::Bytes;
use http::{
    HeaderValue, StatusCode,
    header::{CACHE_CONTROL, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE},
};
use http_body_util::Full;
use serde::Serialize;

use crate::engine::Answered;

pub type Response = http::Response<Full<Bytes>>;

pub fn json(status: StatusCode, value: &impl Serialize) -> Response {
    let mut bytes = Vec::with_capacity(1024);
    serde_json::to_writer(&mut bytes, value).expect("answers are plain data");
    with_body(status, "application/json", bytes.into())
}

pub fn with_body(status: StatusCode, content_type: &'static str, body: Bytes) -> Response {
    let mut response = Response::new(Full::new(body));
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}

pub fn success<A: Serialize>(success: Success, answered: &Answered<A>) -> Response {
    let status = match success {
        Success::Starts => StatusCode::ACCEPTED,
        _ if answered.created => StatusCode::CREATED,
        _ => StatusCode::OK,
    };
    json(status, &answered.answer)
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
