//! Intervals and cron lines.

use super::*;

fn hourly(payload: &str) -> Value {
    to_q(json!({"every": "1h", "payload": payload}))
}

fn counts(world: &mut World) -> Value {
    let shown = show(world);
    json!([shown["runs"], shown["skipped"]])
}

#[test]
fn a_run_is_skipped_and_counted_while_the_last_is_unfinished() {
    let mut world = World::new();
    world.ok(PUT, hourly("a"));
    world.pass("3h 30m");
    assert_eq!(work(&mut world, "due_at"), json!(["2027-01-01T01:00:00.000Z"]));
    world.pass("30m");
    assert_eq!(work(&mut world, "due_at"), json!(["2027-01-01T04:00:00.000Z"]));
    assert_eq!(counts(&mut world), json!([2, 2]));
}

#[test]
fn runs_missed_while_the_server_was_down_fire_once_or_are_skipped() {
    for timing in [json!({"every": "1h"}), json!({"cron": "0 * * * *", "time_zone": "UTC"})] {
        for (missed, fired, counted) in [
            (Value::Null, json!(["2027-01-01T05:00:00.000Z"]), json!([1, 4])),
            (json!("skip"), json!([]), json!([0, 5])),
        ] {
            let (mut world, mut definition) = (World::new(), to_q(timing.clone()));
            definition["missed"] = missed;
            world.ok(PUT, definition);
            world.restart_after("5h 1s");
            assert_eq!((work(&mut world, "due_at"), counts(&mut world)), (fired, counted));
            world.pass("1h");
            assert_eq!(work(&mut world, "due_at"), json!(["2027-01-01T06:00:00.000Z"]));
        }
    }
}

#[test]
fn years_of_missed_runs_are_passed_in_one_step() {
    let mut world = World::new();
    world.ok(PUT, to_q(json!({"cron": "* * * * * *", "time_zone": "Europe/Berlin"})));
    world.step_wall_clock(3653 * 86_400);
    assert_eq!(work(&mut world, "due_at"), json!(["2037-01-01T00:00:00.000Z"]));
}

#[test]
fn a_clock_that_goes_back_repeats_no_run() {
    let mut world = World::new();
    let hourly = to_q(json!({"cron": "0 * * * *", "time_zone": "UTC"}));
    world.ok(PUT, hourly.clone());
    world.pass("1h");
    work(&mut world, "step");
    world.step_wall_clock(-600);
    world.ok(DELETE, Value::Null);
    assert_eq!(world.ok(PUT, hourly)["next_at"], "2027-01-01T02:00:00.000Z");
}

#[test]
fn a_new_payload_keeps_the_rhythm_and_replaces_a_queued_run() {
    let mut world = World::new();
    world.ok(PUT, hourly("old"));
    world.pass("90m");
    assert_eq!(world.ok(PUT, hourly("new"))["next_at"], "2027-01-01T02:00:00.000Z");
    let job = claim_one(&mut world);
    assert_eq!((&job["payload"], &job["source"]["due_at"]), (&json!("new"), &json!("2027-01-01T01:00:00.000Z")));
    world.report(&job, "release", Value::Null).unwrap();
    world.ok(PUT, to_q(json!({"every": "2h"})));
    assert_eq!(work(&mut world, "step"), json!([]));
}

#[test]
fn a_running_job_is_left_to_finish_and_nothing_overlaps_it() {
    let mut world = World::new();
    world.ok(PUT, hourly("old"));
    world.pass("1h");
    let job = claim_one(&mut world);
    assert_eq!(world.ok(DELETE, Value::Null)["handed_out"], json!(["default"]));
    world.ok(PUT, to_q(json!({"every": "1m"})));
    world.restart_after("2m");
    assert_eq!(counts(&mut world), json!([0, 2]));
    world.ok(PUT, to_q(json!({"delay": 0})));
    assert_eq!(work(&mut world, "step"), json!([]));
    world.report(&job, "complete", json!({})).unwrap();
    assert_eq!(work(&mut world, "step"), json!(["default"]));
}

#[test]
fn a_job_that_was_left_to_finish_is_not_tried_again() {
    for verb in [Some("fail"), Some("release"), None] {
        let mut world = World::new();
        world.ok(PUT, hourly("old"));
        world.pass("1h");
        let job = claim_one(&mut world);
        world.ok(PUT, hourly("new"));
        verb.inspect(|verb| drop(world.report(&job, verb, Value::Null).unwrap()));
        world.pass("1h");
        assert_eq!(world.job(&text(&job["id"]))["state"], "cancelled");
        assert_eq!(claim_one(&mut world)["payload"], "new");
    }
}

#[test]
fn a_dead_run_can_be_revived_until_the_next_has_run() {
    let mut world = World::new();
    world.ok(PUT, hourly("a"));
    world.pass("1h");
    let retry = kill_one(&mut world);
    world.pass("1h");
    world.ok(&retry, Value::Null);
    assert_eq!(kill_one(&mut world), retry);
    assert_eq!(work(&mut world, "due_at"), json!(["2027-01-01T02:00:00.000Z"]));
    assert_eq!(world.refusal(&retry, Value::Null), "wrong_state");
}

#[test]
fn firing_by_hand_adds_one_run_and_moves_none() {
    let mut world = World::new();
    world.ok(PUT, hourly("a"));
    world.pass("10m");
    world.ok(FIRE, Value::Null);
    assert_eq!(world.ok(FIRE, Value::Null)["next_at"], "2027-01-01T01:00:00.000Z");
    assert_eq!(work(&mut world, "due_at"), json!(["2027-01-01T00:10:00.000Z"]));
}

#[test]
fn a_line_with_a_last_year_ends_with_its_last_run() {
    let mut world = World::new();
    world.ok(PUT, to_q(json!({"cron": "0 0 9 1 1 ? 2027", "time_zone": "UTC"})));
    world.pass("9h");
    assert_eq!(show(&mut world)["state"], "active");
    work(&mut world, "step");
    assert_eq!(show(&mut world)["state"], "ended");
}
