//! The load under which faults are staged. Each actor drives objects of its own and knows exactly what they must hold,
//! so the check after a fault is for equality. All share the server's commits and its cleaner.

mod documents;
mod kills;
mod ledger;
mod mailboxes;
mod pools;
mod queues;
mod schedules;
mod timers;

use std::{
    sync::atomic::{AtomicBool, Ordering::SeqCst},
    thread,
    time::Duration,
};

use anteroom_testkit::Finally;
use rand::{SeedableRng, rngs::StdRng};

use crate::support::*;

/// How long records last that are only there to leave garbage for the cleaner.
const BRIEFLY: &str = "50ms";

trait Actor: Send {
    /// Makes one or two calls. None means that the server is gone or refuses.
    fn step(&mut self, api: &Client, rng: &mut StdRng) -> Option<()>;
    /// Compares the server with what it had acknowledged.
    fn check(&mut self, api: &Client);
    /// How many objects it has taken through all their states.
    fn progress(&self) -> usize;
}

/// A server whose cleaner has work under a small load.
pub fn launch() -> Launch {
    Launch::new(BINARY).flags(&["--log-slack", "64KiB"])
}

/// Actors on all five nouns.
pub struct Load {
    actors: Vec<Box<dyn Actor>>,
    rng: StdRng,
    /// Between the steps of an actor.
    pub pause: Duration,
}

impl Load {
    pub fn new(api: &Client, seed: u64) -> Self {
        let mut rng = StdRng::seed_from_u64(seed);
        let actors: Vec<Box<dyn Actor>> = vec![
            Box::new(queues::Queue::new(api, "history", "24h", 100)),
            Box::new(queues::Queue::new(api, "small", BRIEFLY, 300)),
            Box::new(queues::Queue::new(api, "large", BRIEFLY, 30_000)),
            Box::new(mailboxes::Mailbox::new(api, "history", "24h", 100)),
            Box::new(mailboxes::Mailbox::new(api, "large", BRIEFLY, 30_000)),
            Box::new(pools::Pool::new(api, "history", "24h")),
            Box::new(pools::Pool::new(api, "brief", BRIEFLY)),
            Box::new(timers::Timers::new(api, &mut rng)),
            Box::new(schedules::Schedules::new(api)),
            Box::new(documents::Documents::default()),
        ];
        Self { actors, rng, pause: Duration::ZERO }
    }

    /// Runs while `fault` does, spread over the `nodes`. An actor stops at its first doubt, so a check must follow.
    pub fn during(&mut self, nodes: &[Client], fault: impl FnOnce(&mut StdRng)) {
        let (is_over, pause) = (&AtomicBool::new(false), self.pause);
        thread::scope(|scope| {
            let _end = Finally(is_over);
            for (actor, api) in self.actors.iter_mut().zip(nodes.iter().cycle()) {
                let mut rng = StdRng::from_rng(&mut self.rng);
                scope.spawn(move || {
                    while !is_over.load(SeqCst) && actor.step(api, &mut rng).is_some() {
                        thread::sleep(pause);
                    }
                });
            }
            fault(&mut self.rng);
        });
    }

    pub fn check(&mut self, api: &Client) {
        thread::scope(|scope| {
            for actor in &mut self.actors {
                scope.spawn(move || actor.check(&api.patient()));
            }
        });
    }

    pub fn progress(&self) -> Vec<usize> {
        self.actors.iter().map(|actor| actor.progress()).collect()
    }

    /// Shows that the server serves again: every actor takes one more object to its end.
    pub fn finish(mut self, server: &Server) {
        let api = server.admin();
        for actor in &mut self.actors {
            let before = actor.progress();
            while actor.progress() == before {
                actor.step(&api, &mut self.rng).expect("the server still refuses");
            }
        }
        self.check(&api);
        println!("objects by actor: {:?}", self.progress());
        assert!(!server.log().contains("panicked"));
    }
}

/// A successful answer, or None if no whole answer came, or one that says that the server is away or full.
#[track_caller]
fn call(api: &Client, method: &str, path: &str, body: impl AsRef<[u8]>) -> Option<String> {
    let reply = api.try_send(method, path, body).ok().filter(|reply| reply.status != 503)?;
    if reply.status == 429 && reply.json()["code"] == "disk_full" {
        return None;
    }
    assert!(matches!(reply.status, 200 | 201), "{reply}");
    Some(reply.body)
}
