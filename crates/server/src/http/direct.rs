//! The common case without hyper: a small request that has arrived whole, and its response.
//!
//! With thousands of connections, the buffers and state that hyper keeps for each are never in the processor's cache.
//! Whatever is in any way unusual is left to hyper, which also refuses what is malformed.

use std::{
    cell::RefCell,
    mem::MaybeUninit,
    time::{Duration, SystemTime},
};

use bytes::Bytes;
use http::{
    HeaderMap, HeaderName, HeaderValue, Method, Request, StatusCode, Uri, Version,
    header::{CONNECTION, CONTENT_LENGTH, DATE, EXPECT, TRANSFER_ENCODING, UPGRADE},
    response,
};
use http_body_util::{Either, Full};

use super::body::Incoming;

const MAX_HEADERS: usize = 32;
/// A body up to this size is copied behind the head, which saves a system call. A larger one may have room in
/// a budget, which it must keep until it is written.
const COPIED_BYTES: usize = super::budget::SMALL_BYTES;

/// All of a request that bears on how its response is sent.
#[derive(Clone, Copy)]
pub struct Manner {
    pub is_http_10: bool,
    pub closes: bool,
}

impl Manner {
    /// Of a request that could not be read.
    pub const LAST: Self = Self { is_http_10: false, closes: true };

    pub fn of(version: Version, headers: &HeaderMap) -> Self {
        let is_http_10 = version == Version::HTTP_10;
        Self { is_http_10, closes: says(headers, "close") || is_http_10 && !says(headers, "keep-alive") }
    }
}

/// Whether the `Connection` header has this option.
pub fn says(headers: &HeaderMap, option: &str) -> bool {
    let mut options = headers.get_all(CONNECTION).iter().flat_map(|list| list.as_bytes().split(|byte| *byte == b','));
    options.any(|given| given.trim_ascii().eq_ignore_ascii_case(option.as_bytes()))
}

/// Takes a request off the front of `bytes`, if it is all there and needs nothing of hyper.
pub fn take_request(bytes: &mut Bytes) -> Option<Request<Incoming>> {
    let (mut fields, mut parsed) = ([MaybeUninit::uninit(); MAX_HEADERS], httparse::Request::new(&mut []));
    let httparse::Status::Complete(head_length) = parsed.parse_with_uninit_headers(bytes, &mut fields).ok()? else {
        return None;
    };
    let methods = [Method::GET, Method::POST, Method::PUT, Method::DELETE];
    let method = methods.into_iter().find(|method| parsed.method == Some(method.as_str()))?;
    let (mut headers, mut body_length) = (HeaderMap::with_capacity(parsed.headers.len()), None);
    for field in &*parsed.headers {
        let name = HeaderName::from_bytes(field.name.as_bytes()).ok()?;
        match name {
            TRANSFER_ENCODING | EXPECT | UPGRADE => return None,
            CONTENT_LENGTH if body_length.is_some() || !field.value.iter().all(u8::is_ascii_digit) => return None,
            CONTENT_LENGTH => body_length = Some(str::from_utf8(field.value).ok()?.parse::<usize>().ok()?),
            _ => {}
        }
        headers.append(name, HeaderValue::from_maybe_shared(bytes.slice_ref(field.value)).ok()?);
    }
    let end = head_length.checked_add(body_length.unwrap_or(0)).filter(|end| *end <= bytes.len())?;
    let mut request = Request::new(Either::Left(Full::new(bytes.slice(head_length..end))));
    *request.uri_mut() = Uri::from_maybe_shared(bytes.slice_ref(parsed.path?.as_bytes())).ok()?;
    *request.version_mut() = if parsed.version? == 0 { Version::HTTP_10 } else { Version::HTTP_11 };
    (*request.method_mut(), *request.headers_mut()) = (method, headers);
    // An empty slice lets go of the buffer.
    *bytes = if end == bytes.len() { Bytes::new() } else { bytes.slice(end..) };
    Some(request)
}

