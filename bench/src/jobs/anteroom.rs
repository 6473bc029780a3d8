//! Jobs in one Anteroom queue.

use std::io::Write;
use std::time::Duration;

use anteroom_client::api::MAX_BATCH;
use anyhow::{Context, Result, ensure};
use futures_util::future::try_join_all;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Client, Load};
use crate::compare::Side;
use crate::ledger::Ledger;
use crate::net::http::{Connection, Request};
use crate::options::{Options, Program};
use crate::servers::anteroom::{Anteroom, DESCRIPTION};

pub const QUEUE: &str = "/v1/queues/bench";
const FILLING_CONNECTIONS: usize = 4;

pub fn side(options: &Options, load: Load) -> Side<'_> {
    Side::new(Program::Anteroom, "Anteroom", async move || {
        let queue = Queue::start(options).await?;
        let sample = load.measure(&queue.server.process, async |_| queue.worker().await).await?;
        queue.expect_count("running", 0).await?;
        Ok(sample)
    })
    .set_up(|| Ok(format!("{DESCRIPTION}; `claim` carries `complete`")))
}

/// A fresh server, and tokens for its queue.
pub struct Queue {
    pub server: Anteroom,
    pub worker_token: String,
    pub manager_token: String,
}

/// What a job has beside its payload.
pub enum Extra {
    Nothing,
    At(Timestamp),
    /// A field such as `group`, and the number that names its value.
    Named(&'static str, usize),
}

impl Queue {
    pub async fn start(options: &Options) -> Result<Self> {
        Self::on(Anteroom::start(options).await?).await
    }

    pub async fn on(server: Anteroom) -> Result<Self> {
        let worker_token = server.issue_token(&["queues/*:put", "queues/*:work"]).await?;
        let manager_token = server.issue_token(&["queues/*:manage"]).await?;
        Ok(Self { server, worker_token, manager_token })
    }

    pub async fn worker(&self) -> Result<Worker> {
        self.patient_worker(Duration::ZERO).await
    }

    /// A worker whose claims wait for a job.
    pub async fn patient_worker(&self, wait: Duration) -> Result<Worker> {
        let wait = if wait.is_zero() { String::new() } else { format!("?wait={}s", wait.as_secs()) };
        Ok(Worker {
            connection: self.server.connect().await?,
            put: Request::new(&format!("POST {QUEUE}/jobs"), Some(&self.worker_token)),
            claim: Request::new(&format!("POST {QUEUE}/claim{wait}"), Some(&self.worker_token)),
            body: Vec::new(),
            held: Vec::new(),
        })
    }

    /// Puts `count` jobs as fast as the server takes them. `extra` gets each payload's number.
    pub async fn fill(&self, count: usize, ledger: &Ledger, extra: impl Fn(usize) -> Extra) -> Result<()> {
        let total = ledger.issued() + count;
        let fillers = (0..FILLING_CONNECTIONS).map(async |_| {
            let mut worker = self.worker().await?;
            while ledger.issued() < total {
                worker.put_with((total - ledger.issued()).min(MAX_BATCH), ledger, &extra).await?;
            }
            anyhow::Ok(())
        });
        try_join_all(fillers).await?;
        Ok(())
    }

    pub async fn expect_count(&self, state: &str, expected: usize) -> Result<()> {
        let request = Request::new(&format!("GET {QUEUE}"), Some(&self.manager_token));
        let queue = self.server.connect().await?.json(&request, b"", 200).await?;
        let count = queue["counts"][state].as_u64().with_context(|| format!("no count of {state} jobs in {queue}"))?;
        ensure!(count == expected as u64, "{count} jobs are {state}, not {expected}");
        Ok(())
    }
}

pub struct Worker {
    connection: Connection,
    put: Request,
    claim: Request,
    body: Vec<u8>,
    /// Leases, as the inside of a JSON array.
    held: Vec<u8>,
}

#[derive(Deserialize)]
pub struct Claimed<'a> {
    #[serde(borrow)]
    pub jobs: Vec<ClaimedJob<'a>>,
    #[serde(default)]
    refused: Vec<&'a str>,
}

#[derive(Deserialize)]
pub struct ClaimedJob<'a> {
    #[serde(borrow)]
    pub lease: &'a RawValue,
    pub payload: &'a RawValue,
}

impl Worker {
    /// Puts one job alone or several as a batch, and gives the answer. `extra` gets each payload's number.
    pub async fn put_with(&mut self, count: usize, ledger: &Ledger, extra: impl Fn(usize) -> Extra) -> Result<&[u8]> {
        let (body, now) = (&mut self.body, Timestamp::now());
        body.clear();
        for index in 0..count {
            body.extend_from_slice(if index == 0 { b"[{" } else { b",{" });
            let mut due = now;
            match extra(ledger.issued()) {
                Extra::Nothing => {}
                Extra::At(at) => {
                    due = at;
                    write!(body, r#""at":"{at}","#)?;
                }
                Extra::Named(field, number) => write!(body, r#""{field}":"n{number}","#)?,
            }
            body.extend_from_slice(br#""payload":"#);
            ledger.issue(due, body);
            body.push(b'}');
        }
        body.push(b']');
        let body = if count == 1 { &body[1..body.len() - 1] } else { body };
        self.connection.send(&self.put, body, 201).await
    }

    /// Hands over the lease of the one job that this worker holds.
    pub fn take_lease(&mut self) -> Result<String> {
        serde_json::from_slice(&std::mem::take(&mut self.held)).context("the claim did not give one job")
    }
}

impl Client for Worker {
    async fn put(&mut self, count: usize, ledger: &Ledger) -> Result<()> {
        self.put_with(count, ledger, |_| Extra::Nothing).await.map(drop)
    }

    async fn exchange(&mut self, max: usize, ledger: &Ledger) -> Result<usize> {
        self.body.clear();
        write!(self.body, r#"{{"max":{max},"complete":["#)?;
        self.body.append(&mut self.held);
        self.body.extend_from_slice(b"]}");
        let answer = self.connection.send(&self.claim, &self.body, 200).await?;
        let now = Timestamp::now();
        let claimed: Claimed = serde_json::from_str(str::from_utf8(answer)?)?;
        ensure!(claimed.refused.is_empty(), "{} completions were refused", claimed.refused.len());
        for job in &claimed.jobs {
            ledger.receive(job.payload.get().as_bytes(), now)?;
            self.held.extend_from_slice(job.lease.get().as_bytes());
            self.held.push(b',');
        }
        self.held.pop();
        Ok(claimed.jobs.len())
    }
}
