use std::time::Instant;

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde_json::Value;

use crate::compare::alone;
use crate::jobs::anteroom::{Extra, Queue};
use crate::jobs::timers;
use crate::ledger::Ledger;
use crate::net::http::Request;
use crate::options::Options;
use crate::report::{Unit, count};
use crate::sample::{Figure, Sample};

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
    let (size, now) = (options.sized(10_000_000), Timestamp::now());
    println!(
        "One queue gets {} jobs, or as many timers at random times within a year. Memory is the server's whole \
         resident size divided by that number. A restart runs from starting the process, with its files in the page \
         cache, until it answers with the queue's full count.\n",
        count(size),
    );
    alone(options, "Jobs", LIMITS, async || round(options, size, "ready", |_| Extra::Nothing).await).await?;
    alone(options, "Timers", LIMITS, async || round(options, size, "scheduled", |_| timers::distant(now)).await).await
}

async fn round(options: &Options, size: usize, state: &str, extra: impl Fn(usize) -> Extra) -> Result<Sample> {
    let (mut queue, ledger) = (Queue::start(options).await?, Ledger::default());
    let mut witnesses = Vec::new();
    let start = Instant::now();
    for part in 1..=WITNESSES {
        queue.fill(size * part / WITNESSES - ledger.issued() - 1, &ledger, &extra).await?;
        let job: Value = serde_json::from_slice(queue.worker().await?.put_with(1, &ledger, &extra).await?)?;
        witnesses.push((job["id"].as_str().context("a new job has no id")?.to_owned(), ledger.issued() - 1));
    }
    let put_rate = size as f64 / start.elapsed().as_secs_f64();
    let before = queue.server.process.usage()?;

    queue.server.restart().await?;
    let ready = Instant::now();
    queue.expect_count(state, size).await?;
    let restart = queue.server.ready_after + ready.elapsed();
    let mut connection = queue.server.connect().await?;
    for (id, number) in witnesses {
        let request = Request::new(&format!("GET /v1/jobs/{id}"), Some(&queue.worker_token));
        let payload = connection.json(&request, b"", 200).await?["payload"].to_string();
        anyhow::ensure!(ledger.recognise(payload.as_bytes())? == number, "job {id} has another job's payload");
    }
    let after = queue.server.process.usage()?;

    Ok(Sample::default()
        .with(PUT_RATE, put_rate)
        .with(BEFORE, before.resident / size as f64)
        .with(PEAK_BEFORE, before.peak_resident)
        .with(RESTART, restart.as_secs_f64())
        .with(AFTER, after.resident / size as f64)
        .with(PEAK_AFTER, after.peak_resident))
}
