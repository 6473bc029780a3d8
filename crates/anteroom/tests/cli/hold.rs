//! `anteroom hold`

use anteroom_testkit::{eventually, text};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::{
    peers::{Peer, forward},
    rig::{Rig, Running, words},
    work::{GATED, until_gone},
};

/// Ignores SIGTERM, starts a child and a grandchild, and lists all three in `pids`.
const HANG: &str = "echo $PPID > holder; trap '' TERM; sh -c 'sleep 120 & echo $PPID $$ $! > pids; wait' & wait";

fn boards(settings: Value) -> Rig {
    let rig = Rig::new();
    let board = |name, chip| json!({"name": name, "labels": {"chip": chip}, "data": {"tty": name}});
    let resources = [board("a", "arm"), board("b", "arm"), board("c", "x86")];
    rig.server.admin().put("/v1/pools/boards", json!({"resources": resources})).expect(201);
    rig.server.admin().put("/v1/pools/boards", settings).expect(200);
    rig
}

fn hold(rig: &Rig, flags: &str, script: &str) -> Running {
    Running::start(rig.command(&["hold", "boards"]).args(words(flags)).args(["--", "sh", "-c", script]))
}

fn tickets(rig: &Rig) -> Vec<Value> {
    rig.server.admin().list("/v1/pools/boards/tickets")
}

fn reasons(rig: &Rig) -> Value {
    tickets(rig).iter().map(|ticket| ticket["reason"].clone()).collect()
}

#[test]
fn it_waits_its_turn_passes_the_resources_and_exits_with_the_commands_code() {
    let rig = boards(json!({}));
    let first = hold(&rig, "--label name=a", GATED);
    rig.line_in("began");
    let script = r#"echo "$ANTEROOM_RESOURCE $ANTEROOM_RESOURCE_DATA $ANTEROOM_RESOURCES"; exit 42"#;
    let second = hold(&rig, "--label chip=arm --count 2", script);
    second.until_it_says("Waiting for boards: 0 ahead.");
    rig.write("go", "");
    first.wait().ok();
    let all = r#"[{"name":"b","data":{"tty":"b"}},{"name":"a","data":{"tty":"a"}}]"#;
    assert_eq!(second.wait().fails(42, "Holding b, a of boards.").stdout, format!("b {{\"tty\":\"b\"}} {all}\n"));
    hold(&rig, "", "kill -9 $$").wait().fails(137, "");
    assert_eq!(reasons(&rig), json!(["released", "released", "released"]));
}

#[test]
fn what_cannot_work_is_said_before_any_wait() {
    let rig = boards(json!({}));
    rig.run("hold boards -- no-such-program").fails(2, "not a program");
    rig.run("hold boards --label chip=mips -- true").fails(2, "could never be served");
    rig.run("hold boards --label chip=arm --label chip=x86 -- true").fails(2, "two values");
    rig.run("hold nowhere -- true").fails(3, "no pool");
    assert_eq!(reasons(&rig), json!([]));
}

#[test]
fn giving_up_or_being_stopped_gives_the_ticket_back() {
    let rig = boards(json!({}));
    let holder = hold(&rig, "--count 3", "trap 'exit 5' TERM; echo > began; sleep 120 & wait");
    rig.line_in("began");
    hold(&rig, "--max-wait 50ms", "true").wait().fails(9, "ran out");
    let waiter = hold(&rig, "", "true");
    waiter.until_it_says("Waiting");
    waiter.terminate();
    waiter.wait().fails(130, "interrupted");
    holder.terminate();
    holder.wait().fails(5, "");
    assert_eq!(reasons(&rig), json!(["released", "wait_timeout", "cancelled"]));
}

#[test]
fn a_revoke_kills_the_whole_process_group() {
    let rig = boards(json!({}));
    let holder = hold(&rig, "", HANG);
    let pids = rig.line_in("pids");
    rig.run(&format!("ticket revoke {}", text(&tickets(&rig)[0]["id"]))).ok();
    holder.wait().fails(8, "has ended: revoked, so the command was killed");
    until_gone(&pids);
}

#[test]
fn killing_the_holder_kills_its_command_and_the_next_is_served_after_alive_timeout() {
    let rig = boards(json!({"alive_timeout": "2s"}));
    let _holder = hold(&rig, "--count 3", HANG);
    let pids = rig.line_in("pids");
    let next = hold(&rig, "", "true");
    signal_holder(&rig, Signal::KILL);
    until_gone(&pids);
    next.wait().ok();
    assert_eq!(reasons(&rig), json!(["lost", "released"]));
}

