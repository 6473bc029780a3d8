//! HTTP/1.1 on a kept-alive connection.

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
        let wire = &mut self.0;
        write!(wire.out, "{}{}\r\n\r\n", request.0, body.len())?;
        wire.out.extend_from_slice(body);
        wire.flush().await?;
        let head = loop {
            wire.fill().await?;
            if let Some(head) = Head::parse(wire.unread())? {
                break head;
            }
        };
        let body = &wire.take(head.length + head.body_length).await?[head.length..];
        let status = head.status;
        ensure!(status == expected, "{} answered {status}: {}", request.call(), String::from_utf8_lossy(body));
        Ok(body)
    }

    /// For set-up and checks, where the cost of parsing does not matter.
    pub async fn json(&mut self, request: &Request, body: &[u8], expected: u16) -> Result<Value> {
        Ok(serde_json::from_slice(self.send(request, body, expected).await?)?)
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
