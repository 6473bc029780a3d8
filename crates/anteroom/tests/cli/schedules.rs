//! `anteroom schedule`

use serde_json::json;

use crate::rig::{Rig, Running};

#[test]
fn a_schedule_is_set_listed_fired_worked_off_and_deleted() {
    let rig = Rig::new();
    let set =
        "schedule set game 7 --queue q --step start=2099-03-01T09:00 --step finish=+45m --time-zone Asia/Shanghai";
    assert_eq!(rig.run(&format!("{set} --revision 2")).ok(), "Schedule game fires next at 2099-03-01T01:00:00.000Z");
    rig.run(&format!("{set} --revision 1")).fails(5, "overtaken by revision 2");
    assert!(rig.run("schedule list g --state active").ok().starts_with("game\tactive\t\t2099-03-01T01:00:00.000Z"));
    assert!(rig.run("schedule show game").ok().contains("name=finish  state=waiting  due_at=2099-03-01T01:45:00.000Z"));

    rig.run("schedule fire game").fails(2, "name one of `start`, `finish`");
    assert!(rig.run("schedule fire game finish").ok().starts_with("Step finish of game fired at"));
    rig.run("schedule get game --wait 50ms").fails(9, "still active");
    assert_eq!(rig.run("work q --until-empty --no-result -- cat").ok(), "7");
    assert_eq!(rig.run("schedule get game --wait --json").json()["state"], "ended");
    assert_eq!(rig.run("schedule cancel game").ok(), "Cancelled schedule game; already handed out: finish");
    rig.run("schedule get game --wait").fails(8, "cancelled");
    rig.run("schedule cancel other").fails(3, "no schedule `other`");
}

#[test]
fn steps_from_a_file_have_their_own_targets_and_payloads() {
    let rig = Rig::new();
    rig.write(
        "steps",
        "\u{feff}[{\"name\": \"on\", \"delay\": 0, \"payload\": 1.50, \"target\": {\"mailbox\": \"m\"}}]\r\n",
    );
    rig.run("schedule set lamp --steps @steps").ok();
    assert_eq!(rig.run("mailbox read m").ok(), "1.50");
    rig.run(r#"schedule set lamp --queue q --steps [{"name":"on","in":1}]"#).fails(2, "steps[0].in");
    rig.run("schedule set lamp --queue q --step on=5m").fails(2, "A delay starts with +");
}

#[test]
fn the_next_runs_of_a_cron_line_are_printed_without_a_server() {
    let rig = Rig::new();
    let preview = |line, flag| {
        let zone = ["--time-zone", "America/New_York", "--after", "2027-03-13 00:00", "-n2", flag];
        let mut command = rig.command(&[&["schedule", "preview", line], &zone[..]].concat());
        Running::start(command.env_clear()).wait()
    };
    assert_eq!(
        preview("30 2 * * *", "--data=none").ok(),
        "Sat 2027-03-13 02:30:00 -05:00  2027-03-13T07:30:00.000Z\nSun 2027-03-14 03:00:00 -04:00  2027-03-14T07:00:00.000Z"
    );
    assert_eq!(preview("@monthly", "--json").json(), json!(["2027-04-01T04:00:00.000Z", "2027-05-01T04:00:00.000Z"]));
    preview("0 0 30 2 *", "--json").fails(2, "never runs");
    preview("0 24 * * *", "--json").fails(2, "write 0-23");
}

#[test]
fn a_command_that_delivers_nothing_says_so_and_set_can_wait() {
    let rig = Rig::new();
    rig.run("schedule set report --queue r --every 1h").ok();
    rig.run("schedule fire report").ok();
    rig.run("schedule fire report").fails(5, "its last run is unfinished");
    assert_eq!(rig.run("schedule get report --json").json()["skipped"], 1);

    rig.run("schedule set once 1 --queue q --delay 0s --wait 50ms").fails(9, "still active");
    assert_eq!(rig.run("work q --until-empty --no-result -- cat").ok(), "1");
    assert_eq!(rig.run("schedule set once 1 --queue q --delay 0s --json --wait").json()["state"], "ended");
    rig.run("schedule set once 2 --queue q --delay 0s").fails(5, "nothing left to fire");
}
