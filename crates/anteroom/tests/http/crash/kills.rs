//! `kill -9` at random moments.

use std::{
    fs::File,
    io::Read,
    thread,
    time::{Duration, Instant},
};

use anteroom_testkit::{count, seed};
use rand::RngExt;

use super::{Load, launch};

/// Every check reads the whole history, so a long run starts afresh after so many.
const KILLS_PER_FOLDER: usize = 50;

/// Tells from the server's log whether its cleaner is at work.
struct CleanerWatch {
    log: File,
    seen: String,
}

impl CleanerWatch {
    fn is_cleaning(&mut self) -> bool {
        self.log.read_to_string(&mut self.seen).unwrap();
        self.seen.rfind("cleaning started") > self.seen.rfind("cleaning finished")
    }

    fn wait_for_cleaning(&mut self) {
        let deadline = Instant::now() + Duration::from_secs(5);
        while !self.is_cleaning() && Instant::now() < deadline {
            thread::sleep(Duration::from_micros(200));
        }
    }
}

fn survive(wanted: usize, seed: u64) {
    let mut server = launch().env("ANTEROOM_LOG", "info,anteroom_server::engine=debug").start();
    let mut load = Load::new(&server.admin(), seed);
    let (mut kills, mut while_cleaning) = (0, 0);
    while kills < wanted || while_cleaning < wanted / 5 {
        assert!(kills < wanted + 50, "only {while_cleaning} of {kills} kills met the cleaner at work");
        let mut cleaner = CleanerWatch { log: server.follow_log(), seen: String::new() };
        load.during(&[server.admin()], |rng| {
            thread::sleep(Duration::from_micros(rng.random_range(0..150_000)));
            // Chance alone might miss the cleaner.
            if kills % 2 == 1 && while_cleaning <= kills / 4 {
                cleaner.wait_for_cleaning();
                thread::sleep(Duration::from_micros(rng.random_range(0..2000)));
            }
            server.kill();
        });
        kills += 1;
        while_cleaning += usize::from(cleaner.is_cleaning());
        server.restart();
        load.check(&server.admin());
    }
    println!("seed {seed}: {kills} kills, {while_cleaning} while cleaning");
    load.finish(&server);
    assert!(server.log().contains("cleaning finished"), "the cleaner never finished");
}

#[test]
fn kills_under_load_lose_nothing_acknowledged_and_bring_back_nothing_finished() {
    // There a kill never reaches the process that stores.
    let is_on_postgres = std::env::var("ANTEROOM_TEST_STORE").is_ok_and(|store| store == "postgres");
    let kills = count(10, if is_on_postgres { 100 } else { 1000 });
    // Two servers at a time, since each spends much of its time starting.
    thread::scope(|scope| {
        for first in 0..2 {
            let folders = (first..kills.div_ceil(KILLS_PER_FOLDER) as u64).step_by(2);
            scope.spawn(move || folders.for_each(|folder| survive(kills.min(KILLS_PER_FOLDER), seed() + folder)));
        }
    });
}
