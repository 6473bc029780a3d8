//! What is sent, and what each answer means.

use std::{io::Read, time::Duration};

use anteroom_testkit::{Receiver, respond};

use super::*;

#[test]
fn the_payload_is_posted_as_it_is_under_one_id_until_a_2xx() {
    let server = serve_with_loopback_allowed();
    let api = server.admin();
    let receiver = Receiver::start(|request, stream| respond(stream, [500, 404, 204][request.place.min(2)], &[]));
    webhook_queue(&api, "q", &format!("{}?site=1", receiver.url()), json!({}));
    let job = id(&api.send("POST", "/v1/queues/q/jobs", format!(r#"{{"payload": {ODD_JSON}}}"#)).expect(201));
    let done = api.get(&format!("/v1/jobs/{job}?wait=60s")).body;
    assert_eq!((raw(&done, "state"), raw(&done, "attempt")), (r#""done""#, "3"));
    assert!(raw(&done, "errors").contains("500") && raw(&done, "errors").contains("404"), "{done}");

    let requests = receiver.requests();
    assert_eq!(requests.len(), 3);
    for request in &requests {
        assert_eq!((&*request.line, &*request.body), ("POST /hook?site=1 HTTP/1.1", ODD_JSON));
        assert_eq!(request.headers["content-type"], "application/json");
        assert_eq!(request.headers["webhook-id"], requests[0].headers["webhook-id"]);
    }
    api.put_job("q", json!(2));
    assert_ne!(receiver.request(3).headers["webhook-id"], requests[0].headers["webhook-id"]);
}

#[test]
fn a_webhook_queue_has_its_own_defaults_and_shows_its_secret_once() {
    let server = serve_with_loopback_allowed();
    let (api, receiver) = (server.admin(), Receiver::down());
    let made = webhook_queue(&api, "q", &receiver.url(), json!({"webhook": {"headers": {"X-Key": "hidden"}}}));
    assert_eq!(
        (&made["timeout"], &made["max_attempts"], &made["concurrency"]),
        (&json!("30s"), &json!(90), &json!(16))
    );
    let secret = text(&made["webhook"]["secret"]);
    assert!(secret.starts_with("whsec_") && !made.to_string().contains("hidden"), "{made}");
    let again = json!({"webhook": {"url": receiver.url()}});
    for reply in [api.get("/v1/queues/q"), api.get("/v1/queues"), api.put("/v1/queues/q", again)] {
        assert!(reply.status == 200 && !reply.body.contains(secret) && !reply.body.contains("hidden"), "{reply}");
    }
}

#[test]
fn custom_headers_are_sent_until_the_origin_changes() {
    let server = serve_with_loopback_allowed();
    let api = server.admin();
    let (old, new) = (Receiver::answering(200), Receiver::answering(200));
    webhook_queue(&api, "q", &old.url(), json!({"webhook": {"headers": {"Authorization": "Bearer ours"}}}));
    for url in [old.url(), format!("{}/moved", old.url()), new.url()] {
        api.put("/v1/queues/q", json!({"webhook": {"url": url}})).expect(200);
        assert_eq!(api.ended_job(&api.put_job("q", json!(1)))["state"], "done");
    }
    for place in 0..2 {
        assert_eq!(old.request(place).headers["authorization"], "Bearer ours");
    }
    assert_eq!(new.request(0).headers.get("authorization"), None);
}

#[test]
fn settings_that_could_never_be_sent_are_refused() {
    let server = serve_with_loopback_allowed();
    let receiver = Receiver::down();
    let url = receiver.url();
    for (field, webhook) in [
        ("url", json!({})),
        ("url", json!({"url": "/hook"})),
        ("url", json!({"url": url.replace("http", "ftp")})),
        ("secret", json!({"url": url, "secret": "no prefix"})),
        ("secret", json!({"url": url, "secret": "whsec_not base64"})),
        ("secret", json!({"url": url, "secret": []})),
        ("headers", json!({"url": url, "headers": {"X-A": "1\r\nX-B: 2"}})),
        ("headers", json!({"url": url, "headers": {"two words": "1"}})),
        ("headers", json!({"url": url, "headers": {"Webhook-Signature": "v1,x"}})),
        ("headers", json!({"url": url, "headers": {"Content-Length": "0"}})),
    ] {
        let problem = server.admin().put("/v1/queues/q", json!({"webhook": webhook})).problem(422, "invalid");
        assert!(text(&problem["field"]).starts_with(&format!("webhook.{field}")), "{webhook}: {problem}");
    }
    server.admin().get("/v1/queues/q").problem(404, "not_found");
}

#[test]
fn a_410_pauses_the_queue_and_loses_no_job() {
    let server = serve_with_loopback_allowed();
    let api = server.admin();
    let receiver = Receiver::start(|request, stream| respond(stream, if request.place == 0 { 410 } else { 200 }, &[]));
    webhook_queue(&api, "q", &receiver.url(), json!({}));
    let first = api.put_job("q", json!(1));
    until("the queue is paused", || api.get("/v1/queues/q").expect(200)["paused"] == true);
    let second = api.post("/v1/queues/q/jobs?wait=200ms", json!({})).expect(201);
    assert_eq!((&second["state"], receiver.requests().len()), (&json!("ready"), 1));

    api.put("/v1/queues/q", json!({"paused": false})).expect(200);
    for job in [first, id(&second)] {
        assert_eq!(api.ended_job(&job)["state"], "done");
    }
}

#[test]
fn retry_after_in_seconds_delays_the_next_attempt() {
    let server = serve_with_loopback_allowed();
    let api = server.admin();
    let receiver = Receiver::start(|request, stream| match request.place {
        0 => respond(stream, 429, &[("Retry-After", "1")]),
        _ => respond(stream, 200, &[]),
    });
    webhook_queue(&api, "q", &receiver.url(), json!({}));
    assert_eq!(api.ended_job(&api.put_job("q", json!(1)))["state"], "done");
    assert!(receiver.request(1).at - receiver.request(0).at >= Duration::from_millis(990));
}

#[test]
fn retry_after_as_a_date_delays_the_next_attempt() {
    let server = serve_with_loopback_allowed();
    let api = server.admin();
    let receiver =
        Receiver::start(|_, stream| respond(stream, 503, &[("Retry-After", "Fri, 01 Jan 2100 00:00:00 GMT")]));
    webhook_queue(&api, "q", &receiver.url(), json!({}));
    let job = api.put_job("q", json!(1));
    until("the attempt has failed", || api.job(&job)["errors"].get(0).is_some());
    let later = api.get(&format!("/v1/jobs/{job}?wait=300ms")).expect(200);
    assert_eq!((&later["state"], receiver.requests().len()), (&json!("scheduled"), 1));
}

#[test]
fn no_more_deliveries_are_open_than_concurrency_allows() {
    let server = serve_with_loopback_allowed();
    let api = server.admin();
    let receiver = Receiver::start(|_, stream| stream.read(&mut [0]).map(drop));
    webhook_queue(&api, "q", &receiver.url(), json!({"concurrency": 3, "timeout": "1h"}));
    api.post("/v1/queues/q/jobs", json!(vec![json!({}); 10])).expect(201);
    receiver.request(2);
    api.post("/v1/queues/q/jobs?wait=200ms", json!({})).expect(201);
    assert_eq!((receiver.requests().len(), &api.counts("q")["running"]), (3, &json!(3)));
}

#[test]
fn a_restart_during_a_delivery_uses_no_attempt() {
    let mut server = serve_with_loopback_allowed();
    let receiver = Receiver::start(|request, stream| match request.place {
        0..4 => stream.read(&mut [0]).map(drop),
        _ => respond(stream, 200, &[]),
    });
    webhook_queue(&server.admin(), "q", &receiver.url(), json!({"max_attempts": 1, "timeout": "1h"}));
    let job = server.admin().put_job("q", json!(1));
    for place in 0..4 {
        receiver.request(place);
        if place == 3 {
            assert!(server.terminate().success());
        }
        server.restart();
    }
    let done = server.admin().ended_job(&job);
    assert_eq!((&done["state"], &done["attempt"]), (&json!("done"), &json!(1)), "{done}");
    assert_eq!(receiver.request(4).headers["webhook-id"], receiver.request(0).headers["webhook-id"]);
}

#[test]
fn jobs_go_to_the_webhook_only_while_the_queue_has_one() {
    let server = serve_with_loopback_allowed();
    let (api, receiver) = (server.admin().namespace("tenant"), Receiver::answering(200));
    let earlier = api.put_job("q", json!("earlier"));
    api.put("/v1/queues/q", json!({"webhook": {"url": receiver.url()}})).expect(200);
    assert_eq!(api.ended_job(&earlier)["state"], "done");
    assert_eq!(api.put("/v1/queues/q", json!({"webhook": null})).expect(200)["timeout"], "15m");
    let later = api.post("/v1/queues/q/jobs?wait=200ms", json!({})).expect(201);
    assert_eq!((ids(&api.claim("q", 1)), receiver.requests().len()), (vec![id(&later)], 1));
}
