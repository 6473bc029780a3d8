//! Schedules that put their jobs in the queue under test.

use std::io::Write;

use anyhow::Result;
use futures_util::future::try_join_all;
use jiff::Timestamp;

use super::anteroom::Queue;
use crate::ledger::Ledger;
use crate::net::http::{Connection, Request};

/// Schedules are put one to a request, so it takes many connections to fill a commit.
const FILLING_CONNECTIONS: usize = 64;

pub struct Schedules<'a> {
    queue: &'a Queue,
    token: String,
    /// Sets these names apart from those of an earlier round.
    prefix: u32,
}

impl<'a> Schedules<'a> {
    pub async fn on(queue: &'a Queue, prefix: u32) -> Result<Self> {
        let token = queue.server.issue_token(&["schedules/*:manage", "queues/*:put"]).await?;
        Ok(Self { queue, token, prefix })
    }

    /// Makes `count` one-off schedules, each named after its payload's number, which `due` gets too.
    pub async fn fill(&self, count: usize, ledger: &Ledger, due: impl Fn(usize) -> Timestamp) -> Result<()> {
        let total = ledger.issued() + count;
        let fillers = (0..FILLING_CONNECTIONS).map(async |_| {
            let mut connection = self.queue.server.connect().await?;
            while ledger.issued() < total {
                self.put(&mut connection, ledger.issued(), due(ledger.issued()), ledger, 201).await?;
            }
            anyhow::Ok(())
        });
        try_join_all(fillers).await.map(drop)
    }

    pub fn request(&self, method: &str, number: usize) -> Request {
        Request::new(&format!("{method} /v1/schedules/order-{}-{number}", self.prefix), Some(&self.token))
    }

    pub async fn put(
        &self,
        connection: &mut Connection,
        number: usize,
        due: Timestamp,
        ledger: &Ledger,
        expected: u16,
    ) -> Result<()> {
        let mut body = Vec::with_capacity(400);
        write!(body, r#"{{"target":{{"queue":"bench"}},"at":"{due}","payload":"#)?;
        ledger.issue(due, &mut body);
        body.push(b'}');
        connection.send(&self.request("PUT", number), &body, expected).await.map(drop)
    }
}
