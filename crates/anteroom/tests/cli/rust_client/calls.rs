//! The Rust client's calls and retries.

use std::{
    io::BufRead,
    time::{Duration, Instant},
};

use anteroom_client::{
    Client, Error,
    api::{
        self, Code, Json, Name, Problem, Watch,
        namespaces::SetNamespace,
        queues::{GetJob, JobState},
        tokens::IssueToken,
    },
};
use anteroom_testkit::until;

use super::q;
use crate::{
    peers::{Peer, answer},
    rig::Rig,
};

fn problem(code: Code) -> String {
    serde_json::to_string(&Problem::new(code, "not now")).unwrap()
}

#[tokio::test]
async fn a_put_whose_answer_is_lost_makes_one_job() {
    let rig = Rig::new();
    let peer = Peer::lossy(rig.server.address(), |number| number < 2);
    let job = Client::new(&peer.url, &rig.server.admin_token()).unwrap().put(&q(), Json::default()).await.unwrap();
    assert_eq!((peer.requests().len(), rig.count("ready")), (3, 1));
    assert_eq!(rig.job(&job.id.to_string())["state"], "ready");
}

#[tokio::test]
async fn a_call_that_is_unsafe_to_repeat_is_sent_once() {
    let rig = Rig::new();
    let peer = Peer::lossy(rig.server.address(), |_| true);
    let client = Client::new(&peer.url, &rig.server.admin_token()).unwrap();
    let error =
        client.call(IssueToken { body: anteroom_client::api::Batch::one(Default::default()) }).await.unwrap_err();
    assert!(matches!(error, Error::OutcomeUnknown(_)), "{error:?}");
    assert_eq!(rig.server.admin().list("/v1/tokens").len(), 1);
}

#[tokio::test]
async fn a_later_refusal_does_not_hide_that_the_first_try_may_have_got_through() {
    let busy = answer("503 Busy", &problem(Code::Unavailable));
    let peer = Peer::start(move |number, _| if number == 0 { String::new() } else { busy.clone() });
    let client = Client::new(&peer.url, "token").unwrap().retry_for(Duration::from_millis(500));
    assert!(matches!(client.put(&q(), Json::default()).await, Err(Error::OutcomeUnknown(_))));
    assert!(matches!(client.put(&q(), Json::default()).await, Err(Error::Busy { .. })));
}

#[tokio::test]
async fn a_retry_waits_as_long_as_the_server_asks() {
    let peer = Peer::start(|number, _| match number {
        0 => answer("429 Full\r\nretry-after: 1", &problem(Code::MemoryFull)),
        _ => answer("201 Created", r#"{"id": "00000000001", "state": "ready"}"#),
    });
    let began = Instant::now();
    Client::new(&peer.url, "token").unwrap().put(&q(), Json::default()).await.unwrap();
    assert!(began.elapsed() >= Duration::from_secs(1));
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let elsewhere = Peer::start(|_, _| answer("200 OK", "{}"));
    let redirect = answer(&format!("307 Moved\r\nlocation: {}", elsewhere.url), "");
    let peer = Peer::start(move |_, _| redirect.clone());
    let error = Client::new(&peer.url, "token").unwrap().put(&q(), Json::default()).await.unwrap_err();
    assert!(matches!(&error, Error::Protocol(why) if why.contains("redirect")), "{error:?}");
    assert!(elsewhere.requests().is_empty());
}

#[tokio::test]
async fn the_timeout_allows_for_the_wait() {
    let rig = Rig::new();
    let id = rig.client().put(&q(), Json::default()).await.unwrap().id;
    let hasty = rig.client().timeout(Duration::from_secs(2)).retry_for(Duration::ZERO);
    let query = Watch { wait: Some(api::Duration::secs(3)), after: None };
    assert_eq!(hasty.call(GetJob { id, query }).await.unwrap().state, JobState::Ready);
}

#[tokio::test]
async fn a_call_leaves_a_frozen_node_once_a_check_of_its_health_goes_unanswered() {
    let rig = Rig::new();
    let frozen = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let urls = format!("http://{},{}", frozen.local_addr().unwrap(), rig.server.url());
    let mut clients = std::iter::repeat_with(|| Client::new(&urls, &rig.server.admin_token()).unwrap());
    let client = clients.find(|client| client.url() != rig.server.url()).unwrap().timeout(Duration::from_secs(10));
    client.put(&q(), Json::default()).await.unwrap();
    assert_eq!(rig.count("ready"), 1);
    frozen.set_nonblocking(true).unwrap();
    let asked = frozen.incoming().map_while(Result::ok).map(|request| std::io::BufReader::new(request).lines().next());
    let asked: Vec<_> = asked.map(|line| line.unwrap().unwrap()).collect();
    assert_eq!(asked, ["POST /v1/queues/q/jobs HTTP/1.1", "GET /healthz HTTP/1.1"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_call_rides_out_a_restart() {
    let mut rig = Rig::new();
    let client = rig.client();
    rig.server.kill();
    let put = tokio::spawn(async move { client.put(&q(), Json::default()).await });
    tokio::time::sleep(Duration::from_millis(200)).await;
    rig.server.restart();
    until("the put is answered", || put.is_finished());
    put.await.unwrap().unwrap();
    assert_eq!(rig.count("ready"), 1);
}

#[tokio::test]
async fn names_with_any_characters_reach_their_own_namespace_and_queue() {
    let rig = Rig::new();
    let name: Name = "büro/1 ?#%2e".parse().unwrap();
    rig.client().call(SetNamespace { name: name.clone() }).await.unwrap();
    let tenant = rig.client().in_namespace(&name).unwrap();
    let id = tenant.put(&name, Json::of(&7).unwrap()).await.unwrap().id;
    assert_eq!(tenant.job(id).await.unwrap().queue, Some(name));
    assert_eq!(rig.client().job(id).await.unwrap_err().code(), Some(Code::NotFound));
    assert!(!format!("{tenant:?}").contains(&rig.server.admin_token()));
}

#[tokio::test]
async fn a_mailbox_reader_finishes_though_its_message_was_deleted() {
    let rig = Rig::new();
    let [first, _] = [1, 2].map(|number| rig.run(&format!("send q {number}")).ok());
    let mut reader = rig.client().reader(q());
    reader.next().await.unwrap();
    rig.run("mailbox delete q").ok();
    until("it is gone", || rig.server.admin().get(&format!("/v1/messages/{first}")).status == 404);
    reader.finish().await.unwrap();
}
