//! What has gone wrong in other systems that lend out devices.

use super::*;

#[test]
fn a_killed_holder_is_lost_after_alive_timeout_and_the_next_is_served() {
    let mut world = lab(&["board"], json!({"alive_timeout": "30s"}));
    let [killed] = world.arrive(["killed"]);
    let next = world.open("POST /v1/pools/lab/tickets?wait=2m", json!({}));
    world.pass("29999ms");
    assert!(world.is_waiting(&next));
    world.pass("1ms");
    assert_eq!((world.answer(&next)["state"].take(), world.standing([&killed])), (json!("holding"), ["lost".into()]));
}

#[test]
fn whichever_way_a_cancel_races_a_release_no_resource_stays_with_an_ended_ticket() {
    for cancel_first in [true, false] {
        let mut world = lab(&["board"], json!({}));
        let mut ids = world.arrive(["holder", "waiter"]);
        ids.rotate_left(usize::from(cancel_first));
        // The answers are lost, so everything is sent twice.
        for id in ids.iter().chain(&ids) {
            world.leave(id);
        }
        assert_eq!(world.resource_states(), json!(["free"]));
    }
}

#[test]
fn a_retried_join_gets_the_same_ticket_even_where_a_second_join_would_replace_it() {
    let mut world = lab(&["board"], json!({"attended": true, "on_conflict": "replace"}));
    let [first, second] = [(); 2].map(|()| {
        world.restart();
        world.key = Some("once");
        world.join_lab(json!({"user": "ada"}))
    });
    assert_eq!((&first, world.standing([&second])), (&second, ["holding".into()]));
}

#[test]
fn waiters_paused_past_their_expiry_hear_ended_and_never_holding() {
    let mut world = lab(&["board"], json!({}));
    // More than one step can give up on, so that the last wakes before the pool has come to it.
    let tickets = world.ok("POST /v1/pools/lab/tickets", json!(vec![json!({}); 1000]));
    world.jump(3_600_000_000);
    assert_eq!(world.signal(&text(&tickets[999]["id"]), "heartbeat")["reason"], "lost");
    world.pass("1s");
    let history = world.get("/v1/pools/lab/tickets?limit=1000")["items"].take();
    assert_eq!(each(&history, "reason"), json!(vec!["lost"; 1000]));
    assert_eq!(each(&history, "started_at").as_array().unwrap()[1..], vec![Value::Null; 999]);
}

#[test]
fn holds_and_order_survive_long_outages_and_max_hold_still_ends_on_time() {
    for evict in ["always", "when_wanted"] {
        let mut world = lab(&["board"], json!({"max_hold": "1h", "evict": evict}));
        let [holder, first, second] = world.arrive(["a", "b", "c"]);
        let (pass, due) = (world.ticket(&holder)["pass"].take(), world.time_in("1h"));
        for _ in 0..10 {
            world.restart_after("5m 48s");
            assert!(world.opens(&pass, "board", false));
            assert_eq!([&first, &second].map(|id| world.ticket(id)["ahead"].take()), [0, 1]);
        }
        world.restart_after("1m");
        world.pass("1m");
        assert_eq!(world.ticket(&holder)["ended_at"], due);
        assert_eq!(world.standing([&holder, &first])[0], "time_up");
        assert_eq!(world.ticket(&first)["started_at"], due);
    }
}

#[test]
fn a_hold_stays_when_settings_are_saved_or_its_resource_is_relabelled_disabled_or_removed() {
    let mut world = lab(&[], json!({"resources": [{"name": "a", "labels": {"chip": "arm"}}, {"name": "b"}]}));
    let holder = world.join_lab(json!({"user": "ci", "labels": {"chip": "arm"}}));
    let [second] = world.arrive(["ci"]);
    let pass = world.ticket(&holder)["pass"].take();
    world.pass("100s");
    for settings in [
        json!({"alive_timeout": "1s", "attended": true, "max_hold": "1s", "evict": "always"}),
        json!({"resources": [{"name": "a", "labels": {"chip": "x86"}, "enabled": false}]}),
        json!({"resources": []}),
    ] {
        world.set_lab(settings);
        world.pass("10s");
        assert!([&holder, &second].iter().all(|id| world.ticket(id)["state"] == "holding"));
    }
    world.ok("DELETE /v1/pools/lab/resources/a", Value::Null);
    assert!(world.opens(&pass, "a", false));
    world.leave(&holder);
    assert_eq!(world.refusal("GET /v1/pools/lab/resources/a", Value::Null), "not_found");
}

