use anteroom_client::api::MAX_BATCH;
use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::net::http::{Connection, Request};
use crate::options::Options;
use crate::servers::anteroom::Anteroom;
use crate::tenfold::{PAGE, Subject, TURNS, Times, compare_sizes};

const MAILBOX: &str = "/v1/mailboxes/bench";

/// What grows.
#[derive(Clone, Copy, PartialEq)]
enum Dimension {
    /// Other mailboxes, with a message each.
    Mailboxes,
    Depth,
    History,
}

pub async fn run(options: &Options) -> Result<()> {
    println!(
        "Two servers differ tenfold in one respect. One connection makes each call {TURNS} times a round, leaving the \
         depth level; the figure is the median time of a call. Lists ask for {PAGE} items.\n"
    );
    for (dimension, name, full) in [
        (Dimension::Mailboxes, "Mailboxes", 100_000),
        (Dimension::Depth, "Queued messages", 100_000),
        (Dimension::History, "Ended messages", 100_000),
    ] {
        let prepare = async |size| Mailbox::prepare(options, dimension, size).await;
        compare_sizes(options, name, options.sized(full), prepare).await?;
    }
    Ok(())
}

struct Mailbox {
    connection: Connection,
    token: String,
    _server: Anteroom,
}

impl Mailbox {
    async fn prepare(options: &Options, dimension: Dimension, size: usize) -> Result<Self> {
        let server = Anteroom::start(options).await?;
        let (connection, token) = (server.connect().await?, server.issue_token(&["mailboxes/*:manage"]).await?);
        let mut mailbox = Self { connection, token, _server: server };
        let settings = json!({"max_depth": size + 2 * PAGE}).to_string();
        mailbox.connection.send(&mailbox.request(&format!("PUT {MAILBOX}")), settings.as_bytes(), 201).await?;
        let own = |_| "bench".to_owned();
        match dimension {
            Dimension::Mailboxes => mailbox.fill(size, |number| format!("m{number}")).await?,
            Dimension::Depth => mailbox.fill(size, own).await?,
            Dimension::History => {
                mailbox.fill(size, own).await?;
                let read = mailbox.request(&format!("GET {MAILBOX}/messages?ack=auto&max={MAX_BATCH}"));
                while mailbox.connection.json(&read, b"", 200).await?["messages"][0].is_object() {}
            }
        }
        mailbox.fill(PAGE, own).await?;
        Ok(mailbox)
    }

    fn request(&self, call: &str) -> Request {
        Request::new(call, Some(&self.token))
    }

    async fn fill(&mut self, count: usize, mailbox: impl Fn(usize) -> String) -> Result<()> {
        for first in (0..count).step_by(MAX_BATCH) {
            let message = |number| json!({"mailbox": mailbox(number), "payload": number});
            let batch: Value = (first..count.min(first + MAX_BATCH)).map(message).collect();
            self.connection.send(&self.request("POST /v1/messages"), batch.to_string().as_bytes(), 201).await?;
        }
        Ok(())
    }

    async fn time(&mut self, times: &mut Times, name: &'static str, call: &str, body: &str) -> Result<Value> {
        let (request, status) = (self.request(call), if name == "Send" { 201 } else { 200 });
        Ok(serde_json::from_slice(times.of(name, self.connection.send(&request, body.as_bytes(), status)).await?)?)
    }

    /// Gives the new message's path.
    async fn send(&mut self, times: &mut Times) -> Result<String> {
        let sent = self.time(times, "Send", &format!("POST {MAILBOX}/messages"), r#"{"payload":1}"#).await?;
        Ok(format!("/v1/messages/{}", sent["id"].as_str().context("a new message has no id")?))
    }
}

impl Subject for Mailbox {
    /// Two messages are sent, one is acknowledged and one withdrawn.
    async fn turn(&mut self, times: &mut Times) -> Result<()> {
        let stays = self.send(times).await?;
        self.time(times, "Read a message", &format!("GET {stays}"), "").await?;
        let delivery = self.time(times, "Receive", &format!("GET {MAILBOX}/messages?ack=&max=1"), "").await?;
        let cursor = json!({"cursor": delivery["cursor"]}).to_string();
        self.time(times, "Acknowledge", &format!("POST {MAILBOX}/ack"), &cursor).await?;
        let leaves = self.send(times).await?;
        self.time(times, "Withdraw", &format!("DELETE {leaves}"), "").await?;

        self.time(times, "Read the mailbox", &format!("GET {MAILBOX}"), "").await?;
        let queued = format!("GET /v1/messages?mailbox=bench&state=queued&limit={PAGE}");
        self.time(times, "List queued messages", &queued, "").await?;
        self.time(times, "List mailboxes", &format!("GET /v1/mailboxes?limit={PAGE}"), "").await.map(drop)
    }
}
