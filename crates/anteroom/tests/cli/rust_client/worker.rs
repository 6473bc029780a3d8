//! The Rust client's worker loop.

use std::{
    future::pending,
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    time::Duration,
};

use anteroom_client::{
    Client, Done, Ending, Failed, Summary, Task,
    api::{Code, Json, queues::NewJob},
};
use anteroom_testkit::{count, text, until};
use serde_json::json;
use tokio::sync::{Notify, mpsc};

use super::q;
use crate::{peers::Peer, rig::Rig};

async fn put_numbers(rig: &Rig, count: usize) {
    let jobs: Vec<NewJob> = (0..count).map(|number| Json::of(&number).unwrap().into()).collect();
    for batch in jobs.chunks(1000) {
        rig.client().put_many(&q(), batch.to_vec()).await.unwrap();
    }
}

#[tokio::test]
async fn each_job_ends_in_its_own_way_and_disturbs_no_other() {
    let rig = Rig::new();
    let ids = [json!("fine"), json!(7), json!("panic"), json!("error"), json!("huge"), json!("next")]
        .map(|payload| rig.put(json!({"payload": payload, "max_attempts": 1})));
    let handler = |task: Task<String>| async move {
        match task.payload.as_str() {
            "panic" => panic!("boom"),
            "error" => Done::with(&task.payload.parse::<u8>()?),
            "huge" => Done::with(&"x".repeat(2 << 20)),
            "next" => Ok(Done::with("made")?.then(q(), Json::of("follower")?)),
            _ => Ok(Done::default()),
        }
    };
    let summary = rig.client().worker(q()).concurrency(8).until_empty(true).run(handler).await.unwrap();
    assert_eq!(summary, Summary { done: 3, failed: 4, stopped: 0 });
    for (id, cause) in ids[1..5].iter().zip(["does not fit", "panicked: boom", "invalid digit", "too_large"]) {
        let job = rig.job(id);
        assert!(text(&job["errors"][0]["error"]).contains(cause), "{job}");
    }
    assert_eq!((&rig.job(&ids[5])["result"], rig.count("done")), (&json!("made"), 3));
}

#[tokio::test]
async fn a_handler_chooses_when_and_whether_its_job_is_tried_again() {
    let rig = Rig::new();
    let (later, never) = (rig.put(json!({"payload": true})), rig.put(json!({"payload": false})));
    let handler = |task: Task<bool>| async move {
        let failed = Failed::new("no");
        Err(if task.payload { failed.retry_in(Duration::from_secs(3600)) } else { failed.for_good() })
    };
    rig.client().worker(q()).until_empty(true).run(handler).await.unwrap();
    assert_eq!((&rig.job(&later)["state"], &rig.job(&never)["state"]), (&json!("scheduled"), &json!("dead")));
}

#[tokio::test]
async fn quick_jobs_share_requests_and_stay_within_the_concurrency() {
    let rig = Rig::new();
    put_numbers(&rig, 1000).await;
    let peer = Peer::lossy(rig.server.address(), |_| false);
    let (running, most) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicUsize::new(0)));
    let seen = most.clone();
    let handler = move |_: Task<usize>| {
        let running = running.clone();
        seen.fetch_max(running.fetch_add(1, SeqCst) + 1, SeqCst);
        async move {
            tokio::task::yield_now().await;
            running.fetch_sub(1, SeqCst);
            Ok(Done::default())
        }
    };
    let client = Client::new(&peer.url, &rig.server.admin_token()).unwrap();
    client.worker(q()).concurrency(50).until_empty(true).run(handler).await.unwrap();
    assert_eq!((rig.count("done"), most.load(SeqCst)), (1000, 50));
    assert!(peer.requests().len() < 100, "{} requests", peer.requests().len());
}