#[test]
fn a_revoked_holders_pass_fails_and_its_late_release_changes_nothing() {
    let mut world = lab(&["board"], json!({}));
    let (_, ada) = world.issue(json!({"user": "ada", "grants": ["pools/lab:join"]}));
    let revoked = world.acting_as(ada, |world| world.ok("POST /v1/pools/lab/tickets", json!({})));
    let (id, [bob]) = (text(&revoked["id"]), world.arrive(["bob"]));
    world.leave(&id);
    let successor = world.ticket(&bob);
    assert!(!world.opens(&revoked["pass"], "board", false) && world.opens(&successor["pass"], "board", false));
    assert_eq!(world.acting_as(ada, |world| world.leave(&id))["reason"], "revoked");
    assert_eq!(world.ticket(&bob), successor);
}

fn with_cleanup() -> (World, String) {
    let settings = json!({"cleanup": {"queue": "wipe"}, "alive_timeout": "1d", "notify": {"queue": "events"}});
    let mut world = lab(&["board"], settings);
    let [holder, next] = world.arrive(["a", "b"]);
    world.leave(&holder);
    (world, next)
}

#[test]
fn nobody_gets_a_resource_while_its_clean_up_is_slow() {
    let (mut world, next) = with_cleanup();
    world.pass("1h");
    let job = world.claim("wipe", json!({}))[0].take();
    let ticket = world.get("/v1/pools/lab/tickets")["items"][0]["id"].take();
    let payload =
        json!({"pool": "lab", "resource": "board", "data": {"port": 1}, "ticket": ticket, "reason": "released"});
    assert_eq!(job["payload"], payload);
    world.restart();
    world.set_resource("board", json!({"enabled": true}));
    world.set_lab(json!({"resources": []}));
    world.set_lab(json!({"resources": [{"name": "board"}], "cleanup": null}));
    assert_eq!((world.resource_states(), world.standing([&next])), (json!(["cleaning"]), ["waiting".into()]));
    world.report(&job, "complete", json!({})).unwrap();
    assert_eq!(world.standing([&next]), ["holding"]);
}

#[test]
fn a_clean_up_that_fails_hangs_or_is_dropped_disables_the_resource_until_a_manager_enables_it() {
    for fate in ["fails", "hangs", "is cancelled", "loses its queue"] {
        let (mut world, next) = with_cleanup();
        for _ in 0..if matches!(fate, "fails" | "hangs") { 3 } else { 1 } {
            assert_eq!(world.resource_states(), json!(["cleaning"]));
            let job = world.claim("wipe", json!({}))[0].take();
            match fate {
                "fails" => drop(world.report(&job, "fail", json!({})).unwrap()),
                "is cancelled" => drop(world.ok(&format!("DELETE /v1/jobs/{}", text(&job["id"])), Value::Null)),
                "loses its queue" => drop(world.ok("DELETE /v1/queues/wipe", Value::Null)),
                _ => {}
            }
            world.pass("16m");
        }
        world.set_lab(json!({"resources": [{"name": "board"}]}));
        assert_eq!(
            (world.resource_states(), world.standing([&next])),
            (json!(["disabled"]), ["waiting".into()]),
            "{fate}"
        );
        assert_eq!(world.claim_payloads("events").as_array().unwrap().last().unwrap()["type"], "resource.disabled");
        world.set_resource("board", json!({"enabled": true}));
        assert_eq!(world.standing([&next]), ["holding"]);
    }
}

#[test]
fn the_line_moves_however_a_resource_comes_free() {
    for way in ["release", "expiry", "revoke", "enable", "add", "relabel"] {
        let arm = json!({"chip": "arm"});
        let resources =
            json!([{"name": "a", "labels": arm}, {"name": "off", "labels": arm, "enabled": false}, {"name": "x"}]);
        let mut world = lab(&[], json!({"resources": resources, "alive_timeout": "30s"}));
        let holder = world.join_lab(json!({"labels": arm}));
        let waiter = world.open("POST /v1/pools/lab/tickets?wait=1m", json!({"labels": arm}));
        assert!(world.is_waiting(&waiter));
        match way {
            "release" => drop(world.leave(&holder)),
            "expiry" => world.pass("30s"),
            "revoke" => assert_eq!(world.leave(&format!("{holder}?revoke=true"))["reason"], "revoked"),
            "enable" => drop(world.set_resource("off", json!({"enabled": true}))),
            "add" => drop(world.set_resource("new", json!({"labels": arm}))),
            _ => drop(world.set_resource("x", json!({"labels": arm}))),
        }
        assert_eq!(world.answer(&waiter)["state"], "holding", "{way}");
    }
}
