//! `wait` and `after`.

use std::time::{Duration, Instant};

use crate::support::*;

/// An unsettled job, message and ticket: where each was created, its own path, and its state.
fn unsettled(api: &Client) -> [(&'static str, String, &'static str); 3] {
    api.make_pool("p");
    api.join("p");
    [
        ("/v1/queues/q/jobs", format!("/v1/jobs/{}", api.put_job("q", json!(1))), "ready"),
        ("/v1/mailboxes/m/messages", format!("/v1/messages/{}", api.send_message("m", json!(1))), "queued"),
        ("/v1/pools/p/tickets", format!("/v1/tickets/{}", api.join("p")), "waiting"),
    ]
}

#[test]
fn a_wait_that_runs_out_answers_with_the_present_state() {
    let server = serve(&[]);
    let api = server.admin();
    for (collection, object, state) in unsettled(&api) {
        let started = Instant::now();
        assert_eq!(api.get(&format!("{object}?wait=100ms")).expect(200)["state"], state);
        // A message sent with a wait would expire with it.
        let body = if state == "queued" { json!({"ttl": "1h"}) } else { json!({}) };
        assert_eq!(api.post(&format!("{collection}?wait=0.1"), body).expect(201)["state"], state);
        assert!(started.elapsed() >= Duration::from_millis(195), "{collection} did not wait");
    }
    let empty = api.post("/v1/queues/unknown/claim?wait=10ms", json!({})).expect(200);
    assert_eq!(empty, json!({"jobs": [], "refused": []}));
}

#[test]
fn a_read_is_held_until_the_object_is_settled_or_its_version_differs() {
    let server = serve(&[]);
    let api = server.admin();
    let objects = unsettled(&api).map(|(_, object, _)| object);
    let settling = objects.each_ref().map(|object| api.begin("GET", &format!("{object}?wait=120s"), ""));
    let watches = objects.each_ref().map(|object| {
        let version = &api.get(object).expect(200)["version"];
        format!("{object}?wait=120s&after={}", text(version))
    });
    let changing = watches.each_ref().map(|watch| api.begin("GET", watch, ""));
    api.get(&format!("{}?wait=200ms", objects[0])).expect(200);
    assert!(settling.iter().chain(&changing).all(Pending::is_open));

    let (lease, cursor) = (api.lease("q"), api.poll("m", "ack=")["cursor"].clone());
    api.put("/v1/pools/p/resources/second", json!({})).expect(201);
    let changed = json!(["running", "delivered", "holding"]);
    assert_eq!(column(&changing.map(|read| read.answer().expect(200)), "state"), changed);
    assert_eq!(column(&watches.map(|stale| api.begin("GET", &stale, "").answer().expect(200)), "state"), changed);

    api.complete(&lease);
    api.post("/v1/mailboxes/m/ack", json!({"cursor": cursor})).expect(200);
    assert_eq!(column(&settling.map(|read| read.answer().expect(200)), "state"), json!(["done", "acked", "holding"]));
}

#[test]
fn a_put_that_waits_gets_the_result() {
    let server = serve(&[]);
    let api = server.admin();
    let claim = park_claim(&api, &api, "sums");
    let put = api.begin("POST", "/v1/queues/sums/jobs?wait=120s", r#"{"payload": [2, 3]}"#);
    let job = &claim.answer().expect(200)["jobs"][0];
    assert_eq!(job["payload"], json!([2, 3]));
    api.post(&format!("/v1/leases/{}/complete", text(&job["lease"])), json!({"result": 5})).expect(200);
    let done = put.answer().expect(201);
    assert_eq!((&done["state"], &done["result"], done.get("payload")), (&json!("done"), &json!(5), None));
}

#[test]
fn a_send_wakes_the_newest_poll_and_the_older_one_is_told() {
    let server = serve(&[]);
    let api = server.admin();
    let older = park_poll(&api, &api, "m");
    let newer = api.begin("GET", "/v1/mailboxes/m/messages?ack=auto&wait=120s", "");
    older.answer().problem(409, "superseded");
    let send = api.begin("POST", "/v1/mailboxes/m/messages?wait=120s", r#"{"payload": "open"}"#);
    assert_eq!(newer.answer().expect(200)["messages"][0]["payload"], "open");
    assert_eq!(send.answer().expect(201)["state"], "acked");
}

#[test]
fn a_worker_that_hung_up_gives_up_its_place_and_is_handed_nothing() {
    let server = serve(&["--max-waiting", "1"]);
    let api = server.admin();
    let job = api.put_job("q", json!("marks the arrival"));
    let body = json!({"complete": [api.lease("q")]}).to_string();
    let rest = format!("Content-Length: {}\r\n\r\n{body}", body.len());
    let worker = write_request(&server, "POST /v1/queues/q/claim?wait=120s", &rest);
    until("the claim has arrived", || api.job(&job)["state"] == "done");

    let probe = || api.post("/v1/queues/other/claim?wait=1ms", json!({})).status;
    assert_eq!(probe(), 503);
    drop(worker);
    until("its place is free", || probe() == 200);
    let next = api.put_job("q", json!(1));
    assert_eq!(api.job(&next)["state"], "ready");
}
