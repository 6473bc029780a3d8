//! The ways in which an item is taken. Each goes on until it is dropped, and checks every payload.

use std::process::Stdio;
use std::sync::Arc;

use anteroom_client::api::Json;
use anteroom_client::{Done, Failed, Task};
use anyhow::{Context, Result, bail, ensure};
use futures_util::future::try_join_all;
use futures_util::stream::{FuturesUnordered, StreamExt};
use serde_json::json;
use tokio::net::{TcpListener, TcpSocket, TcpStream};

use super::Place;
use crate::jobs::anteroom::Claimed;
use crate::mailboxes::anteroom::Device;
use crate::mailboxes::{Reader, Transport};
use crate::net::http::Request;
use crate::net::{Stream, Wire};

#[derive(Clone, Copy)]
pub enum Interface {
    Claims,
    Client,
    Command,
    Webhook,
    Mailbox(Transport),
}

pub const INTERFACES: [(&str, Interface); 7] = [
    ("HTTP claims", Interface::Claims),
    ("Rust worker", Interface::Client),
    ("`anteroom work`", Interface::Command),
    ("Webhooks", Interface::Webhook),
    ("Long polls", Interface::Mailbox(Transport::Poll)),
    ("Event streams", Interface::Mailbox(Transport::Events)),
    ("WebSockets", Interface::Mailbox(Transport::WebSocket)),
];

impl Interface {
    pub fn is_mailbox(self) -> bool {
        matches!(self, Self::Mailbox(_))
    }

    pub async fn take(self, place: &Place<'_>) -> Result<()> {
        match self {
            Self::Claims => try_join_all((0..place.senders).map(|_| claim(place))).await.map(drop),
            Self::Client => work_in_rust(place).await,
            Self::Command => work_by_command(place).await,
            // The server brings them to the `Hooks`.
            Self::Webhook => std::future::pending().await,
            Self::Mailbox(transport) => {
                let mut device = Device::open(&place.stage.server, place.token, &place.name, transport).await?;
                loop {
                    device.receive(|payload| check(payload, place.payload)).await?;
                }
            }
        }
    }
}

fn check(arrived: &[u8], sent: &str) -> Result<()> {
    ensure!(arrived == sent.as_bytes(), "a payload arrived that was never sent");
    Ok(())
}

async fn claim(place: &Place<'_>) -> Result<()> {
    let request = Request::new(&format!("POST /v1/queues/{}/claim?wait=60s", place.name), Some(place.token));
    let (mut connection, mut held) = (place.stage.server.connect().await?, String::new());
    loop {
        let answer = connection.send(&request, format!(r#"{{"complete":[{held}]}}"#).as_bytes(), 200).await?;
        let claimed: Claimed = serde_json::from_slice(answer)?;
        held.clear();
        for job in claimed.jobs {
            check(job.payload.get().as_bytes(), place.payload)?;
            held += job.lease.get();
        }
    }
}

async fn work_in_rust(place: &Place<'_>) -> Result<()> {
    let (server, sent) = (&place.stage.server, Arc::<str>::from(place.payload));
    let client = server.client(place.token)?;
    let worker = client.worker(place.name.parse().map_err(anyhow::Error::msg)?).concurrency(place.senders);
    let handle = move |task: Task<Json>| {
        let checked = check(task.payload.as_str().as_bytes(), &sent);
        std::future::ready(checked.map(|()| Done::default()).map_err(|why| Failed::new(why.to_string()).for_good()))
    };
    worker.run(handle).await?;
    Ok(())
}

async fn work_by_command(place: &Place<'_>) -> Result<()> {
    let mut command = place.stage.server.client_command();
    command.env("ANTEROOM_TOKEN", place.token).stdin(Stdio::null());
    command.args(["work", &place.name, "--quiet", "--concurrency", &place.senders.to_string(), "--", "cat"]);
    bail!("`anteroom work` ended: {}", String::from_utf8_lossy(&command.output().await?.stderr))
}

/// A receiver of webhooks that keeps its connections.
pub struct Hooks(TcpListener);

impl Hooks {
    pub async fn listen() -> Result<Self> {
        let socket = TcpSocket::new_v4()?;
        socket.bind(([127, 0, 0, 1], 0).into())?;
        Ok(Self(socket.listen(4096)?))
    }

    pub async fn subscribe(&self, place: &Place<'_>) -> Result<()> {
        let request = Request::new(&format!("PUT /v1/queues/{}", place.name), Some(place.token));
        let settings = json!({"webhook": {"url": format!("http://{}/", self.0.local_addr()?)}});
        place.stage.server.connect().await?.perform(&request, settings.to_string().as_bytes()).await
    }

    pub async fn answer(&self, sent: &str) -> Result<()> {
        let mut open = FuturesUnordered::new();
        loop {
            tokio::select! {
                accepted = self.0.accept() => open.push(answer_all(accepted?.0, sent)),
                Some(ended) = open.next() => ended?,
            }
        }
    }
}

/// Until the sender closes the connection.
async fn answer_all(stream: TcpStream, sent: &str) -> Result<()> {
    stream.set_nodelay(true)?;
    let mut wire = Wire::over(Stream::Left(stream));
    while wire.line().await.is_ok() {
        let mut length = None;
        while let header @ [_, ..] = wire.line().await? {
            length = length.or(str::from_utf8(header)?.strip_prefix("content-length: ").map(str::parse).transpose()?);
        }
        check(wire.take(length.context("a webhook has no length")?).await?, sent)?;
        wire.out.extend(b"HTTP/1.1 204 No Content\r\n\r\n");
        wire.flush().await?;
    }
    Ok(())
}
