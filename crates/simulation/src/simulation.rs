//! The real engine, rules and cleaner on a simulated machine, with every choice drawn from one seed.
//!
//! `clients` make calls over a `network` that loses and repeats them, while `faults` strike the `machine`. Then the
//! faults stop, `ending` finishes all work, and `model` holds the record of all calls against the promises.
//! `scripts/simulate` runs it.

mod clients;
mod coverage;
mod dice;
mod ending;
mod faults;
mod guarantees;
mod machine;
mod model;
mod network;
mod plan;
mod scheduler;
mod world;

use std::{
    collections::BTreeMap,
    env,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use crate::{coverage::Coverage, model::Broken};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Enough for everything that `coverage` requires, which a shorter run is not held to.
const ENOUGH_SEEDS: u64 = 600;
/// One in so many seeds is run twice, and its traces are compared.
const REPEAT_EVERY: u64 = 50;

fn setting(name: &str) -> Option<u64> {
    let text = env::var(format!("ANTEROOM_SIM_{name}")).ok()?;
    Some(text.parse().unwrap_or_else(|_| panic!("ANTEROOM_SIM_{name} is `{text}`, and not a whole number")))
}

#[derive(Default)]
struct Tally {
    seeds: u64,
    coverage: Coverage,
    /// For each broken promise: how many seeds broke it, and the one that did with the fewest calls.
    failures: BTreeMap<&'static str, (u64, (usize, u64), String)>,
}

impl Tally {
    fn add(&mut self, seed: u64, run: world::Run) {
        self.seeds += 1;
        self.coverage.merge(run.coverage);
        for Broken { promise, detail } in run.broken {
            let (count, shortest, shown) = self.failures.entry(promise).or_insert((0, (usize::MAX, 0), String::new()));
            *count += 1;
            if (run.calls, seed) < *shortest {
                (*shortest, *shown) = ((run.calls, seed), detail);
            }
        }
    }
}

#[test]
fn every_promise_holds_under_faults() {
    let (first, seconds) = (setting("FROM").unwrap_or(0), setting("SECONDS"));
    let count = setting("SEEDS").unwrap_or(if seconds.is_some() { u64::MAX } else { ENOUGH_SEEDS });
    let is_traced = setting("TRACE").is_some();
    let (began, taken, tally) = (Instant::now(), AtomicU64::new(0), Mutex::new(Tally::default()));
    let has_time = || seconds.is_none_or(|seconds| began.elapsed() < Duration::from_secs(seconds));
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while let Some(place) = Some(taken.fetch_add(1, Relaxed)).filter(|place| *place < count && has_time()) {
                    let seed = first.wrapping_add(place);
                    let is_repeated = seed.is_multiple_of(REPEAT_EVERY);
                    let mut run = world::run(seed, is_traced || is_repeated);
                    if is_repeated && world::run(seed, true).trace != run.trace {
                        let detail = "two runs of it have different traces".to_owned();
                        run.broken.push(Broken { promise: "a seed replays exactly", detail });
                    }
                    if is_traced {
                        print!("{}", run.trace);
                    }
                    tally.lock().add(seed, run);
                }
            });
        }
    });

    let Tally { seeds, coverage, failures } = tally.into_inner();
    if !is_traced {
        println!("{coverage}");
    }
    println!("{seeds} seeds from {first} in {:.1?}", began.elapsed());
    for (promise, (count, (_, seed), detail)) in &failures {
        println!("\nbroken in {count} of them: {promise}\n  {detail}\n  replay: scripts/simulate --replay {seed}");
    }
    assert!(failures.is_empty(), "promises were broken");
    let missing = coverage.missing();
    assert!(seeds < ENOUGH_SEEDS || missing.is_empty(), "these never happened: {missing:?}");
}

#[test]
fn a_seed_replays_exactly() {
    let traces = || (0..25).map(|seed| world::run(seed, true).trace).collect::<Vec<_>>();
    // Another thread has other addresses and other keys for its hash maps.
    let (first, second) = (traces(), thread::spawn(traces).join().unwrap());
    for (seed, (first, second)) in first.iter().zip(&second).enumerate() {
        assert_eq!(first.lines().zip(second.lines()).find(|(one, other)| one != other), None, "seed {seed}");
        assert_eq!(first.len(), second.len(), "seed {seed}");
    }
    assert!(first[0].lines().count() > 100 && first[0] != first[1]);
}
