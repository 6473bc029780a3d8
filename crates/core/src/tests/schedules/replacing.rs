//! What outlasts a new definition.

use super::*;

fn at_once(names: &[&str]) -> Value {
    to_q(json!({"steps": names.iter().map(|name| json!({"name": name, "delay": 0})).collect::<Value>()}))
}

fn every(interval: &str, payload: &str) -> Value {
    to_q(json!({"every": interval, "payload": payload}))
}

/// An hourly schedule, and its run in a worker's hands.
fn hourly_run() -> (World, Value) {
    let mut world = World::new();
    world.ok(PUT, every("1h", "old"));
    world.ok(FIRE, Value::Null);
    let job = claim_one(&mut world);
    (world, job)
}

#[test]
fn a_new_payload_or_revision_does_not_undo_a_manual_firing() {
    let mut world = World::new();
    world.ok(PUT, game("old"));
    world.ok(FIRE, json!({"step": "finish"}));
    let stale = claim_one(&mut world);
    let mut revised = game("new");
    world.ok(PUT, revised.clone());
    world.restart_after("1s");
    revised["revision"] = json!(2);
    assert_eq!(each(&world.ok(PUT, revised)["steps"], "state"), json!(["cancelled", "fired"]));
    assert_eq!(world.report(&stale, "complete", json!({})), Err("cancelled"));
    assert_eq!(work(&mut world, "revision"), json!([2]));
    assert_eq!(show(&mut world)["state"], "ended");
}

#[test]
fn new_times_or_a_deletion_undo_a_manual_firing() {
    let moved = to_q(json!({"steps": [{"name": "start", "delay": "2m"}, {"name": "finish", "delay": "10m"}]}));
    for (line, body) in [(PUT, moved), (DELETE, Value::Null)] {
        let mut world = World::new();
        world.ok(PUT, game("g"));
        world.ok(FIRE, json!({"step": "finish"}));
        world.ok(line, body);
        world.ok(PUT, game("g"));
        assert_eq!(step_states(&mut world), json!(["waiting", "waiting"]));
    }
}

#[test]
fn a_deletion_names_the_steps_handed_out_under_earlier_definitions() {
    let (mut world, _) = hourly_run();
    world.ok(PUT, every("1h", "new"));
    assert_eq!(world.ok(DELETE, Value::Null)["handed_out"], json!(["default"]));

    let mut world = World::new();
    world.ok(PUT, to_q(json!({"delay": 0})));
    claim_one(&mut world);
    world.ok(PUT, to_q(json!({"delay": "1h"})));
    world.ok(PUT, game("g"));
    world.restart();
    assert_eq!(world.ok(DELETE, Value::Null)["handed_out"], json!(["default"]));
    world.ok(PUT, game("g"));
    assert_eq!(world.ok(DELETE, Value::Null)["handed_out"], json!([]));
}

#[test]
fn a_step_that_ended_before_a_done_one_stays_so_when_that_one_is_left_out() {
    let mut world = World::new();
    world.ok(PUT, game("g"));
    world.ok(FIRE, json!({"step": "finish"}));
    work(&mut world, "step");
    assert_eq!(world.ok(PUT, at_once(&["start"]))["warning"], "nothing_to_fire");
    world.ok(PUT, at_once(&["start", "tidy"]));
    world.pass("1m");
    assert_eq!(work(&mut world, "step"), json!(["tidy"]));

    let mut world = World::new();
    world.ok(PUT, at_once(&["start", "finish"]));
    let retry = kill_one(&mut world);
    work(&mut world, "step");
    world.ok(PUT, at_once(&["start"]));
    assert_eq!(world.refusal(&retry, Value::Null), "wrong_state");
    assert_eq!(work(&mut world, "step"), json!([]));
}

#[test]
fn a_new_step_before_a_done_one_is_refused() {
    let mut world = World::new();
    world.ok(PUT, at_once(&["finish"]));
    work(&mut world, "step");
    let refused = world.request(PUT, at_once(&["start", "finish"])).unwrap_err();
    assert_eq!((refused.code.as_str(), refused.field.as_deref()), ("step_done", Some("steps[0].name")));
    assert_eq!(work(&mut world, "step"), json!([]));
}

#[test]
fn a_message_that_a_later_job_has_overtaken_can_still_be_replaced() {
    let mut world = World::new();
    let steps = json!([{"name": "tell", "delay": 0, "target": {"mailbox": "m"}}, {"name": "do", "delay": 0}]);
    world.ok(PUT, to_q(json!({"steps": steps, "payload": 1})));
    work(&mut world, "step");
    world.ok(PUT, to_q(json!({"steps": steps, "payload": 2})));
    assert_eq!(each(&world.get("/v1/mailboxes/m/messages?ack=")["messages"], "payload"), json!([2]));
}

#[test]
fn a_run_that_was_left_to_finish_and_is_handed_back_is_put_again_or_counted() {
    for verb in ["release", "fail"] {
        for (interval, payloads, skipped) in [("1h", json!(["newer"]), 0), ("2h", json!([]), 1)] {
            let (mut world, job) = hourly_run();
            world.ok(PUT, every(interval, "new"));
            world.ok(PUT, every(interval, "newer"));
            world.restart();
            world.report(&job, verb, Value::Null).unwrap();
            assert_eq!(world.claim_payloads("q"), payloads);
            assert_eq!(show(&mut world)["skipped"], skipped);
        }
    }
}

#[test]
fn a_run_that_was_left_to_finish_is_not_put_again_after_it_or_its_schedule_is_cancelled() {
    for cancels_job in [true, false] {
        let (mut world, job) = hourly_run();
        world.ok(PUT, every("1h", "new"));
        let cancel_job = format!("DELETE /v1/jobs/{}", text(&job["id"]));
        world.ok(if cancels_job { &cancel_job } else { DELETE }, Value::Null);
        assert_eq!(world.report(&job, "release", Value::Null).is_err(), cancels_job);
        assert_eq!(world.claim_payloads("q"), json!([]));
    }
}

#[test]
fn a_manual_firing_during_a_run_is_skipped_and_says_so() {
    let (mut world, _) = hourly_run();
    let answer = world.ok(FIRE, Value::Null);
    assert_eq!(json!([answer["warning"], answer["runs"], answer["skipped"]]), json!(["run_skipped", 1, 1]));
}
