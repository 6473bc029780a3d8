use std::time::Instant;

use anyhow::{Result, ensure};
use futures_util::future::try_join_all;
use jiff::Timestamp;

use super::batches;
use crate::compare::{Side, race};
use crate::jobs::anteroom::Queue;
use crate::jobs::{Client, Load, redis, timers};
use crate::ledger::Ledger;
use crate::options::{Options, Program};
use crate::process::Meter;
use crate::sample::{Figure, P50, P99, PEAK_MEMORY, RATE, SERVER_CPU, Sample};
use crate::servers::anteroom::DESCRIPTION;
use crate::units::{Unit, count};

const WORK_RATE: Figure = Figure::new("Working alone", Unit::PerSecond);

pub async fn run(options: &Options) -> Result<()> {
    let (size, load) = (options.sized(5_000_000), batches::load(options));
    println!(
        "Anteroom gets {} jobs with random due times in the past, so that they end in an order unrelated to their \
         place on disk. Then {} connections claim and complete them {} at a time. The jobs are put once, \
         and each round works off an equal share. Rate and CPU cover putting and working, and our p50 and p99 are \
         those of a claim. Redis runs `batches`, in order and without a backlog, for scale.\n",
        count(size),
        load.connections,
        load.batch,
    );
    let (queue, ledger, now) = (Queue::start(options).await?, Ledger::default(), Timestamp::now());
    let meter = Meter::start(&queue.server.process)?;
    queue.fill(size, &ledger, |_| timers::past(now)).await?;
    let (putting, share) = (meter.finish(size)?, size.div_ceil(options.rounds() as usize));
    let ours = Side::new(Program::Anteroom, "Anteroom", async || {
        let working = work_off(&queue, &ledger, share, load).await?;
        let both = |figure| [&putting, &working].map(|sample| sample.get(figure).expect("a meter gives it"));
        let ([put_rate, work_rate], [put_cpu, work_cpu]) = (both(RATE), both(SERVER_CPU));
        let rate = 1.0 / (1.0 / put_rate + 1.0 / work_rate);
        Ok(working.with(RATE, rate).with(WORK_RATE, work_rate).with(SERVER_CPU, put_cpu + work_cpu))
    });
    let sides =
        [ours.set_up(|| Ok(DESCRIPTION.to_owned()))].into_iter().chain(redis::sides(options, load, 0.1, 0.25).take(1));
    let work = format!("{} jobs out of order (Redis: in order)", count(size));
    race(options, &work, &[RATE, WORK_RATE, P50, P99, SERVER_CPU, PEAK_MEMORY], sides.collect()).await?;
    if options.includes(Program::Anteroom) {
        ensure!(ledger.share_in_order() < 0.75, "the jobs were handed out in the order they were put, not by due time");
        ledger.close()?;
    }
    Ok(())
}

/// Works off about `share` jobs, or the rest.
async fn work_off(queue: &Queue, ledger: &Ledger, share: usize, load: Load) -> Result<Sample> {
    let (before, meter) = (ledger.outstanding(), Meter::start(&queue.server.process)?);
    let workers = (0..load.connections).map(async |_| {
        let (mut worker, mut claims) = (queue.worker().await?, Vec::new());
        while before - ledger.outstanding() < share {
            let sent = Instant::now();
            let claimed = worker.exchange(load.batch, ledger).await?;
            claims.push(sent.elapsed().as_secs_f64());
            if claimed == 0 {
                break;
            }
        }
        worker.exchange(0, ledger).await.map(|_| claims)
    });
    let claims = try_join_all(workers).await?.concat();
    Ok(meter.finish(before - ledger.outstanding())?.with_latencies(claims))
}
