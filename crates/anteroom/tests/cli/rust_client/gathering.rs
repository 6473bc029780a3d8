//! The Rust client's gathering of concurrent calls.

use std::{collections::HashSet, sync::mpsc, time::Duration};

use anteroom_client::{
    Client, Error,
    api::{
        self, Code, Json, Name, OnConflict, Wait,
        mailboxes::{MessageState, NewMessage},
        queues::{CancelJob, ClaimJobs, ClaimedJob, JobState, NewJob},
    },
};
use anteroom_testkit::{Server, until};
use futures_util::{FutureExt, future::join_all};
use serde_json::json;

use super::q;
use crate::{
    peers::{Peer, answer, forward},
    rig::{BINARY, Rig},
};

fn job(number: usize) -> NewJob {
    Json::of(&number).unwrap().into()
}

/// A client whose requests are recorded, and whose answers are lost where `loses` holds.
fn watched(rig: &Rig, loses: fn(usize) -> bool) -> (Client, Peer) {
    let peer = Peer::lossy(rig.server.address(), loses);
    (Client::new(&peer.url, &rig.server.admin_token()).unwrap(), peer)
}

async fn put_all(client: &Client, jobs: impl IntoIterator<Item = NewJob>) -> Vec<Result<api::queues::Job, Error>> {
    join_all(jobs.into_iter().map(async |job| client.put(&q(), job).await)).await
}

async fn claim_all(client: &Client, count: usize) -> Vec<ClaimedJob> {
    let claims = join_all((0..count).map(async |_| client.claim(&q()).await.unwrap())).await;
    claims.into_iter().flatten().collect()
}

#[tokio::test]
async fn concurrent_calls_share_a_request_and_each_gets_its_own_answer() {
    let rig = Rig::new();
    let (client, peer) = watched(&rig, |_| false);
    for (number, put) in put_all(&client, (0..20).map(job)).await.into_iter().enumerate() {
        assert_eq!(rig.job(&put.unwrap().id.to_string())["payload"], number);
    }
    let held = claim_all(&client, 10).await;
    let completing = join_all(held.iter().map(async |job| client.complete(&q(), job.lease).await.unwrap()));
    assert_eq!(tokio::join!(completing, claim_all(&client, 10)).1.len(), 10);
    let send = async |number: usize| {
        let mailbox: Name = format!("m{number}").parse().unwrap();
        assert_eq!(client.send_message(&mailbox, Json::default()).await.unwrap().mailbox, mailbox);
    };
    join_all((0..20).map(send)).await;
    assert_eq!((peer.requests().len(), rig.count("done"), rig.count("running")), (4, 10, 10));
}

