use std::cell::Cell;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::compare::alone;
use crate::jobs::anteroom::{Extra, Queue};
use crate::jobs::{self, Client};
use crate::ledger::Ledger;
use crate::options::Options;
use crate::sample::{Figure, Sample};
use crate::servers::postgres::Database;
use crate::units::{Unit, count};

const PLANNED: Figure = Figure::new("Longest pause, across a stop", Unit::Seconds);
const CRASH: Figure = Figure::new("Serving again, after a kill", Unit::Seconds);
const PATIENCE: Duration = Duration::from_secs(60);

pub async fn run(options: &Options) -> Result<()> {
    let records = options.sized(100_000);
    println!(
        "A namespace holds {} waiting jobs. Its owner is stopped, or killed, while a client puts one job after another \
         through a second node. Settings are the defaults. Afterwards every job is checked to arrive unchanged.\n",
        count(records),
    );
    alone(options, "Failover", &[(PLANNED, 1.0), (CRASH, 5.0)], async || {
        let (planned, crash) = (round(options, records, true).await?, round(options, records, false).await?);
        Ok(Sample::default().with(PLANNED, planned.as_secs_f64()).with(CRASH, crash.as_secs_f64()))
    })
    .await
}

async fn round(options: &Options, records: usize, is_planned: bool) -> Result<Duration> {
    let (database, ledger) = (Database::start(options)?, Ledger::default());
    let mut queue = Queue::on(database.node(options).await?).await?;
    queue.fill(records, &ledger, |_| Extra::Nothing).await?;
    let mut owner = std::mem::replace(&mut queue.server, database.node(options).await?);
    let mut worker = queue.worker().await?;
    worker.put(1, &ledger).await?;

    let (has_ended, mut answered_at) = (Cell::new(false), Instant::now());
    let ending = async {
        if is_planned {
            owner.process.stop().await?;
        }
        drop(owner);
        // Lets the other node see the connections close, so that no put has an unknown outcome.
        tokio::time::sleep(Duration::from_millis(50)).await;
        has_ended.set(true);
        anyhow::Ok(())
    };
    let putting = async {
        let (start, mut longest) = (Instant::now(), Duration::ZERO);
        loop {
            let is_last = has_ended.get();
            if is_planned || is_last {
                worker.put(1, &ledger).await?;
                longest = longest.max(std::mem::replace(&mut answered_at, Instant::now()).elapsed());
            }
            if is_last {
                return Ok(longest);
            }
            ensure!(start.elapsed() < PATIENCE, "the owner has not ended");
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    let (_, longest) = tokio::try_join!(ending, putting)?;
    jobs::drain(&mut worker, 1000, &ledger).await?;
    ledger.close()?;
    Ok(longest)
}