#[tokio::test(flavor = "multi_thread")]
async fn progress_shows_and_a_completion_does_not_wait_for_a_parked_claim() {
    let rig = Rig::new();
    let id = rig.put(json!({}));
    let go = Arc::new(Notify::new());
    let gate = go.clone();
    let worker = rig.client().worker(q()).concurrency(2);
    let stopper = worker.stopper();
    let working = tokio::spawn(worker.run(move |task: Task<()>| {
        let gate = gate.clone();
        async move {
            task.progress.set(&json!({"percent": 40}))?;
            gate.notified().await;
            Ok(Done::default())
        }
    }));
    until("the progress shows", || rig.job(&id)["progress"]["percent"] == 40);
    go.notify_one();
    // Shorter than the claim that is parked for the second slot.
    assert_eq!(rig.server.admin().get(&format!("/v1/jobs/{id}?wait=15s")).expect(200)["state"], "done");
    stopper.drain();
    assert_eq!(working.await.unwrap().unwrap().done, 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_handler_is_dropped_when_its_lease_is_lost_and_a_revoked_token_ends_the_worker() {
    let rig = Rig::new();
    rig.put(json!({}));
    let token = rig.server.admin().issue("worker", &["queues/q:work"]);
    let (leases, mut held) = mpsc::unbounded_channel();
    let (endings, mut ended) = mpsc::unbounded_channel();
    let worker = Client::new(rig.server.url(), text(&token["token"])).unwrap().worker(q());
    let worker = worker.on_report(move |report| endings.send(report.ending.clone()).unwrap());
    let working = tokio::spawn(worker.run(move |task: Task<()>| {
        let holding = Arc::new(());
        leases.send((task.lease, Arc::downgrade(&holding))).unwrap();
        async move {
            let _holding = holding;
            pending().await
        }
    }));
    let (lease, holding) = held.recv().await.unwrap();
    rig.server.admin().post(&format!("/v1/leases/{lease}/release"), json!({})).expect(200);
    assert_eq!((ended.recv().await, holding.strong_count()), (Some(Ending::Lost), 0));

    rig.server.admin().delete(&format!("/v1/tokens/{}", text(&token["id"]))).expect(200);
    assert_eq!(working.await.unwrap().unwrap_err().code(), Some(Code::Unauthorized));
}

#[tokio::test(flavor = "multi_thread")]
async fn every_job_is_done_across_kills_of_the_server() {
    let mut rig = Rig::new();
    let (kills, jobs) = (count(3, 20), count(3000, 20_000));
    put_numbers(&rig, jobs).await;
    let runs = Arc::new(Mutex::new(vec![0; jobs]));
    let counted = runs.clone();
    let worker = rig.client().worker(q()).concurrency(16).lease(Duration::from_secs(5));
    let stopper = worker.stopper();
    let working = tokio::spawn(worker.run(move |task: Task<usize>| {
        counted.lock().unwrap()[task.payload] += 1;
        async move {
            tokio::time::sleep(Duration::from_millis(5)).await;
            if task.payload.is_multiple_of(2) { Ok(Done::default()) } else { Done::with(&task.payload) }
        }
    }));
    for kill in 1..=kills {
        until("more jobs are done", || rig.count("done") >= (kill * jobs / (kills + 1)) as u64);
        rig.server.restart();
    }
    until("all jobs are done", || rig.count("done") == jobs as u64);
    stopper.drain();
    working.await.unwrap().unwrap();
    assert!(runs.lock().unwrap().iter().all(|runs| *runs == 1), "a job ran twice");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stopping_worker_does_not_wait_for_ever_for_a_server_that_is_gone() {
    let mut rig = Rig::new();
    put_numbers(&rig, 2).await;
    let worker = rig.client().worker(q()).concurrency(3).lease(Duration::from_secs(1));
    let stopper = worker.stopper();
    let (open, gate) = tokio::sync::watch::channel(false);
    let working = tokio::spawn(worker.run(move |task: Task<usize>| {
        let mut gate = gate.clone();
        async move {
            gate.wait_for(|open| *open).await?;
            if task.payload == 0 { Ok(Done::default()) } else { Done::with("result") }
        }
    }));
    until("both handlers run", || open.receiver_count() == 3);
    rig.server.kill();
    open.send(true).unwrap();
    stopper.drain();
    assert_eq!(working.await.unwrap().unwrap(), Summary { done: 0, failed: 0, stopped: 2 });
}
