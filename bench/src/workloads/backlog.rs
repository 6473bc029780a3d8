use std::time::Instant;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::jobs::anteroom::{Extra, Queue};
use crate::ledger::Ledger;
use crate::net::http::Request;
use crate::options::Options;
use crate::process::Usage;
use crate::report;
use crate::sample::{Figure, Sample};
use crate::units::{Unit, count};

const PUT_RATE: Figure = Figure::new("Put", Unit::PerSecond);
const BEFORE: Figure = Figure::new("Memory each", Unit::Bytes);
const PEAK_BEFORE: Figure = Figure::new("Peak memory while filling", Unit::Bytes);
const RESTART: Figure = Figure::new("Serving again after", Unit::Seconds);
const AFTER: Figure = Figure::new("Memory each after the restart", Unit::Bytes);
const PEAK_AFTER: Figure = Figure::new("Peak memory while restarting", Unit::Bytes);
const LIMITS: &[(Figure, f64)] = &[(BEFORE, 150.0), (RESTART, 15.0), (AFTER, 150.0)];

/// Jobs, spread through the backlog, whose payloads are read back after the restart.
const WITNESSES: usize = 100;

pub async fn run(options: &Options) -> Result<()> {
    let size = options.sized(10_000_000);
    println!(
        "One queue gets {} jobs, once, and the server restarts in each round. Memory is its whole resident size \
         divided by that number. A restart runs from starting the process, with its files in the page cache, until it \
         answers with the queue's full count. `timer-stream` does the same with timers.\n",
        count(size),
    );
    Backlog::fill(options, size, "ready", |_| Extra::Nothing).await?.judge(options, "waiting jobs").await
}

/// A server with many jobs in one state.
pub struct Backlog {
    pub queue: Queue,
    ledger: Ledger,
    state: &'static str,
    /// Ids, with the numbers of their payloads.
    witnesses: Vec<(String, usize)>,
    put_rate: f64,
    filled: Usage,
}

impl Backlog {
    pub async fn fill(
        options: &Options,
        size: usize,
        state: &'static str,
        extra: impl Fn(usize) -> Extra,
    ) -> Result<Self> {
        let (queue, ledger) = (Queue::start(options).await?, Ledger::default());
        let mut witnesses = Vec::new();
        let start = Instant::now();
        for part in 1..=WITNESSES {
            queue.fill(size * part / WITNESSES - ledger.issued() - 1, &ledger, &extra).await?;
            let job: Value = serde_json::from_slice(queue.worker().await?.put_with(1, &ledger, &extra).await?)?;
            witnesses.push((job["id"].as_str().context("a new job has no id")?.to_owned(), ledger.issued() - 1));
        }
        let (put_rate, filled) = (size as f64 / start.elapsed().as_secs_f64(), queue.server.process.usage()?);
        queue.expect_count(state, size).await?;
        Ok(Self { queue, ledger, state, witnesses, put_rate, filled })
    }

    /// Restarts the server in each round, and prints the medians. `what` names the jobs.
    pub async fn judge(mut self, options: &Options, what: &str) -> Result<()> {
        let (subject, mut rounds) = (format!("{} {what}", count(self.ledger.issued())), Vec::new());
        for round in 1..=options.rounds() {
            let sample = self.restart().await?;
            report::progress(&subject, round, &sample);
            rounds.push(sample);
        }
        report::against_limits(&subject, &Sample::median(&rounds), LIMITS);
        Ok(())
    }

    async fn restart(&mut self) -> Result<Sample> {
        let (queue, size) = (&mut self.queue, self.ledger.issued());
        queue.server.restart().await?;
        let ready = Instant::now();
        queue.expect_count(self.state, size).await?;
        let restart = queue.server.ready_after + ready.elapsed();
        let mut connection = queue.server.connect().await?;
        for (id, number) in &self.witnesses {
            let request = Request::new(&format!("GET /v1/jobs/{id}"), Some(&queue.worker_token));
            let payload = connection.json(&request, b"", 200).await?["payload"].to_string();
            anyhow::ensure!(
                self.ledger.recognise(payload.as_bytes())? == *number,
                "job {id} has another job's payload"
            );
        }
        let after = queue.server.process.usage()?;
        Ok(Sample::default()
            .with(PUT_RATE, self.put_rate)
            .with(BEFORE, self.filled.resident / size as f64)
            .with(PEAK_BEFORE, self.filled.peak_resident)
            .with(RESTART, restart.as_secs_f64())
            .with(AFTER, after.resident / size as f64)
            .with(PEAK_AFTER, after.peak_resident))
    }
}
