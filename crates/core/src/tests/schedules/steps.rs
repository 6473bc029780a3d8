//! One-off times and steps.

use super::*;

#[test]
fn steps_fire_on_time_with_their_source_and_the_schedule_ends_with_its_last_job() {
    let mut world = World::new();
    let made = world.ok(PUT, game("g"));
    assert_eq!((&made["phase"], &made["next_at"]), (&Value::Null, &json!("2027-01-01T00:01:00.000Z")));
    let watcher = world.open("GET /v1/schedules/s?wait=2m", Value::Null);
    world.pass("59.999");
    assert_eq!(work(&mut world, "step"), json!([]));
    world.pass("1ms");
    let job = claim_one(&mut world);
    assert_eq!(job["payload"], "g");
    assert_eq!(job["source"], json!({"schedule": "s", "step": "start", "due_at": made["next_at"], "revision": null}));
    world.report(&job, "complete", json!({})).unwrap();
    assert!(world.is_waiting(&watcher));

    world.pass("10m");
    let shown = show(&mut world);
    assert_eq!((&shown["state"], &shown["phase"]), (&json!("active"), &json!("finish")));
    assert_eq!(each(&shown["steps"], "fired_at"), each(&shown["steps"], "due_at"));
    let watchers =
        [world.open("GET /v1/schedules/s?wait=5", Value::Null), world.open(&format!("{PUT}?wait=5"), game("g"))];
    assert_eq!(work(&mut world, "step"), json!(["finish"]));
    watchers.iter().for_each(|watcher| assert_eq!(world.answer(watcher)["state"], "ended"));

    world.restart_after("29d");
    assert_eq!(show(&mut world)["state"], "ended");
    world.pass("25h");
    assert_eq!(world.refusal("GET /v1/schedules/s", Value::Null), "not_found");
}

#[test]
fn a_time_in_the_past_fires_now() {
    let mut world = World::new();
    let made = world.ok(PUT, to_q(json!({"at": "2020-01-01 09:00", "time_zone": "Asia/Shanghai"})));
    assert_eq!(made["phase"], "default");
    assert_eq!(work(&mut world, "due_at"), json!(["2020-01-01T01:00:00.000Z"]));
}

#[test]
fn repeating_a_put_changes_nothing_and_restarts_no_delay() {
    let mut world = World::new();
    let made = world.ok(PUT, game("g"));
    world.restart_after("30s");
    assert_eq!(world.ok(PUT, game("g")), made);
    world.pass("30s");
    let job = claim_one(&mut world);
    world.ok(PUT, game("g"));
    world.report(&job, "complete", json!({})).unwrap();
}

#[test]
fn a_change_takes_back_queued_and_running_jobs_and_fires_them_anew() {
    let mut world = World::new();
    world.ok(PUT, game("old"));
    world.pass("11m");
    let running = claim_one(&mut world);
    world.ok(PUT, game("new"));
    assert_eq!(world.report(&running, "complete", json!({})), Err("cancelled"));
    assert_eq!(world.get("/v1/queues/q")["counts"]["cancelled"], 2);
    assert_eq!(work(&mut world, "step"), json!([]));
    world.pass("1m");
    assert_eq!(claim_one(&mut world)["payload"], "new");
}

#[test]
fn a_step_that_is_done_is_never_repeated_and_keeps_its_time() {
    let mut world = World::new();
    world.ok(PUT, game("g"));
    world.pass("2m");
    work(&mut world, "step");
    let steps = |start: Value| to_q(json!({"steps": [start, {"name": "finish", "delay": "20m"}]}));
    let refused = world.request(PUT, steps(json!({"name": "start", "delay": "2m"}))).unwrap_err();
    assert_eq!((refused.code.as_str(), refused.field.as_deref()), ("step_done", Some("steps[0].delay")));

    // Not even if a definition in between leaves it out.
    world.ok(PUT, to_q(json!({"every": "1h"})));
    let moved = world.ok(PUT, steps(json!({"name": "start", "at": "2027-01-01T00:01Z"})));
    assert_eq!(moved["next_at"], "2027-01-01T00:21:00.000Z");
    world.pass("1h");
    assert_eq!(work(&mut world, "step"), json!(["finish"]));

    assert_eq!(world.ok(DELETE, Value::Null)["handed_out"], json!(["start", "finish"]));
    world.ok(PUT, game("g"));
    world.pass("1h");
    assert_eq!(work(&mut world, "step"), json!(["start", "finish"]));
}

