//! When a recurring schedule runs, and which of its runs are left out.

use anteroom_api::{
    Duration, TimeZone, Timestamp,
    schedules::{Cron, Missed},
};
use minicbor::{Decode, Encode};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// A run later than this counts as missed though the server never stopped: the machine slept, or its clock was set.
const GRACE: Duration = Duration::minutes(1);
/// Missed cron runs are found one by one, so only this many are counted at a time.
const COUNTED: u64 = 1000;

#[derive(Clone, PartialEq, Eq, Encode, Decode, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    #[n(0)]
    Every(#[n(0)] Duration),
    #[n(1)]
    Cron(#[n(0)] Cron, #[n(1)] TimeZone),
}

#[skip_serializing_none]
#[derive(Clone, Encode, Decode, Serialize, Deserialize)]
pub struct Recurrence {
    #[n(0)]
    pub rule: Rule,
    #[n(1)]
    pub missed: Missed,
    #[n(2)]
    pub next: Option<Timestamp>,
    /// The latest due time that has come. No later definition goes back before it, even if the clock does.
    #[n(3)]
    pub passed: Timestamp,
    #[n(4)]
    pub runs: u64,
    #[n(5)]
    pub skipped: u64,
    /// When the record was loaded.
    #[cbor(skip)]
    #[serde(skip)]
    pub down_until: Timestamp,
}

/// The due times that have come since a schedule was last looked at.
pub struct Lapse {
    pub count: u64,
    pub latest: Timestamp,
    pub next: Option<Timestamp>,
}

impl Recurrence {
    /// `None` until the next run is due.
    pub fn lapse(&self, now: Timestamp) -> Option<Lapse> {
        let first = self.next.filter(|next| *next <= now)?;
        Some(match &self.rule {
            Rule::Every(interval) => {
                let more = now.since(first).millis() / interval.millis();
                let latest = first + Duration::from_millis(more * interval.millis());
                Lapse { count: more + 1, latest, next: Some(latest + *interval) }
            }
            Rule::Cron(line, zone) => {
                let mut lapse = Lapse { count: 1, latest: first, next: line.after(first, zone) };
                while let Some(due) = lapse.next.filter(|next| *next <= now) {
                    let count = lapse.count + 1;
                    let latest = if count < COUNTED { due } else { line.latest(now, zone).unwrap_or(due).max(due) };
                    lapse = Lapse { count, latest, next: line.after(latest, zone) };
                }
                lapse
            }
        })
    }

    /// Whether a run that was due at `due` is still wanted.
    pub fn wants(&self, due: Timestamp, now: Timestamp) -> bool {
        self.missed == Missed::Once || (due > self.down_until && now.since(due) <= GRACE)
    }
}
