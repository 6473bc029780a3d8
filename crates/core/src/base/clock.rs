//! The two clocks. Due times follow the wall clock, which may step; every other period runs on the steady one.

use std::ops::Add;

use anteroom_api::{Duration, Id, Timestamp};
use minicbor::{Decode, Encode};
use serde::{Deserialize, Deserializer, Serialize, de};

/// The clocks may drift this far apart, as two readings do, before it counts as a step.
const JITTER_MICROS: i64 = 50_000;

/// Both clocks, as the engine read them.
#[derive(Clone, Copy, Debug)]
pub struct Now {
    /// Since 1970.
    pub wall_micros: i64,
    /// Since any fixed moment. Never goes back.
    pub steady_micros: i64,
}

/// A moment on the steady clock, in milliseconds.
///
/// That clock is the wall clock less every step that we saw it take. Each commit stores the sum of those steps, so
/// stored moments keep their meaning after a restart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Encode, Decode, Serialize, Deserialize)]
#[cbor(transparent)]
pub struct Steady(#[serde(deserialize_with = "read_millis")] pub i64);

/// Past the year 10000, and small enough that a sum of a few, in microseconds, fits in 64 bits.
pub const MAX_MILLIS: i64 = 1 << 49;

/// Reads a moment or a skew from an export.
pub fn read_millis<'de, D: Deserializer<'de>>(deserializer: D) -> Result<i64, D::Error> {
    let millis = i64::deserialize(deserializer)?;
    let refusal = || de::Error::custom(format!("{millis} is not a time: times count milliseconds since 1970"));
    (-MAX_MILLIS..=MAX_MILLIS).contains(&millis).then_some(millis).ok_or_else(refusal)
}

impl Add<Duration> for Steady {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add_unsigned(duration.millis()))
    }
}

/// What turns one process's steady reading into a namespace's steady clock. It means nothing to another process.
#[derive(Clone, Copy, Debug)]
pub struct ClockOrigin(i64);

#[derive(Clone, Copy, Debug)]
pub struct Clock {
    now: Now,
    /// What turns the engine's steady reading into ours.
    origin_micros: i64,
    /// How far the wall clock has stepped in all.
    pub skew_micros: i64,
}

impl Clock {
    pub fn new(now: Now, skew_micros: i64) -> Self {
        Self { now, origin_micros: now.wall_micros - skew_micros - now.steady_micros, skew_micros }
    }

    pub fn origin(&self) -> ClockOrigin {
        ClockOrigin(self.origin_micros)
    }

    /// Goes on with an earlier clock of this process, and so sees any step that the wall clock has taken since.
    pub fn continue_from(&mut self, origin: ClockOrigin) {
        self.origin_micros = origin.0;
        self.advance(self.now);
    }

    pub fn advance(&mut self, now: Now) {
        self.now = Now { steady_micros: now.steady_micros.max(self.now.steady_micros), ..now };
        let skew = now.wall_micros - self.steady_micros();
        if (skew - self.skew_micros).abs() > JITTER_MICROS {
            self.skew_micros = skew;
        }
    }

    pub fn wall_micros(&self) -> i64 {
        self.now.wall_micros
    }

    pub fn steady_micros(&self) -> i64 {
        self.now.steady_micros + self.origin_micros
    }

    pub fn wall(&self) -> Timestamp {
        Timestamp(self.wall_micros().div_euclid(1000))
    }

    pub fn steady(&self) -> Steady {
        Steady(self.steady_micros().div_euclid(1000))
    }

    /// The due time that lies `delay` ahead, never a fraction early.
    pub fn due_in(&self, delay: Duration) -> Timestamp {
        if delay == Duration::ZERO {
            self.wall()
        } else {
            Timestamp((self.wall_micros() + 999).div_euclid(1000)) + delay
        }
    }

    /// A coming steady moment, as the wall clock now counts.
    pub fn shown(&self, moment: Steady) -> Timestamp {
        Timestamp(moment.0.saturating_add(self.skew_micros / 1000))
    }
}

/// Ids count microseconds, so a record need not store when it was made.
pub fn made_at(record: Id) -> Timestamp {
    Timestamp((record.0 / 1000) as i64)
}