#[test]
fn cut_off_from_the_server_it_kills_the_command_before_the_hold_passes_on() {
    let rig = boards(json!({"alive_timeout": "5s"}));
    // The line goes dead once the command runs, and the server then hears nothing.
    let (server, pids) = (rig.server.address().to_owned(), rig.path("pids"));
    let line = Peer::start(move |_, request| if pids.exists() { String::new() } else { forward(&server, request) });
    let mut command = rig.command(&["hold", "boards", "--count", "3", "--retry-for", "0", "--", "sh", "-c", HANG]);
    let holder = Running::start(command.env("ANTEROOM_URL", &line.url).env("ANTEROOM_TOKEN", rig.server.admin_token()));
    let pids = rig.line_in("pids");
    let next = hold(&rig, "", &format!("! grep -qs 'State:.[^Z]' /proc/{}/status", words(&pids)[2]));
    next.wait().ok();
    holder.wait().fails(8, "out of reach");
    assert_eq!(reasons(&rig), json!(["lost", "released"]));
}

#[test]
fn the_command_runs_on_through_a_restart_and_through_questions_meant_for_people() {
    let mut rig = boards(json!({"attended": true, "idle_after": "100ms", "evict": "always"}));
    let holder = hold(&rig, "", GATED);
    rig.line_in("began");
    rig.server.restart();
    let mut versions = std::collections::BTreeSet::new();
    eventually("it has been asked and has answered", || {
        versions.insert(text(&tickets(&rig)[0]["version"]).to_owned());
        (versions.len() > 4).then_some(())
    });
    rig.write("go", "");
    holder.wait().ok();
    assert_eq!(reasons(&rig), json!(["released"]));
}

#[test]
#[ignore = "needs GNU timeout"]
fn a_revoke_kills_a_command_that_makes_itself_a_group_leader() {
    let rig = boards(json!({}));
    let holder = Running::start(&mut rig.command(&["hold", "boards", "--", "timeout", "60", "sh", "-c", HANG]));
    let pids = rig.line_in("pids");
    rig.run(&format!("ticket revoke {}", text(&tickets(&rig)[0]["id"]))).ok();
    holder.wait().fails(8, "revoked");
    until_gone(&pids);
}

fn signal_holder(rig: &Rig, signal: Signal) {
    kill_process(Pid::from_raw(rig.line_in("holder").parse().unwrap()).unwrap(), signal).unwrap();
}

#[test]
fn ctrl_z_is_ignored_and_heartbeats_keep_the_command_alive_past_alive_timeout() {
    let rig = boards(json!({"alive_timeout": "2s"}));
    let holder = hold(&rig, "", "echo $PPID > holder; sleep 3");
    signal_holder(&rig, Signal::TSTP);
    holder.wait().ok();
    assert_eq!(reasons(&rig), json!(["released"]));
}

#[test]
fn the_command_of_a_stopped_holder_is_killed_before_the_hold_passes_on() {
    let rig = boards(json!({"alive_timeout": "5s"}));
    let holder = hold(&rig, "--count 3", &format!("sleep 0.5; {HANG}"));
    let pids = rig.line_in("pids");
    signal_holder(&rig, Signal::STOP);
    hold(&rig, "", &format!("! grep -qs 'State:.[^Z]' /proc/{}/status", words(&pids)[2])).wait().ok();
    signal_holder(&rig, Signal::CONT);
    holder.wait().fails(8, "so the command was killed");
}

#[test]
fn it_says_when_nothing_fits_and_goes_on_waiting() {
    let rig = boards(json!({}));
    rig.run("ticket join boards --label chip=x86").ok();
    let waiter = hold(&rig, "--label chip=x86", "true");
    waiter.until_it_says("0 ahead");
    rig.server.admin().put("/v1/pools/boards/resources/c", json!({"labels": {"chip": "arm"}})).expect(200);
    waiter.until_it_says("nothing in service fits");
    rig.server.admin().put("/v1/pools/boards/resources/a", json!({"labels": {"chip": "x86"}})).expect(200);
    waiter.wait().ok();
}

#[test]
#[ignore = "needs Python"]
fn it_does_not_wait_for_the_orphans_that_it_inherits_in_a_container() {
    let rig = boards(json!({}));
    let hold = rig.command(&["hold", "boards", "--", "sh", "-c", "sleep 600 & echo $!"]);
    // PR_SET_CHILD_SUBREAPER, which outlasts the exec.
    let as_reaper =
        "import ctypes, os, sys; ctypes.CDLL(None).prctl(36, 1, 0, 0, 0); os.execv(sys.argv[1], sys.argv[1:])";
    let mut python = std::process::Command::new("python3");
    python.args(["-c", as_reaper]).arg(hold.get_program()).args(hold.get_args());
    python.envs(hold.get_envs().filter_map(|(name, value)| Some((name, value?))));
    until_gone(Running::start(&mut python).wait().ok().trim());
    assert_eq!(reasons(&rig), json!(["released"]));
}
