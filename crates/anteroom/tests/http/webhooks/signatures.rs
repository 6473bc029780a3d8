//! Signatures, as the reference library of Standard Webhooks judges them.

use anteroom_testkit::{Received, Receiver, output_of, python_tool, respond};

use super::*;

const OLD: &str = "whsec_b2xkLW9sZC1vbGQtb2xkLW9sZC1vbGQtb2xkLW9sZCE=";
const NEW: &str = "whsec_bmV3LW5ldy1uZXctbmV3LW5ldy1uZXctbmV3LW5ldyE=";

fn verifies(secret: &str, request: &Received) -> bool {
    let delivery = json!({"secret": secret, "headers": request.headers, "body": request.body});
    let mut python = python_tool("python", "python3");
    output_of(python.args(["-c", include_str!("verify.py"), &delivery.to_string()])).parse().unwrap()
}

#[test]
#[ignore = "needs python3 with standardwebhooks"]
fn every_attempt_verifies_with_the_secret_that_the_server_made() {
    let mut server = serve_with_loopback_allowed();
    let receiver = Receiver::start(|request, stream| respond(stream, if request.place == 0 { 500 } else { 200 }, &[]));
    let made = webhook_queue(&server.admin(), "q", &receiver.url(), json!({}));
    let secret = text(&made["webhook"]["secret"]);
    server.restart();
    server.admin().send("POST", "/v1/queues/q/jobs", format!(r#"{{"payload": {ODD_JSON}}}"#)).expect(201);
    assert!(verifies(secret, &receiver.request(0)) && verifies(secret, &receiver.request(1)));

    let mut altered = receiver.request(0);
    assert!(!verifies(OLD, &altered));
    altered.body.push(' ');
    assert!(!verifies(secret, &altered));
}

#[test]
#[ignore = "needs python3 with standardwebhooks"]
fn during_a_rotation_both_secrets_verify() {
    let server = serve_with_loopback_allowed();
    let (api, receiver) = (server.admin(), Receiver::answering(200));
    webhook_queue(&api, "q", &receiver.url(), json!({}));
    let stages = [(json!(OLD), [true, false]), (json!([NEW, OLD]), [true, true]), (json!([NEW]), [false, true])];
    for (place, (secret, expected)) in stages.into_iter().enumerate() {
        let changed = api.put("/v1/queues/q", json!({"webhook": {"secret": secret}})).expect(200);
        assert_eq!(changed["webhook"], json!({"url": receiver.url()}));
        api.put_job("q", json!(place));
        assert_eq!([OLD, NEW].map(|secret| verifies(secret, &receiver.request(place))), expected, "with {secret}");
    }
}
