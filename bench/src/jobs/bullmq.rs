//! Runs the Node driver in `bench/bullmq` against a fresh Redis.

use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

use super::Load;
use super::timers::Timers;
use crate::compare::Side;
use crate::ledger::PAYLOAD_BYTES;
use crate::options::{Options, Program};
use crate::process::Meter;
use crate::sample::{DRIVER_CPU, RATE, Sample};
use crate::servers::redis;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/bullmq");
/// One worker fetches its jobs in sequence. Several were half as fast again, and more than eight gained nothing.
const WORKERS: usize = 8;
const TIMER_CONCURRENCY: usize = 25;

/// A quiet Redis ends a blocking wait only on its tick, which by default comes 10 times a second. This is the most.
pub const FAST_TICK: &[(&str, &str)] = &[("hz", "500")];

pub fn side(options: &Options, load: Load) -> Side<'_> {
    assert_eq!(load.batch, 1);
    let (producers, concurrency) = (load.connections, load.connections / WORKERS);
    let task = json!({
        "kind": "jobs",
        "producers": producers,
        "concurrency": concurrency,
        "warmUpMs": load.warm_up().as_millis(),
        "lengthMs": load.length.as_millis(),
    });
    Side::new(Program::Bullmq, "BullMQ", async move || run(options, &[], task.clone()).await)
        .set_up(move || Ok(format!("{}; {producers} loops of `add` share one connection", describe(concurrency, &[])?)))
}

pub fn timer_side<'a>(
    options: &'a Options,
    name: &'static str,
    redis_settings: &'a [(&str, &str)],
    timers: Timers,
) -> Side<'a> {
    let task = json!({
        "kind": "timers",
        "count": timers.count,
        "concurrency": TIMER_CONCURRENCY,
        "spacingMs": timers.spacing.as_millis(),
        "leadMs": timers.lead(Duration::from_micros(120)).as_millis(),
    });
    Side::new(Program::Bullmq, name, async move || run(options, redis_settings, task.clone()).await)
        .set_up(|| describe(TIMER_CONCURRENCY, redis_settings))
}

fn describe(concurrency: usize, redis_settings: &[(&str, &str)]) -> Result<String> {
    let package = std::fs::read(format!("{FOLDER}/node_modules/bullmq/package.json"));
    let package: Value = serde_json::from_slice(&package.context("BullMQ is missing; scripts/bench installs it")?)?;
    Ok(format!(
        "BullMQ {} in one Node process, {WORKERS} workers with `concurrency: {concurrency}`, and \
         `removeOnComplete`, on {}; the server's figures are Redis's alone",
        package["version"].as_str().context("BullMQ's package has no version")?,
        redis::describe(redis_settings)?,
    ))
}

/// In seconds.
#[derive(Deserialize)]
struct Outcome {
    elapsed: f64,
    cpu: f64,
    delays: Vec<f64>,
}

async fn run(options: &Options, redis_settings: &[(&str, &str)], mut task: Value) -> Result<Sample> {
    let server = redis::start(options, redis_settings).await?;
    task["port"] = server.address.port().into();
    task["workers"] = WORKERS.into();
    task["payloadBytes"] = PAYLOAD_BYTES.into();
    let mut command = Command::new("node");
    command.arg(format!("{FOLDER}/driver.js")).arg(task.to_string()).stdout(Stdio::piped()).kill_on_drop(true);
    let mut node = command.spawn().context("cannot start node")?;
    let mut lines = BufReader::new(node.stdout.take().expect("it is piped")).lines();
    let mut next_line = async || lines.next_line().await?.context("the Node driver failed; its error is above");

    ensure!(next_line().await? == "measuring", "the Node driver printed something unexpected");
    let meter = Meter::start(&server.process)?;
    let outcome: Outcome = serde_json::from_str(&next_line().await?)?;
    let jobs = outcome.delays.len();
    let sample = meter.finish(jobs)?;
    ensure!(node.wait().await?.success(), "the Node driver failed; its error is above");
    let sample = sample.with(RATE, jobs as f64 / outcome.elapsed).with(DRIVER_CPU, outcome.cpu / jobs as f64);
    Ok(sample.with_latencies(outcome.delays))
}
