//! Drivers for job queues, and the one loop that they all run.

pub mod anteroom;
pub mod beanstalkd;
pub mod bullmq;
pub mod postgres;
pub mod redis;
pub mod schedules;
pub mod timers;

use std::time::{Duration, Instant};

use anyhow::Result;
use futures_util::future::try_join_all;

use crate::ledger::Ledger;
use crate::process::{Meter, Process};
use crate::sample::{DRIVER_CPU, Figure, P50, P99, PEAK_MEMORY, RATE, SERVER_CPU, Sample};

pub const COLUMNS: &[Figure] = &[RATE, P50, P99, SERVER_CPU, DRIVER_CPU, PEAK_MEMORY];

/// One connection to a queue. Each method is one round trip.
pub trait Client {
    async fn put(&mut self, count: usize, ledger: &Ledger) -> Result<()>;

    /// Completes the jobs that this connection holds and claims up to `max` more. Gives the number claimed.
    async fn exchange(&mut self, max: usize, ledger: &Ledger) -> Result<usize>;
}

/// Connections that each put a batch, then complete their last batch and claim the next, over and over.
#[derive(Clone, Copy)]
pub struct Load {
    pub connections: usize,
    pub batch: usize,
    pub length: Duration,
}

impl Load {
    pub fn describe(self) -> String {
        let jobs = if self.batch == 1 { "job" } else { "jobs" };
        format!(
            "{} connections each put {batch} {jobs}, then complete their last and claim {batch} more in one round \
             trip, for {:?} after a warm-up. The rate counts whole jobs; p50 and p99 run from sending a job to its \
             arrival at a worker. Every payload is checked to arrive once and unchanged.",
            self.connections,
            self.length,
            batch = self.batch,
        )
    }

    fn warm_up(self) -> Duration {
        (self.length / 3).min(Duration::from_secs(1))
    }

    pub async fn measure<C: Client>(
        self,
        server: &Process,
        connect: impl AsyncFn(usize) -> Result<C>,
    ) -> Result<Sample> {
        let mut clients = try_join_all((0..self.connections).map(|number| connect(number))).await?;
        self.cycle(&mut clients, self.warm_up()).await?.close()?;
        let meter = Meter::start(server)?;
        let ledger = self.cycle(&mut clients, self.length).await?;
        Ok(meter.finish(ledger.issued())?.with_latencies(ledger.close()?))
    }

    async fn cycle(self, clients: &mut [impl Client], length: Duration) -> Result<Ledger> {
        let (ledger, end) = (Ledger::default(), Instant::now() + length);
        let turns = clients.iter_mut().map(async |client| {
            while Instant::now() < end {
                client.put(self.batch, &ledger).await?;
                client.exchange(self.batch, &ledger).await?;
            }
            drain(client, self.batch, &ledger).await
        });
        try_join_all(turns).await?;
        Ok(ledger)
    }
}

/// Works until the queue is empty and this connection holds nothing.
pub async fn drain(client: &mut impl Client, batch: usize, ledger: &Ledger) -> Result<()> {
    while client.exchange(batch, ledger).await? > 0 {}
    Ok(())
}