#[test]
fn jobs_run_in_order_across_queues_and_retries_whatever_order_keys_users_choose() {
    let mut world = World::new();
    let steps = json!([{"name": "a", "delay": 0}, {"name": "b", "delay": 0, "target": {"queue": "r"}, "payload": 2}]);
    world.put("r", json!({"payload": "mine", "order_key": "s"}));
    world.ok(PUT, to_q(json!({"steps": steps})));
    let first = claim_one(&mut world);
    world.report(&first, "fail", json!({"retry_in": 5})).unwrap();
    world.restart();
    assert_eq!(world.claim_payloads("r"), json!(["mine"]));
    let waiting = world.open("POST /v1/queues/r/claim?wait=10", Value::Null);
    world.pass("5s");
    assert!(world.is_waiting(&waiting));
    assert_eq!(work(&mut world, "step"), json!(["a"]));
    assert_eq!(world.answer(&waiting)["jobs"][0]["payload"], 2);
}

#[test]
fn a_dead_job_blocks_nothing_and_can_be_revived_until_a_later_one_has_run() {
    let mut world = World::new();
    world.ok(PUT, game("g"));
    world.pass("11m");
    let retry = kill_one(&mut world);
    world.ok(&retry, Value::Null);
    assert_eq!(kill_one(&mut world), retry, "the revived job goes first again");

    let retry_finish = kill_one(&mut world);
    assert_eq!(show(&mut world)["state"], "ended");
    assert_eq!(world.refusal(&retry, Value::Null), "wrong_state");
    world.ok("POST /v1/queues/q/retry", Value::Null);
    assert_eq!(step_states(&mut world), json!(["failed", "fired"]));
    assert_eq!(show(&mut world)["state"], "active");
    assert_eq!(kill_one(&mut world), retry_finish);
}

#[test]
fn a_dead_job_of_an_old_definition_stays_dead() {
    for (line, body) in [(PUT, game("new")), (DELETE, Value::Null)] {
        let mut world = World::new();
        world.ok(PUT, game("old"));
        world.pass("1m");
        let retry = kill_one(&mut world);
        world.ok(line, body);
        assert_eq!(world.refusal(&retry, Value::Null), "wrong_state");
        world.ok("POST /v1/queues/q/retry", Value::Null);
        assert_eq!(work(&mut world, "step"), json!([]));
    }
}

#[test]
fn firing_by_hand_happens_once_cancels_what_is_before_and_moves_the_delays_after() {
    let mut world = World::new();
    let steps = ["a", "b", "c", "d"].map(|name| json!({"name": name, "delay": "1h"}));
    world.ok(PUT, to_q(json!({"steps": steps})));
    world.pass("1h");
    let running = claim_one(&mut world);
    let fired = world.ok(FIRE, json!({"step": "c"}));
    assert_eq!(each(&fired["steps"], "state"), json!(["cancelled", "cancelled", "fired", "waiting"]));
    assert_eq!(fired["next_at"], "2027-01-01T02:00:00.000Z");
    assert_eq!(world.report(&running, "heartbeat", json!({})), Err("cancelled"));
    assert_eq!(world.ok(FIRE, json!({"step": "c"})), fired);
    assert_eq!(world.refusal(FIRE, json!({"step": "b"})), "wrong_state");
    assert_eq!(work(&mut world, "step"), json!(["c"]));

    // A new payload brings back nothing that the firing passed over.
    assert_eq!(world.ok(PUT, to_q(json!({"steps": steps, "payload": 2})))["next_at"], fired["next_at"]);
    world.pass("9h");
    assert_eq!(work(&mut world, "step"), json!(["d"]));
}

