//! `anteroom work`

use std::{fs, os::unix::fs::PermissionsExt, thread::sleep, time::Duration};

use anteroom_testkit::{text, until};
use rustix::process::{Pid, test_kill_process};
use serde_json::json;

use crate::rig::{BINARY, Rig};

/// For the payload `"hang"`: ignores SIGTERM, starts a child and a grandchild, and lists all three in `pids`.
const HANG: &str = r#"[ "$(cat)" = '"hang"' ] || exit 0
    trap '' TERM
    sh -c 'sleep 120 & echo $PPID $$ $! > pids; wait' &
    wait"#;

/// Says that it has begun, and ends once the file `go` exists or the test's folder is gone.
pub const GATED: &str = "echo $$ >> began; while [ -e began ] && [ ! -e go ]; do sleep 0.02; done";

pub fn until_gone(pids: &str) {
    for pid in pids.split(' ') {
        // An orphan stays a zombie for as long as nobody reaps it.
        let is_zombie = || fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| stat.contains(") Z "));
        let id = Pid::from_raw(pid.parse().unwrap()).unwrap();
        until(&format!("process {pid} is gone"), || test_kill_process(id).is_err() || is_zombie());
    }
}

#[test]
fn a_hung_command_with_grandchildren_is_gone_at_its_timeout_and_the_next_job_runs() {
    let rig = Rig::new();
    let hung = rig.put(json!({"payload": "hang", "timeout": "2s", "max_attempts": 1}));
    let next = rig.put(json!({}));
    rig.work("q --until-empty", HANG).wait().says(&format!("{hung}  timed_out"));
    until_gone(&rig.line_in("pids"));
    assert_eq!((&rig.job(&hung)["state"], &rig.job(&next)["state"]), (&json!("dead"), &json!("done")));
}

#[test]
fn a_killed_worker_takes_its_programs_with_it() {
    let rig = Rig::new();
    // The one that hangs gets the guard of the one before it.
    rig.put(json!({}));
    rig.put(json!({"payload": "hang"}));
    let worker = rig.work("q", HANG);
    let pids = rig.line_in("pids");
    drop(worker);
    until_gone(&pids);
}

#[test]
fn cancelling_a_job_or_deleting_its_queue_kills_its_processes() {
    for (how, said) in [("job cancel ID", "  cancelled"), ("queue delete q", " after ")] {
        let rig = Rig::new();
        let id = rig.put(json!({"payload": "hang"}));
        let worker = rig.work("q", HANG);
        let pids = rig.line_in("pids");
        rig.run(&how.replace("ID", &id)).ok();
        until_gone(&pids);
        worker.until_it_says(said);
        rig.job_when(&rig.put(json!({})), "done");
    }
}

#[test]
fn a_running_job_outlives_a_server_that_is_away_for_longer_than_the_lease() {
    let mut rig = Rig::new();
    let id = rig.put(json!({}));
    let _worker = rig.work("q --lease 2s", GATED);
    let began = rig.line_in("began");
    rig.server.kill();
    sleep(Duration::from_secs(3));
    rig.server.restart();
    sleep(Duration::from_secs(3));
    rig.write("go", "");
    assert_eq!((&rig.job_when(&id, "done")["attempt"], rig.line_in("began")), (&json!(1), began));
}

#[test]
fn jobs_that_finish_while_the_server_is_away_are_completed_when_it_is_back() {
    let mut rig = Rig::new();
    let ids = [rig.put(json!({"payload": "quiet"})), rig.put(json!({"payload": "loud"}))];
    let worker = rig.work("q --concurrency 3", &format!("{GATED}; grep loud; true"));
    until("both run", || rig.line_in("began").lines().count() == 2);
    rig.server.terminate();
    rig.write("go", "");
    until_gone(&rig.line_in("began").replace('\n', " "));
    worker.until_it_says("trying again");
    rig.server.restart();
    assert_eq!(ids.map(|id| rig.job_when(&id, "done")["attempt"].clone()), [1, 1]);
    rig.job_when(&rig.put(json!({})), "done");
}

#[test]
fn sigterm_lets_the_running_job_finish_and_claims_no_other() {
    let rig = Rig::new();
    let (running, waiting) = (rig.put(json!({})), rig.put(json!({})));
    let worker = rig.work("q", GATED);
    rig.line_in("began");
    worker.terminate();
    worker.until_it_says("Stopping");
    rig.write("go", "");
    worker.wait().says("1 done");
    assert_eq!((&rig.job(&running)["state"], &rig.job(&waiting)["attempt"]), (&json!("done"), &json!(0)));
}

