//! Messages in Anteroom's mailboxes.

use std::io::Write;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use futures_util::{SinkExt, StreamExt};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio_tungstenite::{WebSocketStream, tungstenite::Message as Frame};

use super::{Reader, Sender, Service, Transport};
use crate::ledger::Ledger;
use crate::net::Stream;
use crate::net::http::{Connection, Request};
use crate::options::Options;
use crate::process::Process;
use crate::servers::anteroom::{Anteroom, DESCRIPTION};

pub fn describe() -> Result<String> {
    Ok(format!("{DESCRIPTION}; every command is acknowledged by its cursor"))
}

pub struct Mailboxes {
    server: Anteroom,
    token: String,
}

impl Mailboxes {
    pub async fn start(options: &Options) -> Result<Self> {
        let server = Anteroom::start(options).await?;
        Ok(Self { token: server.issue_token(&["mailboxes/*:manage"]).await?, server })
    }
}

impl Service for Mailboxes {
    fn process(&self) -> &Process {
        &self.server.process
    }

    async fn reader(&self, mailbox: usize, transport: Transport) -> Result<impl Reader> {
        Device::open(&self.server, &self.token, &format!("m{mailbox}"), transport).await
    }

    async fn sender(&self) -> Result<impl Sender> {
        let request = Request::new("POST /v1/messages", Some(&self.token));
        Ok(Phone { connection: self.server.connect().await?, request, body: Vec::new() })
    }

    async fn settle(&self) -> Result<()> {
        let (mut connection, list) =
            (self.server.connect().await?, Request::new("GET /v1/mailboxes?limit=1000", Some(&self.token)));
        for _ in 0..100 {
            let page = connection.json(&list, b"", 200).await?;
            if page["items"].as_array().context("no list")?.iter().all(|mailbox| mailbox["depth"] == 0) {
                return Ok(());
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        bail!("some commands were never acknowledged")
    }
}

pub enum Device {
    Poll { connection: Connection, target: String, authorization: String },
    Events { stream: Connection, acks: Connection, ack: Request },
    WebSocket(Box<WebSocketStream<Stream>>),
}

impl Device {
    pub async fn open(server: &Anteroom, token: &str, mailbox: &str, transport: Transport) -> Result<Self> {
        let path = format!("/v1/mailboxes/{mailbox}");
        let authorization = format!("authorization: Bearer {token}\r\n");
        Ok(match transport {
            Transport::Poll => {
                let (mut connection, target) = (server.connect().await?, format!("{path}/messages?wait=120s&ack="));
                connection.get(&target, &authorization).await?;
                Self::Poll { connection, target, authorization }
            }
            Transport::Events => {
                let mut stream = server.connect().await?;
                stream
                    .get(format!("{path}/messages?ack="), format!("{authorization}accept: text/event-stream\r\n"))
                    .await?;
                let ack = Request::new(&format!("POST {path}/ack"), Some(token));
                Self::Events { stream, acks: server.connect().await?, ack }
            }
            Transport::WebSocket => {
                let target = format!("{path}/messages?ack=&token={token}");
                Self::WebSocket(Box::new(super::websocket(server.endpoint.clone(), &target).await?))
            }
        })
    }
}

#[derive(Deserialize)]
pub struct Delivery<'a> {
    #[serde(borrow)]
    pub messages: Vec<Message<'a>>,
    pub cursor: &'a str,
}

#[derive(Deserialize)]
pub struct Message<'a> {
    #[serde(default)]
    cursor: &'a str,
    pub payload: &'a RawValue,
}

impl Reader for Device {
    async fn receive(&mut self, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        match self {
            Self::Poll { connection, target, authorization } => {
                let answer = connection.answer().await?;
                ensure!(answer.status == 200, "a poll was refused: {}", answer.body.escape_ascii());
                let delivery: Delivery = serde_json::from_str(str::from_utf8(answer.body)?)?;
                delivery.messages.iter().try_for_each(|message| take(message.payload.get().as_bytes()))?;
                let target = format!("{target}{}", delivery.cursor);
                connection.get(target, authorization).await
            }
            Self::Events { stream, acks, ack } => {
                let message: Message = serde_json::from_str(str::from_utf8(stream.event().await?)?)?;
                take(message.payload.get().as_bytes())?;
                acks.send(ack, format!(r#"{{"cursor":"{}"}}"#, message.cursor).as_bytes(), 200).await.map(drop)
            }
            Self::WebSocket(socket) => {
                let Frame::Text(text) = socket.next().await.context("the WebSocket closed")?? else { return Ok(()) };
                let message: Message = serde_json::from_str(&text)?;
                take(message.payload.get().as_bytes())?;
                Ok(socket.send(Frame::text(format!(r#"{{"ack":"{}"}}"#, message.cursor))).await?)
            }
        }
    }
}

struct Phone {
    connection: Connection,
    request: Request,
    body: Vec<u8>,
}

impl Sender for Phone {
    async fn send(&mut self, mailboxes: &[usize], ledger: &Ledger) -> Result<()> {
        let (body, now) = (&mut self.body, Timestamp::now());
        body.clear();
        for mailbox in mailboxes {
            write!(body, r#"{}{{"mailbox":"m{mailbox}","payload":"#, if body.is_empty() { '[' } else { ',' })?;
            ledger.issue(now, body);
            body.push(b'}');
        }
        body.push(b']');
        self.connection.send(&self.request, body, 201).await.map(drop)
    }
}
