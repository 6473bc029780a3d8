//! `anteroom job put --file`

use std::process::Stdio;

use anteroom_testkit::{count, until};
use serde_json::{Value, json};

use crate::{
    peers::Peer,
    rig::{Rig, Running, words},
};

fn numbers(range: std::ops::RangeInclusive<usize>) -> String {
    range.map(|number| format!("{number}\n")).collect()
}

fn values(last: usize) -> Vec<Value> {
    (1..=last).map(Value::from).collect()
}

fn put_from_pipe(rig: &Rig) -> Running {
    Running::start(rig.command(&words("job put q --file -")).stdin(Stdio::piped()))
}

#[test]
fn a_bad_line_is_named_and_the_user_can_go_on_from_it() {
    let rig = Rig::new();
    rig.write("in", numbers(1..=2500) + "\n{oops\n" + &numbers(2502..=3000));
    rig.run("job put q --file in")
        .fails(2, "line 2502 is not JSON")
        .fails(2, "Put 2500 jobs in q: lines 1 to 2500.")
        .fails(2, "--from-line 2502");
    assert_eq!(rig.count("ready"), 2500);
    rig.write("in", numbers(1..=2500) + "\n" + &numbers(2501..=3000));
    assert_eq!(rig.run("job put q --file in --from-line 2502").ok(), "Put 500 jobs in q: lines 2502 to 3001.");
    assert_eq!(rig.take_payloads(), values(3000));
}

#[test]
fn a_line_that_only_the_server_refuses_is_named_too() {
    let rig = Rig::new();
    let too_large = format!("\"{}\"", "x".repeat(2 << 20));
    let too_deep = "[".repeat(500) + &"]".repeat(500);
    for bad in [too_large, too_deep] {
        rig.write("in", format!("{}{bad}\n1\n{{later", numbers(1..=1200)));
        let ran = rig.run("job put q --file in --json");
        let account: Value = serde_json::from_str(&ran.fails(2, "line 1201 was refused").stdout).unwrap();
        assert_eq!((&account["put"], &account["next_line"]), (&json!(1200), &json!(1201)));
        assert_eq!(rig.take_payloads(), values(1200));
    }
}

#[test]
fn files_as_editors_save_them_give_the_same_jobs() {
    let rig = Rig::new();
    let utf16 = "\u{feff}\"é\"\r\n2\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let saved = ["\"é\"\n2", "\u{feff}\"é\"\r\n2\r\n", "\n \n \"é\"\t\n\r\n\u{feff}2\n\n"].map(Vec::from);
    for file in saved.into_iter().chain([utf16]) {
        rig.write("in", file);
        rig.run("job put q --file in").ok();
        assert_eq!(rig.take_payloads(), [json!("é"), json!(2)]);
    }
    for (file, cause) in [(&b"\"\xe9\"\n"[..], "not UTF-8"), (b"1\r2\r", "CR alone"), (b"{\n\"a\": 1\n}", "jq -c")] {
        rig.write("in", file);
        rig.run("job put q --file in").fails(2, cause).fails(2, "No job was put");
    }
}

#[test]
fn whole_jobs_take_from_the_flags_what_they_leave_out() {
    let rig = Rig::new();
    rig.write("in", "{\"payload\": 1}\n{\"payload\": 2, \"group\": \"own\"}\n{\"paylod\": 3}\n");
    rig.run("job put q --file in --whole-jobs --group flag").fails(2, "line 3 is not a job").fails(2, "paylod");
    let jobs = rig.server.admin().list("/v1/queues/q/jobs");
    assert_eq!(jobs.iter().map(|job| &job["group"]).collect::<Vec<_>>(), ["flag", "own"]);
}

#[test]
fn large_payloads_go_in_batches_that_fit() {
    let rig = Rig::new();
    rig.write("in", format!("\"{}\"\n", "x".repeat(900_000)).repeat(20));
    rig.run("job put q --file in").ok();
    assert_eq!(rig.count("ready"), 20);
}

#[test]
fn a_slow_pipe_is_put_as_it_comes_and_an_interruption_is_accounted_for() {
    let rig = Rig::new();
    let mut put = put_from_pipe(&rig);
    put.feed("1\n2\n[3");
    until("the whole lines are put", || rig.count("ready") == 2);
    put.terminate();
    put.wait().fails(130, "Put 2 jobs in q: lines 1 to 2.").fails(130, "--from-line 3");
}

#[test]
fn every_line_is_put_once_across_kills_of_the_server() {
    let mut rig = Rig::new();
    let (rounds, each) = (count(3, 20), 4000);
    let mut put = put_from_pipe(&rig);
    for round in 0..rounds {
        put.feed(&numbers(round * each + 1..=(round + 1) * each));
        until("the round has begun", || rig.count("ready") > (round * each) as u64);
        rig.server.restart();
    }
    put.end_input();
    put.wait().ok();
    assert_eq!(rig.take_payloads(), values(rounds * each));
}

#[test]
fn a_batch_without_an_answer_is_called_unknown() {
    let rig = Rig::new();
    let peer = Peer::lossy(rig.server.address(), |number| number > 0);
    rig.write("in", numbers(1..=2500));
    let mut put = rig.command(&["job", "put", "q", "--file", "in", "--retry-for", "0", "--url", &peer.url]);
    let ran = Running::start(put.env("ANTEROOM_TOKEN", rig.server.admin_token())).wait();
    let answered = peer.requests()[0].matches("payload").count();
    let sent = rig.count("ready");
    ran.fails(7, &format!("Put {answered} job"))
        .fails(7, &format!("Lines {} to {sent} were put wholly or not at all", answered + 1))
        .fails(7, &format!("Nothing from line {} on", sent + 1));
}