#[tokio::test]
async fn a_lone_call_is_the_plain_request_and_has_the_same_answer() {
    let rig = Rig::new();
    let (client, peer) = watched(&rig, |_| false);
    let alone = client.put(&q(), job(1)).await.unwrap();
    assert!(peer.requests()[0].ends_with(r#"{"payload":1}"#));
    let gathered = put_all(&client, [job(1), job(2)]).await.remove(0).unwrap();
    assert_eq!(api::queues::Job { id: alone.id, version: alone.version, due_at: alone.due_at, ..gathered }, alone);
}

#[tokio::test]
async fn a_bad_job_fails_alone_with_the_error_that_it_would_have_got_alone() {
    let rig = Rig::new();
    let (client, bad) = (rig.client(), NewJob { max_attempts: Some(0), ..job(1) });
    let alone = client.put(&q(), bad.clone()).await.unwrap_err();
    let answers = put_all(&client, [job(0), bad, job(2)]).await;
    assert_eq!(answers[1].as_ref().unwrap_err().problem(), alone.problem());
    assert!(answers[0].is_ok() && answers[2].is_ok() && rig.count("ready") == 2);
}

#[tokio::test]
async fn a_full_mailbox_holds_up_no_other() {
    let rig = Rig::new();
    rig.server.admin().put("/v1/mailboxes/full", json!({"max_depth": 1})).expect(201);
    let client = rig.client().retry_for(Duration::from_secs(3600));
    let send = async |name: &str| client.send_message(&name.parse().unwrap(), Json::default()).await;
    send("full").await.unwrap();
    tokio::select! {
        biased;
        full = send("full") => panic!("it should still be trying: {full:?}"),
        free = send("free") => assert_eq!(free.unwrap().state, MessageState::Queued),
    }
}

#[tokio::test]
async fn an_overloaded_server_gets_the_pause_that_it_asks_for_before_the_callers_try_alone() {
    let rig = Rig::new();
    let address = rig.server.address().to_owned();
    let peer = Peer::start(move |number, request| match number {
        0 => answer("429 Slow down\r\nretry-after: 3600", ""),
        1 => answer("429 Slow down", ""),
        _ => forward(&address, request),
    });
    let client = Client::new(&peer.url, &rig.server.admin_token()).unwrap();
    assert!(put_all(&client, (0..5).map(job)).await.iter().all(|put| matches!(put, Err(Error::Busy { .. }))));
    assert_eq!(peer.requests().len(), 1);
    assert!(put_all(&client, (0..5).map(job)).await.iter().all(Result::is_ok));
    assert_eq!(rig.count("ready"), 5);
}

#[tokio::test]
async fn a_job_is_not_answered_as_replaced_by_its_neighbour() {
    let rig = Rig::new();
    let keyed = |number| NewJob { key: "k".parse().ok(), on_conflict: Some(OnConflict::Replace), ..job(number) };
    let answers = put_all(&watched(&rig, |_| false).0, (0..3).map(keyed)).await;
    assert!(answers.into_iter().all(|job| job.unwrap().state == JobState::Ready));
    assert_eq!(rig.count("ready"), 1);
}

#[tokio::test]
async fn a_batch_whose_answer_is_lost_is_made_once() {
    let rig = Rig::new();
    let (client, peer) = watched(&rig, |number| number < 2);
    let ids: HashSet<_> = put_all(&client, (0..10).map(job)).await.into_iter().map(|job| job.unwrap().id).collect();
    assert_eq!((ids.len(), peer.requests().len(), rig.count("ready")), (10, 3, 10));
}

#[tokio::test]
async fn a_batch_that_may_have_arrived_is_not_sent_in_parts() {
    let rig = Rig::new();
    let address = rig.server.address().to_owned();
    let peer = Peer::start(move |number, request| match (number, forward(&address, request)) {
        (0, _) => String::new(),
        (1, _) => answer("429 Slow down", ""),
        (_, answer) => answer,
    });
    let client = Client::new(&peer.url, &rig.server.admin_token()).unwrap();
    assert!(put_all(&client, (0..10).map(job)).await.iter().all(Result::is_ok));
    assert_eq!(rig.count("ready"), 10);
}

#[tokio::test]
async fn a_lost_answer_fails_the_claims_but_not_the_completions_beside_them() {
    let rig = Rig::new();
    put_all(&rig.client(), (0..2).map(job)).await;
    let (lease, queue) = (claim_all(&rig.client(), 1).await[0].lease, q());
    let (client, _peer) = watched(&rig, |number| number == 0);
    let (completed, claimed) = tokio::join!(client.complete(&queue, lease), client.claim(&queue));
    assert!(completed.is_ok() && matches!(claimed, Err(Error::OutcomeUnknown(_))), "{completed:?} {claimed:?}");
}

#[tokio::test]
async fn a_completion_that_may_have_arrived_is_never_said_to_have_changed_nothing() {
    let rig = Rig::new();
    put_all(&rig.client(), [job(0)]).await;
    let (lease, queue) = (claim_all(&rig.client(), 1).await[0].lease, q());
    let address = rig.server.address().to_owned();
    let peer = Peer::start(move |number, request| {
        if number > 0 {
            return answer("429 Slow down", "");
        }
        forward(&address, request);
        String::new()
    });
    let client = Client::new(&peer.url, &rig.server.admin_token()).unwrap().retry_for(Duration::ZERO);
    let (completed, _) = tokio::join!(client.complete(&queue, lease), client.claim(&queue));
    assert!(matches!(completed, Err(Error::OutcomeUnknown(_))), "{completed:?}");
    assert_eq!(rig.count("done"), 1);
}

#[tokio::test]
async fn nothing_is_tried_again_for_callers_that_have_all_gone() {
    let peer =
        Peer::start(|_, request| answer(if request.contains("/claim") { "429 Slow down" } else { "502 Down" }, ""));
    let client = Client::new(&peer.url, "token").unwrap().retry_for(Duration::from_secs(3600));
    let once = async |holds: &dyn Fn() -> bool| {
        let watching = async {
            while !holds() {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
        };
        tokio::time::timeout(Duration::from_secs(30), watching).await.expect("it never came about");
    };
    let is_repeated = |path: &str| peer.requests().iter().filter(|request| request.contains(path)).count() > 1;
    let both_are_repeated = || is_repeated("/jobs") && is_repeated("/claim");
    tokio::select! {
        puts = put_all(&client, (0..2).map(job)) => panic!("they should still be trying: {puts:?}"),
        claims = claim_all(&client, 2) => panic!("they should still be trying: {claims:?}"),
        () = once(&both_are_repeated) => {}
    }
    drop(client);
    once(&|| tokio::runtime::Handle::current().metrics().num_alive_tasks() == 0).await;
}

#[tokio::test]
async fn messages_with_one_key_for_different_mailboxes_share_a_request() {
    let rig = Rig::new();
    let (client, peer) = watched(&rig, |_| false);
    let send = async |number: usize| {
        let message = NewMessage { key: "state".parse().ok(), ..NewMessage::from(Json::default()) };
        client.send_message(&format!("m{}", number % 10).parse().unwrap(), message).await.unwrap().state
    };
    assert_eq!(join_all((0..11).map(send)).await, [MessageState::Queued; 11]);
    assert_eq!(peer.requests().len(), 2);
}

#[tokio::test]
async fn a_refused_completion_learns_why() {
    let rig = Rig::new();
    let client = rig.client();
    put_all(&client, (0..2).map(job)).await;
    let held = claim_all(&client, 2).await;
    client.call(CancelJob { id: held[0].id }).await.unwrap();
    let answers = join_all(held.iter().map(async |job| client.complete(&q(), job.lease).await)).await;
    assert_eq!(answers[0].as_ref().unwrap_err().code(), Some(Code::Cancelled));
    assert!(answers[1].is_ok());
}

#[tokio::test]
async fn more_callers_than_a_batch_holds_are_all_served() {
    let rig = Rig::new();
    let client = rig.client();
    assert!(put_all(&client, (0..2500).map(job)).await.iter().all(Result::is_ok));
    let held = claim_all(&client, 2600).await;
    assert_eq!(held.iter().map(|job| job.id).collect::<HashSet<_>>().len(), 2500);
    join_all(held.iter().map(async |job| client.complete(&q(), job.lease).await.unwrap())).await;
    assert_eq!(rig.count("done"), 2500);
}

#[tokio::test]
async fn a_server_with_small_limits_serves_every_caller() {
    let flags = ["--max-payload", "8KiB", "--max-request", "16KiB", "--max-answer", "16KiB"];
    let rig = Rig::on(Server::start(BINARY, &flags));
    let (client, large) = (rig.client(), NewJob::from(Json::of(&"x".repeat(7000)).unwrap()));
    for answer in put_all(&client, vec![large; 50]).await {
        answer.unwrap();
    }
    assert_eq!((claim_all(&client, 60).await.len(), rig.count("running")), (50, 50));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_job_claimed_for_a_dropped_caller_is_released() {
    let rig = Rig::new();
    let id = rig.put(json!({}));
    let (address, (go_on, gate)) = (rig.server.address().to_owned(), mpsc::channel::<()>());
    let peer = Peer::start(move |_, request| {
        let answer = forward(&address, request);
        let _ = gate.recv();
        answer
    });
    let (client, queue) = (Client::new(&peer.url, &rig.server.admin_token()).unwrap(), q());
    let mut claim = Box::pin(client.claim(&queue));
    assert!((&mut claim).now_or_never().is_none());
    rig.job_when(&id, "running");
    drop((claim, go_on));
    assert_eq!(rig.job_when(&id, "ready")["attempt"], 0);

    // The same once the answer has come.
    let (client, mut claim) = (rig.client(), Box::pin(client.claim(&queue)));
    assert!((&mut claim).now_or_never().is_none());
    rig.job_when(&id, "running");
    client.job(id.parse().unwrap()).await.unwrap();
    drop(claim);
    until("it is released again", || rig.count("ready") == 1);
}

#[tokio::test]
async fn a_caller_that_is_dropped_before_its_request_sends_nothing() {
    let rig = Rig::new();
    let client = rig.client();
    assert!(client.put(&q(), job(0)).now_or_never().is_none());
    client.put(&q(), job(1)).await.unwrap();
    assert_eq!(rig.take_payloads(), [1]);
}

#[tokio::test]
async fn a_call_that_waits_holds_up_no_other() {
    let rig = Rig::new();
    let (client, query) = (rig.client(), Wait { wait: Some(api::Duration::secs(100)) });
    let waiting = client.call(ClaimJobs { queue: q(), query, body: Default::default() });
    let others = async {
        assert!(claim_all(&client, 3).await.is_empty());
        client.put(&q(), job(0)).await.unwrap()
    };
    let (claimed, put) = tokio::join!(waiting, others);
    assert_eq!(claimed.unwrap().jobs[0].id, put.id);
}

#[tokio::test]
async fn clients_of_different_namespaces_share_no_request() {
    let rig = Rig::new();
    let (client, other, queue): (_, Name, _) = (rig.client(), "other".parse().unwrap(), q());
    rig.run("namespace create other").ok();
    let stranger = client.clone().in_namespace(&other).unwrap();
    tokio::try_join!(client.put(&queue, job(0)), stranger.put(&queue, job(1))).unwrap();
    assert_eq!(rig.take_payloads(), [0]);
}
