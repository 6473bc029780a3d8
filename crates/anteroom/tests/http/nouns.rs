//! The plain path of each noun.

use crate::support::*;

fn with_odd_payload() -> String {
    format!(r#"{{"payload": {ODD_JSON}}}"#)
}

#[test]
fn a_job_goes_from_put_to_done_with_its_bytes() {
    let server = serve(&[]);
    let api = server.admin();
    let put = api.send("POST", "/v1/queues/emails/jobs", with_odd_payload()).expect(201);
    assert_eq!((&put["state"], put.get("payload")), (&json!("ready"), None));

    let claimed = api.post("/v1/queues/emails/claim", json!({"lease": "30s"})).body;
    let job = raw_items(raw(&claimed, "jobs"))[0];
    assert_eq!((raw(job, "payload"), raw(job, "attempt")), (ODD_JSON, "1"));
    let lease = format!("/v1/leases/{}", raw(job, "lease").trim_matches('"'));

    let renewed = api.post(&format!("{lease}/heartbeat"), json!({"progress": 50})).expect(200);
    assert!(renewed["lease_expires_at"].is_string());
    let read = || api.get(&format!("/v1/jobs/{}", id(&put))).body;
    assert_eq!((raw(&read(), "state"), raw(&read(), "progress")), (r#""running""#, "50"));

    let completion = format!(r#"{{"result": {ODD_JSON}, "then": [{{"queue": "receipts", "payload": 7}}]}}"#);
    for _ in 0..2 {
        assert_eq!(api.send("POST", &format!("{lease}/complete"), &completion).status, 200);
    }
    let done = read();
    assert_eq!((raw(&done, "state"), raw(&done, "payload"), raw(&done, "result")), (r#""done""#, ODD_JSON, ODD_JSON));
    assert_eq!(column(&api.claim("receipts", 10), "payload"), json!([7]));
}

#[test]
fn a_job_is_released_fails_dies_and_is_revived() {
    let server = serve(&[]);
    let api = server.admin();
    api.put("/v1/queues/q", json!({"max_attempts": 1})).expect(201);
    let job = api.put_job("q", json!(1));
    let released = api.lease("q");
    assert_eq!(api.post(&format!("/v1/leases/{released}/release"), json!({})).expect(200)["state"], "ready");
    api.post(&format!("/v1/leases/{released}/heartbeat"), json!({})).problem(409, "lease_lost");

    api.post(&format!("/v1/leases/{}/fail", api.lease("q")), json!({"error": "no route"})).expect(200);
    let dead = api.job(&job);
    assert_eq!((&dead["state"], &dead["errors"][0]["error"]), (&json!("dead"), &json!("no route")));

    api.post("/v1/queues/q/retry", json!({})).expect(202);
    until("the job is revived", || api.job(&job)["state"] == "ready");
    let lease = api.lease("q");
    assert_eq!(api.delete(&format!("/v1/jobs/{job}")).expect(200)["state"], "cancelled");
    api.post(&format!("/v1/leases/{lease}/heartbeat"), json!({})).problem(409, "cancelled");
}

#[test]
fn a_timer_wakes_a_waiting_worker_and_its_end_is_notified() {
    let server = serve(&[]);
    let api = server.admin();
    api.put("/v1/queues/timers", json!({"notify": {"mailbox": "events"}})).expect(201);
    let put = api.post("/v1/queues/timers/jobs", json!({"payload": "ring", "delay": "200ms"})).expect(201);
    let claimed = api.begin("POST", "/v1/queues/timers/claim?wait=120s", "").answer().expect(200);
    let job = api.job(&id(&put));
    assert!(text(&job["started_at"]) >= text(&put["due_at"]), "{job}");

    api.complete(text(&claimed["jobs"][0]["lease"]));
    let event = &api.poll("events", "ack=auto")["messages"][0]["payload"];
    assert_eq!((&event["type"], &event["data"]["id"]), (&json!("job.done"), &put["id"]));
    assert!(event["timestamp"].is_string() && !event.to_string().contains("ring"), "{event}");
}

#[test]
fn a_message_is_delivered_with_its_bytes_and_acknowledged_by_cursor() {
    let server = serve(&[]);
    let api = server.admin();
    let sent = api.send("POST", "/v1/mailboxes/door/messages", with_odd_payload()).expect(201);
    assert_eq!((&sent["state"], &sent["deliveries"], sent.get("payload")), (&json!("queued"), &json!(0), None));
    let read = || api.get(&format!("/v1/messages/{}", id(&sent))).body;

    let delivery = api.get("/v1/mailboxes/door/messages?ack=").body;
    assert_eq!(raw(raw_items(raw(&delivery, "messages"))[0], "payload"), ODD_JSON);
    assert_eq!(raw(&read(), "state"), r#""delivered""#);

    let next = api.poll("door", &format!("ack={}", raw(&delivery, "cursor").trim_matches('"')));
    assert_eq!(next["messages"], json!([]));
    assert_eq!((raw(&read(), "state"), raw(&read(), "payload")), (r#""acked""#, ODD_JSON));
    assert_eq!(api.get("/v1/mailboxes/door").expect(200)["depth"], 0);
}

#[test]
fn a_read_without_ack_or_by_head_takes_nothing() {
    let server = serve(&[]);
    let api = server.admin();
    let message = api.send_message("door", json!("open"));
    assert_eq!(api.get("/v1/mailboxes/door/messages").problem(422, "invalid")["field"], "ack");
    assert_eq!(api.send("HEAD", "/v1/mailboxes/door/messages?ack=auto", "").status, 405);
    assert_eq!(api.get(&format!("/v1/messages/{message}")).expect(200)["deliveries"], 0);
}

#[test]
fn a_ticket_waits_holds_and_is_released() {
    let server = serve(&[]);
    let api = server.admin();
    let pool = format!(r#"{{"resources": [{{"name": "scope", "data": {ODD_JSON}}}]}}"#);
    assert_eq!(api.send("PUT", "/v1/pools/lab", pool).status, 201);
    let first = api.post("/v1/pools/lab/tickets", json!({})).body;
    assert_eq!(raw(&first, "state"), r#""holding""#);
    assert_eq!(raw(raw_items(raw(&first, "resources"))[0], "data"), ODD_JSON);

    api.put("/v1/pools/lab/resources/scope", json!({"data": null})).expect(200);
    let line = api.post("/v1/pools/lab/tickets", json!([{}, {}])).expect(201);
    assert_eq!(column(items(&line), "ahead"), json!([0, 1]));
    assert_eq!(
        api.get("/v1/pools/lab").expect(200)["counts"],
        json!({"free": 0, "taken": 1, "unavailable": 0, "waiting": 2})
    );

    let released = api.delete(&format!("/v1/tickets/{}", raw(&first, "id").trim_matches('"'))).expect(200);
    assert_eq!((&released["state"], &released["reason"]), (&json!("ended"), &json!("released")));
    let second = api.post(&format!("/v1/tickets/{}/heartbeat", id(&line[0])), json!({})).expect(200);
    assert_eq!((&second["state"], &second["resources"][0]["name"]), (&json!("holding"), &json!("scope")));
    assert!(second["fence"].as_u64().unwrap() > raw(&first, "fence").parse().unwrap());
}

#[test]
fn every_noun_can_be_listed_and_deleted() {
    let server = serve(&[]);
    let api = server.admin();
    api.make_pool("n");
    for (noun, object) in [
        ("queues", format!("/v1/jobs/{}", api.put_job("n", json!(1)))),
        ("mailboxes", format!("/v1/messages/{}", api.send_message("n", json!(1)))),
        ("pools", format!("/v1/tickets/{}", api.join("n"))),
    ] {
        assert_eq!(column(&api.list(&format!("/v1/{noun}")), "name"), json!(["n"]));
        api.delete(&format!("/v1/{noun}/n")).expect(202);
        until("its objects are gone", || api.get(&object).status == 404);
        until("it is no longer listed", || api.list(&format!("/v1/{noun}")).is_empty());
    }
}
