//! Every fault in turn, under load on all five nouns.
//!
//! The actors of the crash test stop at their first doubt, and are then checked for equality. The clients of the
//! history go on through each fault, and are checked at the end.

use std::{
    sync::atomic::{AtomicBool, Ordering::SeqCst},
    thread,
    time::Duration,
};

use anteroom_testkit::{PgBouncer, count};
use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::{history::History, *};
use crate::crash;

#[derive(Clone, Copy, Debug)]
enum Fault {
    Kill,
    Freeze,
    CutOff,
    LostAnswer,
    DatabaseRestart,
    PlannedStop,
}

impl Fault {
    fn strike(self, cluster: &mut Cluster, postgres: &mut Postgres, owner: usize) {
        let other = (owner + 1) % 3;
        let outlast = |cluster: &Cluster| {
            until("another node has taken over", || cluster.owner("default", other) != owner);
            // Moves the namespace on, so that what the old owner remembers is stale.
            cluster.nodes[other].admin().patient().put("/v1/queues/after-the-fault", json!({}));
            thread::sleep(Duration::from_millis(200));
        };
        match self {
            Self::Kill | Self::PlannedStop => {
                match self {
                    Self::Kill => cluster.nodes[owner].kill(),
                    _ => assert!(cluster.nodes[owner].terminate().success()),
                }
                outlast(cluster);
                cluster.nodes[owner].restart();
            }
            Self::Freeze => {
                cluster.nodes[owner].freeze();
                outlast(cluster);
                cluster.nodes[owner].thaw();
            }
            Self::CutOff => {
                cluster.lines[owner].cut();
                outlast(cluster);
                cluster.lines[owner].mend();
            }
            Self::LostAnswer => {
                cluster.lines[owner].lose_answer_to("anteroom.append");
                cluster.lines[owner].await_loss();
            }
            Self::DatabaseRestart => postgres.restart(),
        }
    }
}

/// Ends the load however the test ends.
pub struct Finally<'a>(pub &'a AtomicBool);

impl Drop for Finally<'_> {
    fn drop(&mut self) {
        self.0.store(true, SeqCst);
    }
}

fn survive(faults: &[Fault], is_pooled: bool) {
    let seed = std::env::var("ANTEROOM_TEST_SEED").map_or(1, |seed| seed.parse().unwrap());
    let (mut rng, mut postgres) = (StdRng::seed_from_u64(seed), Postgres::start());
    let pooler = is_pooled.then(|| PgBouncer::start(postgres.port()));
    let launch = Launch::new(BINARY).flags(&["--node-lease", LEASE, "--log-slack", "64KiB"]);
    let port = pooler.as_ref().map_or(postgres.port(), PgBouncer::port);
    let mut cluster = Cluster::start(launch, port, |port| postgres.url_at(port));
    let mut actors = crash::cast(&cluster.nodes[0].admin(), &mut rng);
    let history = History::new(cluster.nodes.iter().map(Server::admin).collect());

    thread::scope(|scope| {
        let _end = Finally(&history.is_over);
        history.record(scope);
        for fault in faults.iter().cycle().take(faults.len() * count(1, 4)) {
            let (owner, is_over) = (cluster.owner("default", 0), AtomicBool::new(false));
            println!("{fault:?}, with node {owner} as the owner");
            thread::scope(|scope| {
                let _end = Finally(&is_over);
                for (place, actor) in actors.iter_mut().enumerate() {
                    let (api, mut rng, is_over) =
                        (cluster.nodes[place % 3].admin(), StdRng::from_rng(&mut rng), &is_over);
                    scope.spawn(move || {
                        while !is_over.load(SeqCst) && actor.step(&api, &mut rng).is_some() {
                            thread::sleep(Duration::from_millis(5));
                        }
                    });
                }
                thread::sleep(Duration::from_millis(rng.random_range(300..600)));
                fault.strike(&mut cluster, &mut postgres, owner);
            });
            cluster.settle();
            actors.iter_mut().for_each(|actor| actor.check(&cluster.nodes[owner].admin().patient()));
        }
    });
    history.check();
    assert!(actors.iter().map(|actor| actor.progress()).sum::<usize>() > 0);
    assert!(cluster.nodes.iter().all(|node| !node.log().contains("panicked") && !node.log().contains("lost commits")));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_owner_that_is_killed_frozen_or_stopped_loses_and_repeats_nothing() {
    survive(&[Fault::Kill, Fault::Freeze, Fault::PlannedStop], false);
}

#[test]
#[ignore = "needs PostgreSQL and PgBouncer"]
fn a_database_that_is_cut_off_restarted_or_unheard_loses_and_repeats_nothing() {
    survive(&[Fault::CutOff, Fault::LostAnswer, Fault::DatabaseRestart], true);
}
