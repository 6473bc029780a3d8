//! `/metrics`, and the example alerts.

use std::{
    io::Write,
    process::{Command, Stdio},
};

use crate::support::*;

const ALERTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/prometheus/alerts.yml");

#[track_caller]
fn scrape(client: &Client) -> String {
    let reply = client.get("/metrics");
    assert!(reply.status == 200 && reply.header("content-type").unwrap().starts_with("text/plain"), "{reply}");
    reply.body
}

/// A server with something in every metric, and a name that needs escaping.
fn busy_server() -> Server {
    let server = serve(&[]);
    let admin = server.admin();
    admin.dead_job("mail");
    admin.put_job("mail", json!(1));
    admin.put_job("a%22b%5Cc%7D", json!(1));
    admin.send_message("door", json!(1));
    admin.put("/v1/pools/lab", json!({"resources": [{"name": "scope"}]})).expect(201);
    admin.join("lab");
    admin.namespace("tenant").put_job("theirs", json!(1));
    server
}

#[test]
fn metrics_say_what_waits_and_why() {
    let metrics = scrape(&busy_server().admin());
    for line in [
        r#"anteroom_items{namespace="default",kind="queues",state="ready"} 2"#,
        r#"anteroom_events_total{namespace="default",kind="queues",event="failed"} 1"#,
        r#"anteroom_wait_seconds_count{namespace="default",kind="pools"} 1"#,
        r#"anteroom_line_items{namespace="default",kind="queues",name="mail",state="dead"} 1"#,
        r#"anteroom_line_waiting_for{namespace="default",kind="queues",name="a\"b\\c}",code="no_worker"} 1"#,
        r#"anteroom_line_concern{namespace="default",kind="mailboxes",name="door",code="stalled"} 1"#,
        r#"anteroom_namespace_up{namespace="tenant"} 1"#,
    ] {
        assert!(metrics.lines().any(|own| own.trim_end_matches(".0") == line), "no {line} in\n{metrics}");
    }
}

#[test]
fn the_metrics_grant_shows_its_own_namespace_and_opens_nothing_else() {
    let server = busy_server();
    server.anonymous().get("/metrics").problem(401, "unauthorized");
    server.admin().user("ada", &["queues/*:manage"]).get("/metrics").problem(403, "forbidden");
    let scraper = server.admin().with_header("Anteroom-Namespace", "tenant").user("prometheus", &["metrics"]);
    let metrics = scrape(&scraper);
    assert!(
        metrics.contains("theirs") && !metrics.contains("default") && !metrics.contains("memory_used"),
        "{metrics}"
    );
    scraper.get("/v1/queues").problem(403, "forbidden");
    let me = scraper.get("/v1/me").expect(200);
    assert_eq!(json!([me["namespace"], me["user"], me["grants"]]), json!(["tenant", "prometheus", ["metrics"]]));
    assert!(!scrape(&server.admin().user("ada", &["admin"])).contains("tenant"));
}

#[test]
fn more_mailboxes_bring_no_more_series() {
    let server = serve(&[]);
    let series = [0..200, 200..1200].map(|numbers| {
        let messages = numbers.map(|number| json!({"mailbox": format!("home-{number}")}));
        server.admin().post("/v1/messages", messages.collect()).expect(201);
        scrape(&server.admin())
    });
    assert_eq!(series[0].lines().count(), series[1].lines().count());
    assert!(series[1].contains(r#"anteroom_unnamed_lines{namespace="default",kind="mailboxes"} 1100"#));
}

#[test]
fn a_queue_in_trouble_is_named_past_the_limit_and_what_is_not_looked_at_is_counted() {
    let server = serve(&[]);
    let admin = server.admin();
    for number in 0..=100 {
        admin.post(&format!("/v1/queues/calm-{number}/jobs"), json!({"delay": "1h"})).expect(201);
    }
    admin.put_job("lonely", json!(1));
    for batch in 0..5 {
        let messages = (0..1000).map(|number| json!({"mailbox": format!("home-{batch}-{number}")}));
        admin.post("/v1/messages", messages.collect()).expect(201);
    }
    let metrics = scrape(&admin);
    for line in [
        r#"anteroom_line_concern{namespace="default",kind="queues",name="lonely",code="stalled"} 1"#,
        r#"anteroom_unnamed_lines{namespace="default",kind="queues"} 1"#,
        r#"anteroom_unwatched_lines{namespace="default",kind="queues"} 0"#,
        r#"anteroom_unwatched_lines{namespace="default",kind="mailboxes"} 900"#,
    ] {
        assert!(metrics.lines().any(|own| own.trim_end_matches(".0") == line), "no {line} in\n{metrics}");
    }
}

#[test]
#[ignore = "needs promtool"]
fn promtool_accepts_the_metrics_and_the_alerts_use_only_those() {
    let metrics = scrape(&busy_server().admin());
    let mut check = Command::new("promtool").args(["check", "metrics"]).stdin(Stdio::piped()).spawn().unwrap();
    check.stdin.take().unwrap().write_all(metrics.as_bytes()).unwrap();
    assert!(check.wait().unwrap().success(), "{metrics}");

    assert!(Command::new("promtool").args(["check", "rules", "--lint-fatal", ALERTS]).status().unwrap().success());
    let alerts = std::fs::read_to_string(ALERTS).unwrap();
    let words = alerts.split(|letter: char| !letter.is_ascii_lowercase() && letter != '_');
    for name in words.filter(|word| word.starts_with("anteroom_")) {
        assert!(metrics.contains(&format!("# TYPE {name} ")), "the alerts use {name}, which is no metric");
    }
}
