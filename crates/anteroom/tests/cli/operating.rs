//! Replacing the admin token, JSON logs, completions, and the systemd unit.

use std::{fs, process::Command};

use anteroom_testkit::{Launch, until};
use serde_json::{Value, json};

use crate::rig::{BINARY, Rig};

#[test]
fn a_replaced_admin_token_stops_working_at_once_and_the_new_one_outlasts_a_restart() {
    let mut rig = Rig::new();
    let (old, user) = (rig.server.admin(), rig.server.admin().user("ada", &["mailboxes/*:manage"]));
    let (old_token, is_online) =
        (rig.server.admin_token(), |name| user.get(&format!("/v1/mailboxes/{name}")).json()["online"] == true);
    std::thread::scope(|scope| {
        let stream = scope.spawn(|| {
            old.with_header("Accept", "text/event-stream").try_send("GET", "/v1/mailboxes/a/messages?ack=auto", "")
        });
        let poll = scope.spawn(|| user.get("/v1/mailboxes/b/messages?ack=auto&wait=60s"));
        until("both read", || is_online("a") && is_online("b"));
        let said = rig.run("token replace-admin").ok();
        assert!(said.contains("admin-token") && !said.contains(&rig.server.admin_token()), "{said}");
        assert!(stream.join().unwrap().is_err());
        rig.run("send b 1").ok();
        assert_eq!(poll.join().unwrap().expect(200)["messages"][0]["payload"], 1);
    });
    for _ in 0..2 {
        rig.server.anonymous().with_token(&old_token).get("/v1/queues").problem(401, "unauthorized");
        rig.run("queue list").ok();
        rig.server.restart();
    }
}

#[test]
fn an_admin_token_from_the_environment_is_replaced_there() {
    let server = Launch::new(BINARY).start();
    let problem = server.admin().send("POST", "/v1/admin-token", "").problem(409, "wrong_state");
    assert!(problem["detail"].to_string().contains("ANTEROOM_ADMIN_TOKEN"));
    server.admin().get("/v1/queues").expect(200);
}

#[test]
fn every_line_of_a_json_log_is_an_object_even_the_last_of_a_failed_start() {
    let launch = Launch::new(BINARY).without_admin_token().flags(&["--log-format", "json"]);
    let mut server = launch.env("ANTEROOM_LOG", "debug").start();
    server.admin().post("/v1/queues/q/jobs", json!({})).expect(201);
    let rival = server.start_rival();
    assert_eq!(rival.status.code(), Some(1));
    server.terminate();
    let lines: Vec<Value> =
        (server.log() + &rival.log).lines().map(|line| serde_json::from_str(line).expect(line)).collect();
    assert!(lines.iter().all(|line| ["timestamp", "level", "message"].iter().all(|field| line[field].is_string())));
    assert!(lines.iter().any(|line| line["call"] == "PutJobs" && line["status"] == 201));
    assert!(lines.last().unwrap()["message"].to_string().contains("locked"));
}

#[test]
#[ignore = "needs bash"]
fn bash_completes_commands_and_flags() {
    let script = r#"eval "$("$0" completions bash)"; COMP_WORDS=(anteroom "$@"); COMP_CWORD=$#
        _anteroom anteroom "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}""#;
    let complete =
        |words: &[&str]| Command::new("bash").args(["-c", script, BINARY]).args(words).output().unwrap().stdout;
    assert_eq!(complete(&["bac"]), b"backup\n");
    assert_eq!(complete(&["apply", "--dr"]), b"--dry-run\n");
}

#[test]
#[ignore = "needs systemd-analyze"]
fn systemd_finds_no_fault_in_the_unit() {
    let folder = tempfile::tempdir().unwrap();
    let unit = folder.path().join("anteroom.service");
    fs::write(&unit, include_str!("../../../../deploy/anteroom.service").replace("/usr/local/bin/anteroom", BINARY))
        .unwrap();
    let verdict = Command::new("systemd-analyze").arg("verify").arg(&unit).output().unwrap();
    // An unknown setting is only a warning.
    let said = String::from_utf8_lossy(&verdict.stderr);
    assert!(verdict.status.success() && !said.contains("anteroom.service"), "{said}");
}
