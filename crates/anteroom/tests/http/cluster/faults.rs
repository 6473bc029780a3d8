//! Every fault in turn, under load on all five nouns.
//!
//! The actors of the crash test stop at their first doubt, and are then checked for equality. The clients of the
//! history go on through each fault, and are checked at the end.

use std::{thread, time::Duration};

use anteroom_testkit::{Finally, PgBouncer, count, seed};
use rand::RngExt;

use super::{history::History, *};
use crate::crash::{self, Load};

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

fn survive(faults: &[Fault], is_pooled: bool) {
    let mut postgres = Postgres::start();
    let pooler = is_pooled.then(|| PgBouncer::start(postgres.port()));
    let launch = crash::launch().flags(&["--node-lease", LEASE]);
    let port = pooler.as_ref().map_or(postgres.port(), PgBouncer::port);
    let mut cluster = Cluster::start(launch, port, |port| postgres.url_at(port));
    let mut load = Load::new(&cluster.nodes[0].admin(), seed());
    load.pause = Duration::from_millis(5);
    let history = History::new(cluster.nodes.iter().map(Server::admin).collect());

    thread::scope(|scope| {
        let _end = Finally(&history.is_over);
        history.record(scope);
        for fault in faults.iter().cycle().take(faults.len() * count(1, 4)) {
            let owner = cluster.owner("default", 0);
            println!("{fault:?}, with node {owner} as the owner");
            load.during(&cluster.nodes.iter().map(Server::admin).collect::<Vec<_>>(), |rng| {
                thread::sleep(Duration::from_millis(rng.random_range(300..600)));
                fault.strike(&mut cluster, &mut postgres, owner);
            });
            cluster.settle();
            load.check(&cluster.nodes[owner].admin());
        }
    });
    history.check();
    assert!(load.progress().iter().sum::<usize>() > 0);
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