#[test]
fn firing_a_step_that_waits_behind_a_failing_one_lets_it_go() {
    let mut world = World::new();
    world.ok(PUT, game("g"));
    world.pass("11m");
    world.ok(FIRE, json!({"step": "finish"}));
    assert_eq!(work(&mut world, "step"), json!(["finish"]));
}

#[test]
fn a_mailbox_gets_each_step_as_a_message_that_can_be_taken_back() {
    let mut world = World::new();
    let lamp = |payload| json!({"target": {"mailbox": "m", "ttl": "1m"}, "payload": payload, "delay": 0});
    world.ok(PUT, lamp("on"));
    world.ok(PUT, lamp("off"));
    let read = world.get("/v1/mailboxes/m/messages?ack=");
    assert_eq!(each(&read["messages"], "payload"), json!(["off"]));
    assert_eq!(read["messages"][0]["source"]["schedule"], "s");
    assert_eq!(world.ok(DELETE, Value::Null)["handed_out"], json!(["default"]));
    assert_eq!(world.get(&format!("/v1/messages/{}", text(&read["messages"][0]["id"])))["state"], "cancelled");

    world.ok(PUT, lamp("unread"));
    world.pass("1m");
    assert_eq!((step_states(&mut world), show(&mut world)["state"].take()), (json!(["failed"]), json!("ended")));
    world.ok(PUT, lamp("read"));
    world.get("/v1/mailboxes/m/messages?ack=auto");
    assert_eq!(step_states(&mut world), json!(["done"]));
}

#[test]
fn a_schedule_ends_though_its_mailbox_overflows_or_its_queue_is_deleted() {
    let mut world = World::new();
    world.ok("PUT /v1/mailboxes/m", json!({"max_depth": 1}));
    let steps = ["a", "b", "c"].map(|name| json!({"name": name, "delay": 0}));
    world.ok(PUT, json!({"target": {"mailbox": "m"}, "steps": steps}));
    assert_eq!(step_states(&mut world), json!(["fired", "fired", "failed"]));
    world.ok("DELETE /v1/mailboxes/m", Value::Null);
    assert_eq!(show(&mut world)["state"], "ended");

    world.ok(PUT, to_q(json!({"steps": steps})));
    world.ok("DELETE /v1/queues/q", Value::Null);
    world.pass("1s");
    assert_eq!(show(&mut world)["state"], "ended");
}

#[test]
fn lists_are_cut_to_the_grants_the_prefix_and_the_state() {
    let mut world = World::new();
    for name in ["game-1", "game-2", "game-30", "report"] {
        world.ok(&format!("PUT /v1/schedules/{name}"), game("g"));
    }
    world.ok("DELETE /v1/schedules/game-2", Value::Null);
    let (_, reader) = world.issue(json!({"grants": ["schedules/game-*:read"]}));
    world.credential = reader;
    for (query, names) in [
        ("", json!(["game-1", "game-2", "game-30"])),
        ("prefix=g&state=active", json!(["game-1", "game-30"])),
        ("prefix=game-3", json!(["game-30"])),
        ("prefix=r", json!([])),
    ] {
        assert_eq!(each(&world.get(&format!("/v1/schedules?{query}"))["items"], "name"), names, "{query}");
    }
}

#[test]
fn each_target_needs_the_right_to_write_to_it() {
    let mut world = World::new();
    world.credential = world.issue(json!({"grants": ["schedules/s:manage", "queues/q:put"]})).1;
    let elsewhere = to_q(json!({"steps": [{"name": "a", "delay": 0, "target": {"mailbox": "door"}}]}));
    let refused = world.request(PUT, elsewhere).unwrap_err();
    assert_eq!((refused.code.as_str(), refused.field.as_deref()), ("forbidden", Some("steps[0].target")));
    assert_eq!(world.refusal(PUT, json!({"target": {"queue": "r"}, "delay": 0})), "forbidden");
    world.ok(PUT, game("g"));
}
