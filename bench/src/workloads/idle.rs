use std::time::Duration;

use anyhow::Result;

use crate::compare::alone;
use crate::jobs::anteroom::Queue;
use crate::jobs::{self, Client};
use crate::ledger::Ledger;
use crate::options::Options;
use crate::sample::{Figure, Sample};
use crate::units::{MIB, Unit};

const FIRST_START: Figure = Figure::new("Ready, on a new folder", Unit::Seconds);
const RESTART: Figure = Figure::new("Ready, on a restart", Unit::Seconds);
const MEMORY: Figure = Figure::new("Resident memory", Unit::Bytes);
const WRITTEN: Figure = Figure::new("Written to disk", Unit::Bytes);
const CPU: Figure = Figure::new("CPU time", Unit::Seconds);
const LIMITS: &[(Figure, f64)] = &[(FIRST_START, 0.1), (RESTART, 0.1), (MEMORY, 30.0 * MIB), (WRITTEN, 0.0)];

/// Lets the writes that the job caused finish.
const SETTLE: Duration = Duration::from_millis(250);

pub async fn run(options: &Options) -> Result<()> {
    println!(
        "A new server does one job and is then watched for {:?}. Ready is the time from starting the process to the \
         first 200 from `/readyz`.\n",
        options.round_length(),
    );
    alone(options, "Idle server", LIMITS, async || round(options).await).await
}

async fn round(options: &Options) -> Result<Sample> {
    let (mut queue, ledger) = (Queue::start(options).await?, Ledger::default());
    let first_start = queue.server.ready_after;
    let mut worker = queue.worker().await?;
    worker.put(1, &ledger).await?;
    jobs::drain(&mut worker, 1, &ledger).await?;
    ledger.close()?;
    drop(worker);

    tokio::time::sleep(SETTLE).await;
    let before = queue.server.process.usage()?;
    tokio::time::sleep(options.round_length()).await;
    let after = queue.server.process.usage()?;
    queue.server.restart().await?;
    Ok(Sample::default()
        .with(FIRST_START, first_start.as_secs_f64())
        .with(RESTART, queue.server.ready_after.as_secs_f64())
        .with(MEMORY, after.resident)
        .with(WRITTEN, after.written - before.written)
        .with(CPU, after.cpu - before.cpu))
}
