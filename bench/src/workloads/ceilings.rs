//! Parts of the work with the rest left out, which show how fast the whole could be at best.

use std::time::{Duration, Instant};

use anteroom_store::{Commit, SqliteStore, Store};
use anyhow::Result;
use bytes::Bytes;
use futures_util::future::try_join_all;

use super::batches;
use crate::compare::{Side, compare};
use crate::jobs::{COLUMNS, redis};
use crate::ledger::PAYLOAD_BYTES;
use crate::net::http::Request;
use crate::net::{Wire, resp};
use crate::options::{Options, Program};
use crate::process::{Meter, Process, Usage};
use crate::sample::{RATE, SERVER_CPU, Sample};
use crate::servers::{self, anteroom::Anteroom};

const CONNECTIONS: usize = 64;
/// What a commit of `batches` holds on average.
const COMMIT_JOBS: usize = 160;
const COMMIT_RECORD_BYTES: usize = 30_000;

pub async fn round_trips(options: &Options) -> Result<()> {
    let length = options.round_length();
    println!(
        "{CONNECTIONS} connections make the cheapest call there is, for {length:?} after a warm-up. Nothing is \
         stored. A whole job, one by one, takes two round trips.\n"
    );
    let ours = Side::new(Program::Anteroom, "Anteroom", async || {
        let (server, request) = (Anteroom::start(options).await?, Request::new("GET /healthz", None));
        let connections = try_join_all((0..CONNECTIONS).map(|_| server.connect())).await?;
        repeat(&server.process, connections, length, async |to| to.send(&request, b"", 200).await.map(drop)).await
    });
    let theirs = Side::new(Program::Redis, "Redis", async || {
        let server = servers::redis::start(options, &[]).await?;
        let wires = try_join_all((0..CONNECTIONS).map(|_| Wire::connect(server.address))).await?;
        repeat(&server.process, wires, length, async |wire| resp::call(wire, &["PING"]).await).await
    });
    let sides = vec![ours.set_up(|| Ok("`GET /healthz`".into())), theirs.set_up(|| Ok("`PING`".into()))];
    compare(options, COLUMNS, sides).await
}

async fn repeat<C>(
    server: &Process,
    mut connections: Vec<C>,
    length: Duration,
    call: impl AsyncFn(&mut C) -> Result<()>,
) -> Result<Sample> {
    let mut sample = Sample::default();
    // The first is the warm-up.
    for length in [length / 6, length] {
        let (meter, end) = (Meter::start(server)?, Instant::now() + length);
        let callers = connections.iter_mut().map(|connection| call_until(end, connection, &call));
        let times = try_join_all(callers).await?.concat();
        sample = meter.finish(times.len())?.with_latencies(times);
    }
    Ok(sample)
}

/// Gives the seconds that each call took.
async fn call_until<C>(
    end: Instant,
    connection: &mut C,
    call: &impl AsyncFn(&mut C) -> Result<()>,
) -> Result<Vec<f64>> {
    let (mut times, mut last) = (Vec::new(), Instant::now());
    while last < end {
        call(connection).await?;
        let sent = std::mem::replace(&mut last, Instant::now());
        times.push((last - sent).as_secs_f64());
    }
    Ok(times)
}

pub async fn bare_log(options: &Options) -> Result<()> {
    let load = batches::load(options);
    println!(
        "Our SQLite store alone, without rules, JSON, HTTP or reads, takes one synced commit after another for {:?}. \
         Each has the size of {COMMIT_JOBS} whole jobs, and the rate counts those. Redis runs all of `batches`.\n",
        load.length,
    );
    let ours = Side::new(Program::Anteroom, "The store alone", async || append_for(load.length, options));
    let ours = ours.set_up(|| Ok("inside the driver, with the server's settings".into()));
    let theirs = redis::sides(options, load, 1.3, 2.0).take(1);
    compare(options, &[RATE, SERVER_CPU], [ours].into_iter().chain(theirs).collect()).await
}

fn append_for(length: Duration, options: &Options) -> Result<Sample> {
    let folder = options.scratch()?;
    let store = SqliteStore::open(folder.path())?;
    let log = store.open("default")?;
    let mut head = log.load(&mut |_, _| Ok(()))?;
    let noise = anteroom_testkit::files::noise;
    let pack = Bytes::from(noise(COMMIT_JOBS * PAYLOAD_BYTES));
    let mut commit = Commit { changes: noise(COMMIT_RECORD_BYTES), ..Commit::default() };
    let cpu = || Usage::of(std::process::id()).map(|usage| usage.cpu);
    let (start, cpu_before, mut jobs) = (Instant::now(), cpu()?, 0);
    while start.elapsed() < length {
        commit.packs = vec![((jobs * PAYLOAD_BYTES) as u64, pack.clone())];
        head = log.append(head, &commit)?;
        jobs += COMMIT_JOBS;
    }
    let rate = jobs as f64 / start.elapsed().as_secs_f64();
    Ok(Sample::default().with(RATE, rate).with(SERVER_CPU, (cpu()? - cpu_before) / jobs as f64))
}
