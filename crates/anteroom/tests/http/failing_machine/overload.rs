//! More work comes than can be stored, or the server stands still. Everything here uses one token.

use std::{
    sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst},
    time::Instant,
};

use anteroom_testkit::Finally;

use super::*;

const PERIOD: &str = "2s";
const LONGER_THAN_A_PERIOD: Duration = Duration::from_millis(3000);
const BATCH: usize = 1000;

/// Runs `fault` while a worker and a holder send heartbeats, each once the last is answered, and another worker takes
/// jobs to their end. None of them may be refused or expired, and those who sent none are.
fn outlast(server: &Server, fault: impl FnOnce()) {
    let (api, is_over) = (&server.admin(), &AtomicBool::new(false));
    api.put("/v1/pools/p", json!({"resources": [{"name": "a"}, {"name": "b"}], "alive_timeout": PERIOD})).expect(201);
    api.post("/v1/queues/backlog/jobs", json!(vec![json!({}); 1000])).expect(201);
    api.post("/v1/queues/long/jobs", json!([{"max_attempts": 1}, {"max_attempts": 1}])).expect(201);
    let jobs = &api.post("/v1/queues/long/claim", json!({"max": 2, "lease": PERIOD})).expect(200)["jobs"];
    let tickets = [api.join("p"), api.join("p")].map(|ticket| format!("/v1/tickets/{ticket}"));
    let lease = format!("/v1/leases/{}", text(&jobs[0]["lease"]));
    let chores: [&(dyn Fn() + Sync); 3] = [
        &|| drop(api.post(&format!("{lease}/heartbeat"), json!({})).expect(200)),
        &|| assert_eq!(api.post(&format!("{}/heartbeat", tickets[0]), json!({})).expect(200)["state"], "holding"),
        &|| {
            let claimed = api.post("/v1/queues/backlog/claim", json!({"lease": PERIOD})).expect(200);
            items(&claimed["jobs"]).iter().for_each(|job| drop(api.complete(text(&job["lease"]))));
        },
    ];
    thread::scope(|scope| {
        let _end = Finally(is_over);
        for chore in chores {
            scope.spawn(move || {
                while !is_over.load(SeqCst) {
                    chore();
                    thread::sleep(Duration::from_millis(100));
                }
                chore();
            });
        }
        fault();
        assert_eq!(api.ended_job(&id(&jobs[1]))["state"], "dead");
        until("the silent holder is gone", || api.get(&tickets[1]).expect(200)["reason"] == "lost");
    });
}

/// How long each answer took.
#[derive(Default)]
struct Answers {
    served: Vec<Duration>,
    refused: Vec<Duration>,
}

/// Offers batches of jobs at a fixed rate, however fast they are answered, as long as a connection is free.
fn flood(server: &Server, per_second: f64, connections: usize, length: Duration) -> Answers {
    let (batch, sent, began) =
        (json!(vec![json!({"payload": 1}); BATCH]).to_string(), AtomicU32::new(0), Instant::now());
    let send = || {
        let (api, mut answers) = (Client::new(server.url()).with_token(&server.admin_token()), Answers::default());
        loop {
            let due = Duration::from_secs(sent.fetch_add(1, SeqCst).into()).div_f64(per_second);
            if due.max(began.elapsed()) > length {
                return answers;
            }
            thread::sleep(due.saturating_sub(began.elapsed()));
            let asked = Instant::now();
            let reply = api.send("POST", "/v1/queues/flood/jobs", &batch);
            if reply.status == 201 {
                answers.served.push(asked.elapsed());
            } else {
                answers.refused.push(asked.elapsed());
                reply.problem(503, "overloaded");
            }
        }
    };
    let mut all = Answers::default();
    thread::scope(|scope| {
        for sender in (0..connections).map(|_| scope.spawn(send)).collect::<Vec<_>>() {
            let Answers { served, refused } = sender.join().unwrap();
            all.served.extend(served);
            all.refused.extend(refused);
        }
    });
    for (what, times) in [("served", &mut all.served), ("refused", &mut all.refused)] {
        times.sort();
        let [p50, p99] = [50, 99].map(|share| times.get(times.len() * share / 100).copied().unwrap_or_default());
        println!("{} batches {what} in {:.1?}: p50 {p50:.1?}, p99 {p99:.1?}", times.len(), began.elapsed());
    }
    all
}

#[test]
fn at_ten_times_its_capacity_it_refuses_new_work_in_bounded_memory_and_expires_nobody() {
    let server = launch().on_sqlite().start();
    let began = Instant::now();
    let trial = flood(&server, f64::MAX, 4, Duration::from_millis(500)).served.len();
    let (capacity, before) = (trial as f64 / began.elapsed().as_secs_f64(), server.peak_memory());
    let mut answers = Answers::default();
    outlast(&server, || {
        // A busy machine makes the trial too slow, and the line would then take all that is offered.
        let rate = (10.0 * capacity).max(300.0);
        let connections = 300 + 2 * capacity as usize;
        answers = flood(&server, rate, connections, LONGER_THAN_A_PERIOD * count(1, 4) as u32);
    });
    let (served, peak) = (answers.served.len() * BATCH, server.peak_memory());
    println!("capacity {capacity:.0} batches/s; peak memory {} MiB, from {} MiB", peak >> 20, before >> 20);
    assert!(served > 0 && !answers.refused.is_empty());
    assert_eq!(server.admin().counts("flood")["ready"], trial * BATCH + served, "a refused batch was stored");
    assert!(peak < before + (64 << 20) + 300 * served);
}

#[test]
fn while_the_disk_hangs_for_longer_than_a_lease_a_flood_is_refused_and_nobody_is_expired() {
    let server = launch().on_sqlite().start();
    let mut answers = Answers::default();
    outlast(&server, || {
        // To the server, a lock on its file is a write that does not return.
        let lock = Connection::open(server.data().join("namespaces/default.db")).unwrap();
        lock.execute_batch("BEGIN IMMEDIATE").unwrap();
        thread::scope(|scope| {
            scope.spawn(move || {
                thread::sleep(LONGER_THAN_A_PERIOD);
                drop(lock);
            });
            answers = flood(&server, 400.0, 200, LONGER_THAN_A_PERIOD);
        });
    });
    assert!(!answers.refused.is_empty());
    assert_eq!(server.admin().counts("flood")["ready"], answers.served.len() * BATCH);
}

#[test]
fn a_server_that_was_frozen_for_longer_than_a_lease_expires_nobody() {
    let server = launch().on_sqlite().start();
    outlast(&server, || {
        server.freeze();
        thread::sleep(LONGER_THAN_A_PERIOD);
        server.thaw();
    });
}

#[test]
fn a_heartbeat_that_may_not_wait_still_counts() {
    let server = launch().on_sqlite().flags(&["--max-waiting", "0"]).start();
    let api = server.admin();
    api.put("/v1/pools/p", json!({"resources": [{"name": "a"}], "alive_timeout": PERIOD})).expect(201);
    let (ticket, began) = (format!("/v1/tickets/{}", api.join("p")), Instant::now());
    while began.elapsed() < LONGER_THAN_A_PERIOD {
        api.post(&format!("{ticket}/heartbeat?wait=1s"), json!({})).problem(503, "overloaded");
        thread::sleep(Duration::from_millis(100));
    }
    assert_eq!(api.get(&ticket).expect(200)["state"], "holding");
}
