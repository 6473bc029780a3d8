//! HTTP/1.1 on a kept-alive connection.

use std::fmt::Display;
use std::io::Write;
use std::net::SocketAddr;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::Wire;

/// A request up to the value of its `Content-Length`, built once and sent many times.
pub struct Request(String);

impl Request {
    /// `call` is a method and a path, such as `GET /readyz`.
    pub fn new(call: &str, token: Option<&str>) -> Self {
        let authorization = token.map(|token| format!("authorization: Bearer {token}\r\n")).unwrap_or_default();
        Self(format!("{call} HTTP/1.1\r\nhost: localhost\r\n{authorization}content-length: "))
    }

    fn call(&self) -> &str {
        self.0.split(" HTTP/").next().unwrap_or_default()
    }
}

pub struct Connection(Wire);

impl Connection {
    pub async fn open(address: SocketAddr) -> Result<Self> {
        Wire::connect(address).await.map(Self)
    }

    /// The body of the answer, which must have the status `expected`.
    pub async fn send(&mut self, request: &Request, body: &[u8], expected: u16) -> Result<&[u8]> {
        self.ask(request, body).await?;
        let Answer { status, body, .. } = self.answer().await?;
        ensure!(status == expected, "{} answered {status}: {}", request.call(), String::from_utf8_lossy(body));
        Ok(body)
    }

    /// Sends a request, and leaves its answer unread.
    pub async fn ask(&mut self, request: &Request, body: &[u8]) -> Result<()> {
        write!(self.0.out, "{}{}\r\n\r\n", request.0, body.len())?;
        self.0.out.extend_from_slice(body);
        self.0.flush().await
    }

    /// The same for a GET that differs each time. Each line of `headers` ends with CRLF.
    pub async fn get(&mut self, target: impl Display, headers: impl Display) -> Result<()> {
        write!(self.0.out, "GET {target} HTTP/1.1\r\nhost: localhost\r\n{headers}\r\n")?;
        self.0.flush().await
    }

    pub async fn answer(&mut self) -> Result<Answer<'_>> {
        let wire = &mut self.0;
        let head = loop {
            wire.fill().await?;
            if let Some(head) = Head::parse(wire.unread())? {
                break head;
            }
        };
        let (headers, body) = wire.take(head.length + head.body_length).await?.split_at(head.length);
        Ok(Answer { status: head.status, headers, body })
    }

    /// The next line of data in an event stream. Servers end chunks between events, so their framing is just skipped.
    pub async fn event(&mut self) -> Result<&[u8]> {
        const FIELD: &[u8] = b"data: ";
        loop {
            match memchr::memchr(b'\n', self.0.unread()) {
                Some(end) if self.0.unread().starts_with(FIELD) => {
                    return Ok(&self.0.take(end + 1).await?[FIELD.len()..end]);
                }
                Some(end) => drop(self.0.take(end + 1).await?),
                None => self.0.fill().await?,
            }
        }
    }

    /// For set-up and checks, where the cost of parsing does not matter.
    pub async fn json(&mut self, request: &Request, body: &[u8], expected: u16) -> Result<Value> {
        Ok(serde_json::from_slice(self.send(request, body, expected).await?)?)
    }
}

pub struct Answer<'a> {
    pub status: u16,
    headers: &'a [u8],
    pub body: &'a [u8],
}

impl Answer<'_> {
    /// `name` must be written as the server writes it.
    pub fn header(&self, name: &str) -> Result<&str> {
        let value = str::from_utf8(self.headers)?.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
        value.with_context(|| format!("an answer has no {name}"))
    }
}

struct Head {
    status: u16,
    length: usize,
    body_length: usize,
}

impl Head {
    fn parse(bytes: &[u8]) -> Result<Option<Self>> {
        let mut headers = [httparse::EMPTY_HEADER; 24];
        let mut response = httparse::Response::new(&mut headers);
        let httparse::Status::Complete(length) = response.parse(bytes)? else { return Ok(None) };
        let status = response.code.context("an answer has no status")?;
        let body_length = match response.headers.iter().find(|h| h.name.eq_ignore_ascii_case("content-length")) {
            Some(header) => str::from_utf8(header.value)?.parse()?,
            None if status == 204 => 0,
            None => anyhow::bail!("an answer with status {status} has no Content-Length"),
        };
        Ok(Some(Self { status, length, body_length }))
    }
}
