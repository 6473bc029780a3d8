//! Messages in Nchan's channels.

use anyhow::{Context, Result, ensure};
use futures_util::StreamExt;
use jiff::Timestamp;
use tokio_tungstenite::{WebSocketStream, tungstenite::Message as Frame};

use super::{Reader, Sender, Service, Transport};
use crate::ledger::Ledger;
use crate::net::Stream;
use crate::net::http::{Connection, Request};
use crate::options::Options;
use crate::process::Process;
use crate::servers::{self, Peer};

pub struct Channels(Peer);

impl Channels {
    pub async fn start(options: &Options, workers: usize) -> Result<Self> {
        servers::nchan::start(options, workers).await.map(Self)
    }
}

impl Service for Channels {
    fn process(&self) -> &Process {
        &self.0.process
    }

    async fn reader(&self, mailbox: usize, transport: Transport) -> Result<impl Reader> {
        let (address, target) = (self.0.address, format!("/read?from=m{mailbox}"));
        let ask = async |headers| {
            let mut connection = Connection::open(address).await?;
            connection.get(&target, headers).await.map(|()| connection)
        };
        Ok(match transport {
            Transport::Poll => Device::Poll(ask("").await?, target),
            Transport::Events => Device::Events(ask("accept: text/event-stream\r\n").await?),
            Transport::WebSocket => Device::WebSocket(Box::new(super::websocket(address, &target).await?)),
        })
    }

    async fn sender(&self) -> Result<impl Sender> {
        Ok(Phone { connection: Connection::open(self.0.address).await?, body: Vec::new() })
    }
}

enum Device {
    Poll(Connection, String),
    Events(Connection),
    WebSocket(Box<WebSocketStream<Stream>>),
}

impl Reader for Device {
    async fn receive(&mut self, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        match self {
            Self::Poll(connection, target) => {
                let answer = connection.answer().await?;
                ensure!(answer.status == 200, "a poll was answered with {}", answer.status);
                take(answer.body)?;
                let (time, tag) = (answer.header("Last-Modified")?, answer.header("Etag")?);
                let place = format!("if-modified-since: {time}\r\nif-none-match: {tag}\r\n");
                connection.get(target, place).await
            }
            Self::Events(stream) => take(stream.event().await?),
            Self::WebSocket(socket) => match socket.next().await.context("the WebSocket closed")?? {
                Frame::Text(text) => take(text.as_bytes()),
                _ => Ok(()),
            },
        }
    }
}

struct Phone {
    connection: Connection,
    body: Vec<u8>,
}

impl Sender for Phone {
    async fn send(&mut self, mailboxes: &[usize], ledger: &Ledger) -> Result<()> {
        let [mailbox] = mailboxes else { anyhow::bail!("Nchan takes one payload to a request") };
        self.body.clear();
        ledger.issue(Timestamp::now(), &mut self.body);
        self.connection.ask(&Request::new(&format!("POST /send?to=m{mailbox}"), None), &self.body).await?;
        // 202 says that the reader was between two polls.
        let status = self.connection.answer().await?.status;
        ensure!(matches!(status, 201 | 202), "a send was answered with {status}");
        Ok(())
    }
}
