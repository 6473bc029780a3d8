use std::time::Instant;

use anyhow::{Result, ensure};
use futures_util::future::try_join_all;
use jiff::Timestamp;

use super::batches;
use crate::compare::{Side, compare};
use crate::jobs::anteroom::Queue;
use crate::jobs::{Client, Load, redis, timers};
use crate::ledger::Ledger;
use crate::options::{Options, Program};
use crate::process::Meter;
use crate::report::{Unit, count};
use crate::sample::{Figure, PEAK_MEMORY, RATE, SERVER_CPU, Sample, percentile};
use crate::servers::anteroom::DESCRIPTION;

const WORK_RATE: Figure = Figure::new("Working alone", Unit::PerSecond);
const CLAIM_P50: Figure = Figure::new("Claim p50", Unit::Seconds);
const CLAIM_P99: Figure = Figure::new("Claim p99", Unit::Seconds);

pub async fn run(options: &Options) -> Result<()> {
    let (size, load) = (options.sized(5_000_000), batches::load(options));
    println!(
        "Anteroom gets {} jobs with random due times in the past, so that they end in an order unrelated to their \
         place on disk. Then {} connections claim and complete them {} at a time. The rate covers putting and \
         working. Redis runs `batches`, in order and without a backlog, for scale.\n",
        count(size),
        load.connections,
        load.batch,
    );
    let ours = Side::new(Program::Anteroom, "Anteroom", async || round(options, size, load).await);
    let sides = vec![ours.set_up(|| Ok(DESCRIPTION.to_owned())), redis::side(options, load).must_lead_by(0.1, 0.25)];
    compare(options, &[RATE, WORK_RATE, CLAIM_P50, CLAIM_P99, SERVER_CPU, PEAK_MEMORY], sides).await
}

async fn round(options: &Options, size: usize, load: Load) -> Result<Sample> {
    let (queue, ledger, now) = (Queue::start(options).await?, Ledger::default(), Timestamp::now());
    let meter = Meter::start(&queue.server.process)?;
    queue.fill(size, &ledger, |_| timers::past(now)).await?;

    let start = Instant::now();
    let workers = (0..load.connections).map(async |_| {
        let (mut worker, mut claims) = (queue.worker().await?, Vec::new());
        loop {
            let sent = Instant::now();
            let claimed = worker.exchange(load.batch, &ledger).await?;
            claims.push(sent.elapsed().as_secs_f64());
            if claimed == 0 {
                return anyhow::Ok(claims);
            }
        }
    });
    let mut claims = try_join_all(workers).await?.concat();
    let sample = meter.finish(size)?.with(WORK_RATE, size as f64 / start.elapsed().as_secs_f64());

    ensure!(ledger.share_in_order() < 0.75, "the jobs were handed out in the order they were put, not by due time");
    ledger.close()?;
    Ok(sample.with(CLAIM_P50, percentile(&mut claims, 50)).with(CLAIM_P99, percentile(&mut claims, 99)))
}