#[test]
fn a_second_signal_kills_the_program_and_hands_its_job_back() {
    let rig = Rig::new();
    let id = rig.put(json!({"payload": "hang"}));
    let worker = rig.work("q", HANG);
    let pids = rig.line_in("pids");
    worker.terminate();
    worker.until_it_says("Stopping");
    worker.terminate();
    worker.wait().fails(130, "released");
    until_gone(&pids);
    let job = rig.job(&id);
    assert_eq!((&job["state"], &job["attempt"]), (&json!("ready"), &json!(0)));
}

#[test]
fn the_payload_and_facts_reach_the_program_as_plain_text() {
    let rig = Rig::new();
    let trick = "$(touch made); `touch made`";
    let id = rig.put(json!({"payload": trick, "group": trick}));
    let script = format!(
        r#"cd / && '{BINARY}' job progress 50 &&
        printf %s "$(cat)|$ANTEROOM_JOB_ID|$ANTEROOM_JOB_QUEUE|$ANTEROOM_JOB_ATTEMPT|" &&
        echo "$ANTEROOM_JOB_GROUP|${{ANTEROOM_JOB_KEY-no}}""#
    );
    rig.work("q --until-empty", &script).wait().says("1 done");
    assert_eq!(rig.job(&id)["result"], format!("\"{trick}\"|{id}|q|1|{trick}|no"));
    assert!(!rig.path("made").exists());
}

#[test]
fn a_failure_keeps_the_exit_status_and_the_end_of_standard_error() {
    let rig = Rig::new();
    let id = rig.put(json!({"payload": "x".repeat(500_000), "max_attempts": 1}));
    let ran = rig.work("q --until-empty", "echo first >&2; yes é | head -n 100000 >&2; echo last >&2; exit 3").wait();
    assert!(ran.stderr.starts_with("first\n"));
    let job = rig.job(&id);
    let error = text(&job["errors"][0]["error"]);
    assert!(error.starts_with("exit status: 3\né") && error.ends_with("é\nlast") && error.len() < 3000, "{error}");
}

#[test]
fn a_large_result_passes_and_one_past_the_limit_names_the_flags() {
    let rig = Rig::new();
    let payload = "x".repeat(900_000);
    let id = rig.put(json!({"payload": payload}));
    rig.run("work q --until-empty -- cat").ok();
    assert_eq!(rig.job(&id)["result"], payload);

    let id = rig.put(json!({}));
    rig.work("q --until-empty", "head -c 50000000 /dev/zero").wait().ok();
    assert!(text(&rig.job_when(&id, "dead")["errors"][0]["error"]).contains("--no-result"));
    rig.run(&format!("job retry {id}")).ok();
    assert_eq!(rig.run("work q --until-empty --no-result -- echo through").ok(), "through");
    assert!(rig.job_when(&id, "done")["result"].is_null());
}

#[test]
fn a_child_left_behind_neither_holds_the_job_nor_outlives_it() {
    let rig = Rig::new();
    let id = rig.put(json!({}));
    rig.work("q --until-empty", "sleep 120 & echo $!").wait().ok();
    until_gone(&rig.job_when(&id, "done")["result"].to_string());
}

#[test]
fn a_program_that_cannot_run_uses_no_attempt() {
    let rig = Rig::new();
    let id = rig.put(json!({}));
    rig.run("work q -- no-such-program").fails(2, "no-such-program");
    rig.write("script", "#!/no/such/interpreter\n");
    fs::set_permissions(rig.path("script"), fs::Permissions::from_mode(0o755)).unwrap();
    rig.run("work q -- ./script").fails(1, "cannot run");
    assert_eq!(rig.job_when(&id, "ready")["attempt"], 0);
}

#[test]
fn until_empty_waits_for_jobs_that_a_rate_holds_back_but_not_for_timers() {
    let rig = Rig::new();
    rig.run("queue set q --rate 1/500ms").ok();
    for job in [json!({}), json!({}), json!({}), json!({"delay": "1h"})] {
        rig.put(job);
    }
    rig.run("work q --until-empty --concurrency 2 -- true").says("3 done");
}
