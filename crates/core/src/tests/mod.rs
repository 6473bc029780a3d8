//! Stories told against the core on a virtual clock, and property tests of its log.

mod disk;
mod documents;
mod durability;
mod fairness;
mod jobs;
mod mailboxes;
mod monitoring;
mod pools;
mod queue_faults;
mod retention;
mod schedules;
mod setup;
mod stalls;
mod tokens;
mod transfer;
mod waiting_for;
pub mod world;

use proptest::test_runner::{Config, RngSeed};

/// A property test that runs the same cases every time: twenty times as many in a long run.
pub fn seeded(cases: u32) -> Config {
    let factor = if std::env::var("ANTEROOM_TEST_LONG").is_ok_and(|value| value == "1") { 20 } else { 1 };
    Config { cases: cases * factor, rng_seed: RngSeed::Fixed(7117), failure_persistence: None, ..Config::default() }
}
