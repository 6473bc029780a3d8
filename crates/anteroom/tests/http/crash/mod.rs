//! `kill -9` under load. Each actor drives a queue, mailbox or pool of its own and knows exactly what it must hold, so
//! the check after each restart is for equality. All share the server's commits and its cleaner.

mod ledger;
mod mailboxes;
mod pools;
mod queues;
mod timers;

use std::{
    fs::File,
    io::Read,
    thread,
    time::{Duration, Instant},
};

use anteroom_testkit::count;
use rand::{RngExt, SeedableRng, rngs::StdRng};

use crate::support::*;

/// How long records last that are only there to leave garbage for the cleaner.
const BRIEFLY: &str = "50ms";

pub trait Actor: Send {
    /// Makes one or two calls. None means that the server is gone.
    fn step(&mut self, api: &Client, rng: &mut StdRng) -> Option<()>;
    /// Compares the restarted server with what it had acknowledged.
    fn check(&mut self, api: &Client);
    /// How many objects it has taken through all their states.
    fn progress(&self) -> usize;
}

pub fn cast(api: &Client, rng: &mut StdRng) -> Vec<Box<dyn Actor>> {
    vec![
        Box::new(queues::Queue::new(api, "history", "24h", 100)),
        Box::new(queues::Queue::new(api, "small", BRIEFLY, 300)),
        Box::new(queues::Queue::new(api, "large", BRIEFLY, 30_000)),
        Box::new(mailboxes::Mailbox::new(api, "history", "24h", 100)),
        Box::new(mailboxes::Mailbox::new(api, "large", BRIEFLY, 30_000)),
        Box::new(pools::Pool::new(api, "history", "24h")),
        Box::new(pools::Pool::new(api, "brief", BRIEFLY)),
        Box::new(timers::Timers::new(api, rng)),
    ]
}

/// The body of a successful answer, or None if no whole answer came, or one that says the server is away.
#[track_caller]
fn call(api: &Client, method: &str, path: &str, body: &str) -> Option<String> {
    let reply = api.try_send(method, path, body).ok().filter(|reply| reply.status != 503)?;
    assert!(matches!(reply.status, 200 | 201), "{reply}");
    Some(reply.body)
}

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

#[test]
fn kills_under_load_lose_nothing_acknowledged_and_bring_back_nothing_finished() {
    let seed = std::env::var("ANTEROOM_TEST_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut rng = StdRng::seed_from_u64(seed);
    let mut server = Launch::new(BINARY).flags(&["--log-slack", "64KiB"]).env("ANTEROOM_LOG", "debug").start();
    let mut actors = cast(&server.admin(), &mut rng);

    let (wanted, mut kills, mut while_cleaning) = (count(10, 100), 0, 0);
    while kills < wanted || while_cleaning < wanted / 5 {
        assert!(kills < wanted + 50, "only {while_cleaning} of {kills} kills met the cleaner at work");
        let api = server.admin();
        let mut cleaner = CleanerWatch { log: server.follow_log(), seen: String::new() };
        thread::scope(|scope| {
            for actor in &mut actors {
                let (api, mut rng) = (&api, StdRng::from_rng(&mut rng));
                scope.spawn(move || while actor.step(api, &mut rng).is_some() {});
            }
            thread::sleep(Duration::from_micros(rng.random_range(0..400_000)));
            // Every other kill is aimed at the cleaner, which chance alone might miss.
            if kills % 2 == 1 {
                cleaner.wait_for_cleaning();
                thread::sleep(Duration::from_micros(rng.random_range(0..2000)));
            }
            server.kill();
        });
        kills += 1;
        while_cleaning += usize::from(cleaner.is_cleaning());

        server.restart();
        for actor in &mut actors {
            actor.check(&server.admin());
        }
    }

    let progress: Vec<_> = actors.iter().map(|actor| actor.progress()).collect();
    println!("{kills} kills, {while_cleaning} while cleaning; objects by actor: {progress:?}");
    assert!(!progress.contains(&0), "an actor got nothing done");
    assert!(server.log().contains("cleaning finished"), "the cleaner never finished");
}
