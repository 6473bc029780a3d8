//! Times in which the server could not hear or answer. A client's silence in those is not held against it.

use anteroom_api::Duration;

use super::Steady;

/// Clients send at least three heartbeats a period, so a stall shorter than one such interval makes none miss it.
const HEARTBEATS_PER_PERIOD: u64 = 3;

/// The length and end of each stall that no later one has matched, so the longest is first and the latest last.
#[derive(Default)]
pub struct Stalls(Vec<(Duration, Steady)>);

impl Stalls {
    pub fn note(&mut self, length: Duration, now: Steady) {
        self.0.retain(|(earlier, _)| *earlier > length);
        self.0.push((length, now));
    }

    /// Until when somebody who must show up once a `period` is excused: like a restart, a stall gives one fresh period.
    pub fn excuse(&self, period: Duration, now: Steady) -> Option<Steady> {
        let matters = |length: Duration| length.millis() >= period.millis() / HEARTBEATS_PER_PERIOD;
        let (_, ended) = self.0.iter().rfind(|(length, _)| matters(*length))?;
        Some(*ended + period).filter(|until| *until > now)
    }
}
