//! Requests and their answers.

use std::fmt;

use http::HeaderMap;
use serde_json::{Value, json};
use ureq::Agent;

use crate::{PATIENCE, eventually, items, text};

/// Sends requests to one server, with a fixed set of headers. Cheap to clone.
#[derive(Clone)]
pub struct Client {
    agent: Agent,
    url: String,
    headers: Vec<(String, String)>,
    is_patient: bool,
}

impl Client {
    /// A client without a token, for any loopback address.
    pub fn new(url: &str) -> Self {
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .proxy(None)
            .max_redirects(0)
            .max_idle_connections(32)
            .max_idle_connections_per_host(32)
            .timeout_recv_response(Some(PATIENCE * 3))
            .build();
        Self { agent: config.new_agent(), url: url.to_owned(), headers: Vec::new(), is_patient: false }
    }

    /// A client whose [`send`](Self::send) repeats a request for as long as the answer is 503.
    pub fn patient(&self) -> Self {
        Self { is_patient: true, ..self.clone() }
    }

    /// A client that also sends this header, in place of any other of that name.
    pub fn with_header(&self, name: &str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.retain(|(other, _)| !other.eq_ignore_ascii_case(name));
        client.headers.push((name.to_owned(), value.to_owned()));
        client
    }

    /// A client that sends no header.
    pub fn anonymous(&self) -> Self {
        Self { headers: Vec::new(), ..self.clone() }
    }

    pub fn with_token(&self, token: &str) -> Self {
        self.with_header("Authorization", &format!("Bearer {token}"))
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Reply {
        self.send("GET", path, "")
    }

    #[track_caller]
    pub fn delete(&self, path: &str) -> Reply {
        self.send("DELETE", path, "")
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: Value) -> Reply {
        self.send("POST", path, body.to_string())
    }

    #[track_caller]
    pub fn put(&self, path: &str, body: Value) -> Reply {
        self.send("PUT", path, body.to_string())
    }

    /// Sends exactly these bytes as the body.
    #[track_caller]
    pub fn send(&self, method: &str, path: &str, body: impl AsRef<[u8]>) -> Reply {
        let is_final = |reply: &Result<Reply, _>| !(self.is_patient && matches!(reply, Ok(Reply { status: 503, .. })));
        match eventually("the server is available", || Some(self.try_send(method, path, &body)).filter(is_final)) {
            Ok(reply) => reply,
            Err(error) => panic!("{method} {} got no answer: {error}", excerpt(path)),
        }
    }

    /// Like [`send`](Self::send), for when the server may be gone.
    pub fn try_send(&self, method: &str, path: &str, body: impl AsRef<[u8]>) -> Result<Reply, ureq::Error> {
        let mut request = http::Request::builder().method(method).uri(format!("{}{path}", self.url));
        for (name, value) in &self.headers {
            request = request.header(name, value);
        }
        let response = match body.as_ref() {
            [] if !matches!(method, "POST" | "PUT" | "PATCH") => self.agent.run(request.body(())?),
            bytes => self.agent.run(request.body(bytes)?),
        };
        let (head, body) = response?.into_parts();
        let bytes = body.into_with_config().limit(u64::MAX).read_to_vec()?;
        Ok(Reply {
            request: format!("{method} {path}"),
            status: head.status.as_u16(),
            headers: head.headers,
            body: String::from_utf8_lossy(&bytes).into_owned(),
            bytes,
        })
    }

    /// Every item of a list, following its pages to the end.
    #[track_caller]
    pub fn list(&self, path: &str) -> Vec<Value> {
        let separator = if path.contains('?') { '&' } else { '?' };
        let mut page = self.get(path).expect(200);
        let mut all = items(&page["items"]).to_vec();
        while !page["next"].is_null() {
            page = self.get(&format!("{path}{separator}cursor={}", text(&page["next"]))).expect(200);
            all.extend_from_slice(items(&page["items"]));
        }
        all
    }

    /// Issues a token, and returns the answer with its `id` and `token`.
    #[track_caller]
    pub fn issue(&self, user: &str, grants: &[&str]) -> Value {
        self.post("/v1/tokens", json!({"user": user, "grants": grants})).expect(201)
    }

    /// Issues a token, and returns a client that sends it and no other header.
    #[track_caller]
    pub fn user(&self, user: &str, grants: &[&str]) -> Self {
        self.anonymous().with_token(text(&self.issue(user, grants)["token"]))
    }
}

/// A whole answer.
#[derive(Clone, Debug)]
pub struct Reply {
    request: String,
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
    /// The body as it came, for one that is no text.
    pub bytes: Vec<u8>,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).and_then(|value| value.to_str().ok())
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.body) {
            Ok(value) => value,
            Err(error) => panic!("the answer is not JSON ({error}): {self}"),
        }
    }

    /// Asserts the status, and returns the body.
    #[track_caller]
    pub fn expect(&self, status: u16) -> Value {
        assert!(self.status == status, "expected {status}: {self}");
        self.json()
    }

    /// Asserts that this is a complete RFC 9457 problem with this status and code, and returns it.
    #[track_caller]
    pub fn problem(&self, status: u16, code: &str) -> Value {
        let problem = self.expect(status);
        assert!(problem["code"] == code && problem["status"] == status, "expected `{code}`: {self}");
        assert_eq!(self.header("content-type"), Some("application/problem+json"), "{self}");
        for field in ["type", "title", "detail"] {
            assert!(problem[field].as_str().is_some_and(|text| !text.is_empty()), "no `{field}`: {self}");
        }
        if matches!(status, 429 | 503) {
            let seconds = self.header("retry-after").map(str::parse::<u32>);
            assert!(matches!(seconds, Some(Ok(_))), "no Retry-After: {self}");
        }
        problem
    }
}

impl fmt::Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} answered {} {}", excerpt(&self.request), self.status, excerpt(&self.body))
    }
}

fn excerpt(text: &str) -> &str {
    &text[..text.floor_char_boundary(1000)]
}
