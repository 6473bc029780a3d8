//! What the log must never hold.

use anteroom_testkit::Receiver;

use crate::support::*;

#[test]
fn the_most_detailed_log_holds_no_token_and_no_payload() {
    const PRIVATE: &str = "private-words";
    const SIGNING_KEY: &str = "c2lnbmluZy1rZXktdGhhdC1zdGF5cy1wcml2YXRlISE=";
    let launch = Launch::new(BINARY).without_admin_token().flags(&["--webhook-allow", "127.0.0.1"]);
    let mut server = launch.env("ANTEROOM_LOG", "trace").start();
    let (admin, admin_token) = (server.admin(), server.admin_token());
    let issued = admin.issue("ann", &["admin"]);
    let token = text(&issued["token"]);
    let api = admin.with_token(token);

    api.put_job("q", json!(PRIVATE));
    let lease = api.lease("q");
    api.post(&format!("/v1/leases/{lease}/heartbeat"), json!({"progress": PRIVATE})).expect(200);
    api.post(&format!("/v1/leases/{lease}/complete"), json!({"result": PRIVATE})).expect(200);
    api.send_message("m", json!(PRIVATE));
    api.put("/v1/pools/lab", json!({"resources": [{"name": "r", "data": PRIVATE}]})).expect(201);
    api.join("lab");

    // Problems quote what was given, so they must not be logged whole.
    api.post("/v1/queues/q/jobs", json!({"priority": PRIVATE})).problem(422, "invalid");
    api.send("POST", "/v1/queues/q/jobs", format!(r#"{{"payload": "{PRIVATE}"#)).problem(400, "malformed");
    api.with_token(&format!("{token}x")).get("/v1/queues").problem(401, "unauthorized");
    for token in [token, &admin_token] {
        for path in ["/v1/mailboxes/m/messages?ack=&", "/v1/queues?limit=x&", "/nowhere?", "/v1/jobs/1?", "/healthz?"] {
            for method in ["GET", "POST"] {
                let reply = server.anonymous().send(method, &format!("{path}token={token}"), "");
                assert!(!reply.body.contains(token), "{reply}");
            }
        }
    }

    for (status, receiver) in [200, 500].map(|status| (status, Receiver::answering(status))) {
        let url = format!("{}?key={PRIVATE}", receiver.url());
        let webhook = json!({"url": url, "secret": format!("whsec_{SIGNING_KEY}"), "headers": {"X-Key": PRIVATE}});
        api.put(&format!("/v1/queues/{status}"), json!({"webhook": webhook, "max_attempts": 1})).expect(201);
        api.ended_job(&api.put_job(&status.to_string(), json!(PRIVATE)));
        assert_eq!(receiver.requests().len(), 1);
    }
    server.restart();
    server.terminate();

    let log = server.log();
    assert!(log.contains("DEBUG") || log.contains("TRACE"), "the level had no effect:\n{log}");
    for secret in [PRIVATE, SIGNING_KEY, token, &admin_token, &lease] {
        let leak = log.lines().find(|line| line.contains(secret));
        assert_eq!(leak, None);
    }
}
