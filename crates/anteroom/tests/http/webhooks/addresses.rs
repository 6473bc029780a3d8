//! Addresses that are not public need `--webhook-allow`. Every URL here leads to the test's own receiver.

use anteroom_testkit::Receiver;

use super::*;

#[test]
fn a_loopback_address_is_refused_at_once_however_it_is_written() {
    let receiver = Receiver::answering(200);
    for flags in [&[][..], &["--webhook-allow", "127.0.0.2"]] {
        let server = serve(flags);
        for host in ["127.0.0.1", "127.1", "2130706433", "0x7f.0.0.1", "[::ffff:127.0.0.1]", "LocalHost"] {
            let webhook = json!({"webhook": {"url": format!("http://{host}:{}/hook", receiver.port())}});
            let problem = server.admin().put("/v1/queues/q", webhook).problem(422, "invalid");
            assert!(
                problem["field"] == "webhook.url" && text(&problem["detail"]).contains("--webhook-allow"),
                "{problem}"
            );
        }
        server.admin().get("/v1/queues/q").problem(404, "not_found");
    }
    assert_eq!(receiver.connections(), 0);
}

#[test]
fn a_name_that_resolves_to_loopback_is_refused_at_delivery_until_it_is_allowed() {
    let mut server = serve(&["--webhook-allow", "localhost"]);
    let receiver = Receiver::answering(200);
    let url = format!("http://localhost:{}/hook", receiver.port());
    webhook_queue(&server.admin(), "q", &url, json!({"max_attempts": 1}));
    server.restart_with(&[]);
    let job = server.admin().put_job("q", json!(1));
    let cause = cause_of_death(&server.admin(), &job);
    assert!(cause.contains("--webhook-allow"), "{cause}");
    assert_eq!(receiver.connections(), 0);

    server.restart_with(&["--webhook-allow", "127.0.0.0/31"]);
    server.admin().post(&format!("/v1/jobs/{job}/retry"), json!({})).expect(200);
    assert_eq!(server.admin().ended_job(&job)["state"], "done");
    assert_eq!(receiver.request(0).headers["host"], format!("localhost:{}", receiver.port()));
}

#[test]
fn an_address_that_is_no_longer_allowed_gets_nothing_more() {
    let mut server = serve_with_loopback_allowed();
    let receiver = Receiver::answering(200);
    webhook_queue(&server.admin(), "q", &receiver.url(), json!({"max_attempts": 1}));
    server.restart_with(&[]);
    let cause = cause_of_death(&server.admin(), &server.admin().put_job("q", json!(1)));
    assert!(cause.contains("--webhook-allow"), "{cause}");
    assert_eq!(receiver.connections(), 0);
}