/// The two parts to write. The second is mostly empty.
pub fn encode(head: &response::Parts, body: Bytes, manner: Manner) -> (Vec<u8>, Bytes) {
    let (copied, rest) = if body.len() <= COPIED_BYTES { (body, Bytes::new()) } else { (Bytes::new(), body) };
    let mut out = encode_head(head, Some((copied.len() + rest.len()) as u64), manner, copied.len());
    out.extend_from_slice(&copied);
    (out, rest)
}

/// Without a `length` it announces chunks, if the client knows them. Leaves space for `spare` more bytes.
pub fn encode_head(head: &response::Parts, length: Option<u64>, manner: Manner, spare: usize) -> Vec<u8> {
    let mut out = Vec::with_capacity(256 + spare);
    let version = if manner.is_http_10 { "HTTP/1.0 " } else { "HTTP/1.1 " };
    for part in [version, head.status.as_str(), " ", head.status.canonical_reason().unwrap_or_default(), "\r\n"] {
        out.extend_from_slice(part.as_bytes());
    }
    let mut field = |name: &str, value: &[u8]| {
        [name.as_bytes(), b": ", value, b"\r\n"].into_iter().for_each(|part| out.extend_from_slice(part));
    };
    for (name, value) in head.headers.iter().filter(|(name, _)| !matches!(**name, CONNECTION | CONTENT_LENGTH | DATE)) {
        field(name.as_str(), value.as_bytes());
    }
    if manner.closes || manner.is_http_10 {
        field("connection", if manner.closes { b"close" } else { b"keep-alive" });
    }
    match length {
        _ if matches!(head.status, StatusCode::NO_CONTENT | StatusCode::NOT_MODIFIED) => {}
        Some(length) => field("content-length", itoa::Buffer::new().format(length).as_bytes()),
        None if manner.is_http_10 => {}
        None => field("transfer-encoding", b"chunked"),
    }
    with_date(|date| field("date", date.as_bytes()));
    out.extend_from_slice(b"\r\n");
    out
}

fn with_date(take: impl FnOnce(&str)) {
    thread_local! {
        static LAST: RefCell<(u64, String)> = const { RefCell::new((u64::MAX, String::new())) };
    }
    let second = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    LAST.with_borrow_mut(|last| {
        if last.0 != second {
            *last = (second, httpdate::fmt_http_date(SystemTime::UNIX_EPOCH + Duration::from_secs(second)));
        }
        take(&last.1);
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    fn post(headers: &str) -> Bytes {
        format!("POST /v1/x?a=1 HTTP/1.1\r\nHost: h\r\n{headers}\r\n{{}}GET /next").into()
    }

    #[test]
    fn a_whole_request_is_taken_and_what_follows_it_stays() {
        let mut bytes = post("Content-Length: 2\r\nConnection: TE, Close\r\n");
        let (head, body) = take_request(&mut bytes).unwrap().into_parts();
        assert!(head.uri == "/v1/x?a=1" && head.headers["host"] == "h" && bytes == "GET /next");
        assert!(matches!(body, Either::Left(body) if body.clone().into_inner().unwrap() == "{}"));
        assert!(Manner::of(head.version, &head.headers).closes);
    }

    #[test]
    fn a_request_whose_end_is_in_any_doubt_is_left_untouched() {
        for headers in [
            "Content-Length: 99\r\n",
            "Content-Length: +2\r\n",
            "Content-Length:\r\n",
            "Content-Length: 2, 2\r\n",
            "Content-Length : 2\r\n",
            "Content-Length: 18446744073709551615\r\n",
            "Content-Length: 2\r\nContent-Length: 0\r\n",
            "Content-Length: 2\r\nTransfer-Encoding: chunked\r\n",
            "Content-Length: 2\r\nExpect: 100-continue\r\n",
            "Folded: a\r\n Content-Length: 2\r\n",
        ] {
            let mut bytes = post(headers);
            assert!(take_request(&mut bytes).is_none() && bytes == post(headers), "{headers}");
        }
    }
}
