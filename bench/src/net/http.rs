//! HTTP/1.1 on a kept-alive connection.

use std::fmt::Display;
use std::io::Write;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::{Endpoint, Wire};

/// A request up to the value of its `Content-Length`, built once and sent many times.
pub struct Request(String);

impl Request {
    /// `call` is a method and a path, such as `GET /readyz`.
    pub fn new(call: &str, token: Option<&str>) -> Self {
        let authorization = token.map(|token| format!("authorization: Bearer {token}\r\n")).unwrap_or_default();
        Self(format!("{call} HTTP/1.1\r\nhost: localhost\r\n{authorization}content-length: "))
    }

    pub fn with_header(&self, name: &str, value: impl Display) -> Self {
        Self(self.0.replacen("\r\n", &format!("\r\n{name}: {value}\r\n"), 1))
    }

    fn call(&self) -> &str {
        self.0.split(" HTTP/").next().unwrap_or_default()
    }
}

pub struct Connection(Wire);

impl Connection {
    pub async fn open(to: impl Into<Endpoint>) -> Result<Self> {
        Wire::connect(to).await.map(Self)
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
        let head = self.head().await?;
        let body_length = head.body_length.context("an answer has no Content-Length")?;
        let (headers, body) = self.0.take(head.length + body_length).await?.split_at(head.length);
        Ok(Answer { status: head.status, headers, body })
    }

    async fn head(&mut self) -> Result<Head> {
        loop {
            self.0.fill().await?;
            if let Some(head) = Head::parse(self.0.unread())? {
                return Ok(head);
            }
        }
    }

    /// Sends a request that must succeed, and reads an answer of any length to its end.
    pub async fn perform(&mut self, request: &Request, body: &[u8]) -> Result<()> {
        self.ask(request, body).await?;
        let Head { status, length, body_length } = self.head().await?;
        let body = &self.0.take(length + body_length.unwrap_or(0)).await?[length..];
        ensure!(status < 300, "{} answered {status}: {}", request.call(), String::from_utf8_lossy(body));
        let mut has_chunks = body_length.is_none();
        while has_chunks {
            let size = usize::from_str_radix(str::from_utf8(self.0.line().await?)?, 16)?;
            has_chunks = !self.0.block(size).await?.is_empty();
        }
        Ok(())
    }

    /// The next line of data in an event stream. Servers end chunks between events, so their framing is just skipped.
    pub async fn event(&mut self) -> Result<&[u8]> {
        const FIELD: &[u8] = b"data: ";
        let mut searched = 0;
        loop {
            let unread = self.0.unread();
            let end = memchr::memchr(b'\n', &unread[searched..]).map(|end| searched + end);
            searched = if end.is_some() { 0 } else { unread.len() };
            match end {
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
    /// `None` if the body comes in chunks.
    body_length: Option<usize>,
}

impl Head {
    fn parse(bytes: &[u8]) -> Result<Option<Self>> {
        let mut headers = [httparse::EMPTY_HEADER; 24];
        let mut response = httparse::Response::new(&mut headers);
        let httparse::Status::Complete(length) = response.parse(bytes)? else { return Ok(None) };
        let status = response.code.context("an answer has no status")?;
        let body_length = match response.headers.iter().find(|h| h.name.eq_ignore_ascii_case("content-length")) {
            Some(header) => Some(str::from_utf8(header.value)?.parse()?),
            None => (status == 204).then_some(0),
        };
        Ok(Some(Self { status, length, body_length }))
    }
}
