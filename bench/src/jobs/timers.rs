//! Timers that are put beforehand, and how late they reach a waiting worker.

use std::time::Duration;

use anyhow::{Result, ensure};
use futures_util::future::try_join_all;
use jiff::Timestamp;

use super::Client;
use super::anteroom::{Extra, Queue};
use super::schedules::Schedules;
use crate::ledger::Ledger;
use crate::process::Meter;
use crate::sample::{Figure, P50, P99, PEAK_MEMORY, SERVER_CPU, Sample};
use crate::servers::anteroom::DESCRIPTION;

pub const COLUMNS: &[Figure] = &[P99, P50, SERVER_CPU, PEAK_MEMORY];
const WORKERS: usize = 8;
const BATCH: usize = 100;
const WAIT: Duration = Duration::from_secs(1);
/// A timer later than this counts as lost.
const PATIENCE: Duration = Duration::from_secs(30);
const DAY: Duration = Duration::from_secs(24 * 3600);

/// What stands for a timer in Anteroom.
#[derive(Clone, Copy)]
pub enum Kind {
    Jobs,
    Schedules,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Jobs => "Anteroom",
            Self::Schedules => "Anteroom, a schedule each",
        }
    }

    pub fn plural(self) -> &'static str {
        match self {
            Self::Jobs => "timers",
            Self::Schedules => "schedules",
        }
    }

    /// Puts `count` timers. `due` gets each payload's number.
    pub async fn fill(
        self,
        queue: &Queue,
        count: usize,
        ledger: &Ledger,
        due: impl Fn(usize) -> Timestamp,
    ) -> Result<()> {
        match self {
            Self::Jobs => queue.fill(count, ledger, |number| Extra::At(due(number))).await,
            Self::Schedules => Schedules::on(queue, rand::random()).await?.fill(count, ledger, due).await,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Timers {
    pub count: usize,
    /// From one due time to the next.
    pub spacing: Duration,
}

impl Timers {
    /// Time enough to put them all before the first is due, if none takes longer than `each`.
    pub fn lead(self, each: Duration) -> Duration {
        Duration::from_millis(500) + each * self.count as u32
    }

    pub async fn measure(self, kind: Kind, queue: &Queue) -> Result<Sample> {
        let ledger = Ledger::default();
        let lead = self.lead(Duration::from_micros(if matches!(kind, Kind::Jobs) { 10 } else { 70 }));
        let first = Timestamp::from_millisecond((Timestamp::now() + lead).as_millisecond())?;
        let due = |number: usize| first + self.spacing * number as u32;
        kind.fill(queue, self.count, &ledger, due).await?;
        ensure!(Timestamp::now() < first, "putting the timers took more than {lead:?}");

        let meter = Meter::start(&queue.server.process)?;
        let give_up = due(self.count) + PATIENCE;
        let workers = (0..WORKERS).map(async |_| {
            let mut worker = queue.patient_worker(WAIT).await?;
            while worker.exchange(BATCH, &ledger).await? > 0 || (ledger.outstanding() > 0 && Timestamp::now() < give_up)
            {
            }
            anyhow::Ok(())
        });
        try_join_all(workers).await?;
        Ok(meter.finish(self.count)?.with_latencies(ledger.close()?))
    }
}

pub fn describe_workers() -> String {
    format!(
        "{DESCRIPTION}; {WORKERS} connections wait in `claim` for up to {BATCH} jobs, and complete them with the next"
    )
}

/// A random time between a day and a year from `now`.
pub fn distant_time(now: Timestamp) -> Timestamp {
    now + DAY + random_span(364 * DAY)
}

pub fn distant(now: Timestamp) -> Extra {
    Extra::At(distant_time(now))
}

/// A random time in the day before `now`.
pub fn past(now: Timestamp) -> Extra {
    Extra::At(now - random_span(DAY))
}

fn random_span(longest: Duration) -> Duration {
    Duration::from_millis(rand::random_range(0..longest.as_millis() as u64))
}
