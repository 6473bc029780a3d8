//! `anteroom job`, and how commands print.

use serde_json::json;

use crate::rig::{Rig, words};

#[test]
fn three_commands_lead_from_nothing_to_a_finished_job() {
    let rig = Rig::new();
    let id = rig.run(r#"job put hello {"name":"Ada"}"#).ok();
    let worked = rig.run("work hello --until-empty -- cat");
    worked.says(&format!("{id}  done")).says("1 done, 0 failed");
    let shown = rig.run(&format!("job get {id}")).ok();
    assert!(shown.contains("state\tdone\n") && shown.contains("result\t{\"name\":\"Ada\"}"), "{shown}");
}

#[test]
fn a_put_that_waits_prints_the_result_or_says_how_the_job_ended() {
    let rig = Rig::new();
    rig.run("job put idle 1 --wait 100ms").fails(9, "still ready");
    let _worker = rig.work("q", "grep 1e999 || { echo no match >&2; exit 1; }");
    assert_eq!(rig.run("job put q [1.50,1e999] --wait").ok(), "[1.50,1e999]");
    assert_eq!(rig.run("job put --wait q 1e999").ok(), "1e999");
    rig.run("job put q --wait 1x").fails(2, "'1x' for '--wait");
    rig.run("job put q --wait -1").fails(2, "-1");
    rig.run("job put q 1 --wait soon").fails(2, "'soon' for '--wait");
    rig.run("job put --wait q 1 --bogus").fails(2, "unexpected argument '--bogus'");
    rig.run("job put q -5 --max-attempts 1 --wait").fails(8, "no match");
}

#[test]
fn flags_reach_the_job_and_a_repeated_key_puts_nothing() {
    let rig = Rig::new();
    rig.write("payload.json", "\u{feff}{\r\n  \"a\": 1\r\n}\r\n");
    let put = "job put q @payload.json --at 2100-03-01T09:00 --time-zone Asia/Shanghai --priority -2 --group g \
               --order-key o --timeout 90s --idempotency-key once";
    let id = rig.run(put).ok();
    assert_eq!(rig.run(put).ok(), id);
    let job = rig.run(&format!("job get {id} --json")).json();
    let fields = ["payload", "due_at", "priority", "group", "order_key", "timeout"].map(|field| &job[field]);
    assert_eq!(json!(fields), json!([{"a": 1}, "2100-03-01T01:00:00.000Z", -2, "g", "o", "1m 30s"]));
}

#[test]
fn exit_codes_tell_the_kinds_of_failure_apart() {
    let rig = Rig::new();
    rig.run("job put q {name:Ada}").fails(2, "not valid JSON");
    rig.run("job put q 1 --at 2100-03-01T09:00").fails(2, "time_zone");
    rig.run("queue pause nowhere").fails(3, "nowhere");
    let id = rig.put(json!({}));
    rig.run("work q --until-empty -- true").ok();
    rig.run(&format!("job cancel {id}")).fails(5, "done already");
    rig.run(&format!("job retry {id}")).fails(5, "wrong_state");
}

#[test]
fn lists_follow_their_pages() {
    let rig = Rig::new();
    rig.write("in", "1\n".repeat(1500));
    rig.run("job put q --file in").ok();
    assert_eq!(rig.run("job list q").says("--all").ok().lines().count(), 100);
    assert_eq!(rig.run("job list q --limit 1001").ok().lines().count(), 1001);
    assert_eq!(rig.run("job list q --all --json").json().as_array().unwrap().len(), 1500);
    assert_eq!(rig.run("job list q --state dead --json").json(), json!([]));
}

#[test]
fn a_terminal_gets_tables_and_none_of_the_escapes_in_users_text() {
    let rig = Rig::new();
    let id = rig.put(json!({"payload": "\u{9b}2J\u{7f}", "group": "a\u{202e}b"}));
    let claimed = rig.server.admin().post("/v1/queues/q/claim", json!({})).expect(200);
    let fail = format!("/v1/leases/{}/fail", claimed["jobs"][0]["lease"].as_str().unwrap());
    rig.server.admin().post(&fail, json!({"error": "\u{1b}]0;title\u{7}\r", "retry": false})).expect(200);

    let table = rig.on_terminal("job list q");
    let rows: Vec<_> = table.lines().collect();
    assert_eq!(words(rows[0])[..2], ["ID", "STATE"]);
    assert_eq!(rows[0].find("GROUP"), rows[1].find("a\\u202eb"), "{table}");
    for command in ["job get ", "job get --json ", "job get --wait 1s ", "api GET /v1/jobs/"] {
        let shown = rig.on_terminal(&format!("{command}{id}"));
        assert!(shown.contains("\\u009b2J") && shown.contains("\\u001b]0;title"), "{shown}");
        assert!(shown.chars().all(|c| c == '\n' || (c.is_ascii() && !c.is_control())), "{shown:?}");
    }
}

#[test]
fn a_closed_pipe_ends_a_command_quietly_and_acknowledges_nothing() {
    let rig = Rig::new();
    rig.put(json!({}));
    let message = rig.run("message send box 1").ok();
    for line in ["job list q", "job list q --json", "api GET /openapi.json", "mailbox read box"] {
        let (reader, closed) = std::io::pipe().unwrap();
        drop(reader);
        let ended = rig.command(&words(line)).stdout(closed).output().unwrap();
        assert!(ended.status.success() && ended.stderr.is_empty(), "{line}: {ended:?}");
    }
    assert_eq!(rig.run(&format!("message get {message} --json")).json()["state"], "delivered");
}

#[test]
fn a_waiting_job_says_why_when_it_is_read_listed_or_waited_for() {
    let rig = Rig::new();
    let id = rig.run("job put q 1").ok();
    assert!(rig.run(&format!("job get {}", id.trim())).ok().contains("waiting_for\tno_worker: No worker is connected"));
    assert!(rig.run("job list q").ok().trim_end().ends_with("\tno_worker"));
    rig.run(&format!("job get {} --wait=10ms", id.trim())).fails(9, "is still ready. No worker is connected");
}
