//! The Rust client, with every node's address.

use std::{
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    thread,
};

use anteroom_api::{
    Duration, Json, Name, Wait,
    queues::{Claim, ClaimJobs},
};
use anteroom_testkit::{Finally, count};

use super::*;

/// Claims are the test: one whose answer is lost cannot be repeated, so any broken connection would fail it.
async fn put_and_claim(client: &anteroom_client::Client, queue: &Name, number: usize) {
    let claim = |wait, body| client.call(ClaimJobs { queue: queue.clone(), query: Wait { wait }, body });
    let waiting = async {
        loop {
            if let Some(job) = claim(Some(Duration::secs(20)), Claim::default()).await.unwrap().jobs.pop() {
                return job;
            }
        }
    };
    let (job, put) = tokio::join!(waiting, client.put(queue, Json::of(&number).unwrap()));
    assert_eq!(job.id, put.unwrap().id);
    let completed = claim(None, Claim { complete: Some(vec![job.lease]), ..Claim::default() }).await.unwrap();
    assert!(completed.refused.is_empty() && completed.jobs.is_empty());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_rolling_restart_fails_no_call() {
    let database = Database::new();
    let mut cluster = Cluster::on(&database, LONG_LEASE);
    let urls = cluster.nodes.iter().map(Server::url).collect::<Vec<_>>().join(",");
    let (token, is_over, done) = (cluster.nodes[0].admin_token(), AtomicBool::new(false), AtomicUsize::new(0));
    let work = async |queue: Name| {
        let client = anteroom_client::Client::new(&urls, &token).unwrap();
        while !is_over.load(SeqCst) {
            put_and_claim(&client, &queue, done.fetch_add(1, SeqCst)).await;
        }
    };
    thread::scope(|scope| {
        let _end = Finally(&is_over);
        for number in 0..6 {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
            let (work, queue) = (&work, format!("q{number}").parse().unwrap());
            scope.spawn(move || runtime.block_on(work(queue)));
        }
        for node in (0..3).cycle().take(count(3, 15)) {
            let before = done.load(SeqCst);
            until("the clients are at work", || done.load(SeqCst) > before + 30);
            assert!(cluster.nodes[node].terminate().success());
            cluster.nodes[node].restart();
        }
    });
    let queues = cluster.nodes[0].admin().list("/v1/queues");
    assert_eq!(
        queues.iter().map(|queue| queue["counts"]["done"].as_u64().unwrap()).sum::<u64>(),
        done.into_inner() as u64
    );
}
