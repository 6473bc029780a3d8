//! The line, holds, and silence.

use anteroom_api::pools::RenewTicket;

use super::*;
use crate::{Limits, Request};

#[test]
fn the_line_moves_by_priority_then_age_and_fences_rise() {
    let mut world = lab(&["scope"], json!({}));
    let [holder, first, second] = [(); 3].map(|()| world.join_lab(json!({})));
    let urgent = text(&world.ok("POST /v1/pools/lab/tickets", json!({"priority": 1}))["id"]);
    world.restart();
    assert_eq!([&urgent, &first, &second].map(|id| world.ticket(id)["ahead"].take()), [0, 1, 2]);
    let waiting = world.open(&format!("GET /v1/tickets/{urgent}?wait=1m"), Value::Null);
    let released = world.ok(&format!("DELETE /v1/tickets/{holder}"), Value::Null);
    let holding = world.answer(&waiting);
    assert_eq!(
        (&released["reason"], &holding["resources"]),
        (&json!("released"), &json!([{"name": "scope", "data": {"port": 1}}]))
    );
    assert!(holding["fence"].as_u64() > released["fence"].as_u64());
    assert_eq!(
        world.ok(&format!("DELETE /v1/tickets/{holder}"), Value::Null),
        released,
        "a late release changes nothing"
    );
    assert_eq!(world.get("/v1/pools/lab")["counts"], json!({"free": 0, "taken": 1, "unavailable": 0, "waiting": 2}));
}

#[test]
fn a_silent_holder_is_lost_and_a_silent_waiter_is_passed_over_but_keeps_its_place() {
    let mut world = lab(&["scope"], json!({}));
    let [holder, asleep, awake] = [(); 3].map(|()| world.join_lab(json!({})));
    world.pass("149s");
    assert_eq!(world.signal(&awake, "heartbeat")["state"], "waiting");
    world.pass("1s");
    assert_eq!(world.ticket(&holder)["reason"], "lost");
    assert_eq!(world.ticket(&awake)["state"], "holding");
    assert_eq!(world.ticket(&asleep)["ahead"], 0);
    world.pass("10m");
    assert_eq!(world.signal(&asleep, "heartbeat")["state"], "ended");
}

#[test]
fn an_open_heartbeat_keeps_a_holder_alive_and_a_restart_gives_one_fresh_period() {
    let mut world = lab(&["scope"], json!({}));
    world.ok("PUT /v1/pools/lab", json!({"alive_timeout": "10s"}));
    let holder = world.join_lab(json!({}));
    let open = world.open(&format!("POST /v1/tickets/{holder}/heartbeat?wait=2m"), Value::Null);
    world.pass("100s");
    world.disconnect(open);
    world.pass("9s");
    world.restart_after("1h");
    world.pass("9s");
    assert_eq!(world.ticket(&holder)["state"], "holding");
    world.pass("1s");
    assert_eq!(world.ticket(&holder)["reason"], "lost");
}

#[test]
fn a_waiter_hears_of_its_new_place_at_most_once_a_second() {
    let mut world = lab(&["scope"], json!({}));
    world.set_resource("scope", json!({"enabled": false}));
    let [first, second, last] = [(); 3].map(|()| world.join_lab(json!({})));
    world.pass("1s");
    let open = world.open(&format!("POST /v1/tickets/{last}/heartbeat?wait=1m"), Value::Null);
    for id in [first, second] {
        world.ok(&format!("DELETE /v1/tickets/{id}"), Value::Null);
    }
    assert!(world.is_waiting(&open));
    world.pass("1s");
    assert_eq!(world.answer(&open)["ahead"], 0);
}

#[test]
fn the_longest_unused_resource_goes_first_and_a_removed_one_when_it_is_free() {
    let mut world = lab(&["a", "b"], json!({}));
    let first = world.join_lab(json!({}));
    world.ok(&format!("DELETE /v1/tickets/{first}"), Value::Null);
    let second = world.join_lab(json!({}));
    assert_eq!(world.ticket(&second)["resources"][0]["name"], "b");
    let pool = world.ok("PUT /v1/pools/lab", json!({"resources": [{"name": "a"}]}));
    assert_eq!(each(&pool["resources"], "state"), json!(["free", "taken"]));
    world.ok(&format!("DELETE /v1/tickets/{second}"), Value::Null);
    assert_eq!(each(&world.get("/v1/pools/lab")["resources"], "name"), json!(["a"]));
    world.pass("365d");
    assert_eq!(world.get("/v1/pools/lab/tickets")["items"], json!([]));
}

#[test]
fn the_estimate_comes_from_recent_holds_and_counts_down() {
    let mut world = lab(&["a", "b"], json!({"alive_timeout": "1d"}));
    let [early, _, _, next, second, third] = world.arrive(["u", "v", "w", "x", "y", "z"]);
    assert_eq!(world.ticket(&next)["estimated_start"], Value::Null);
    world.pass("10m");
    world.leave(&early);
    world.pass("2m");
    world.restart();
    // One hold has outlasted the mean of 10 minutes, and the other has 8 to go.
    let estimates = [&next, &second, &third].map(|id| world.ticket(id)["estimated_start"].take());
    assert_eq!(estimates, ["1m", "8m", "11m"].map(|period| world.time_in(period)));
}

#[test]
fn a_full_line_refuses_only_those_who_would_lengthen_it() {
    let mut world = lab(&["a", "b"], json!({"max_waiting": 1}));
    let wants_a = json!({"labels": {"name": "a"}});
    world.join_lab(wants_a.clone());
    let waiter = world.join_lab(json!({"labels": {"name": "a"}, "key": "k"}));
    assert_eq!(world.refusal("POST /v1/pools/lab/tickets", wants_a), "line_full");
    assert_eq!(world.refusal("POST /v1/pools/lab/tickets", json!([{}, {}])), "line_full");
    assert_eq!(world.join_lab(json!({"key": "k"})), waiter);
    assert_eq!(world.ok("POST /v1/pools/lab/tickets", json!({}))["state"], "holding");
}

#[test]
fn max_wait_ends_a_waiter_and_zero_means_now_or_never() {
    let mut world = lab(&["scope"], json!({}));
    let [lucky, hasty, patient] = [0, 0, 30].map(|seconds| world.join_lab(json!({"max_wait": seconds})));
    assert_eq!(world.standing([&lucky, &hasty, &patient]), ["holding", "wait_timeout", "waiting"]);
    world.pass("30s");
    assert_eq!(world.standing([&lucky, &patient]), ["holding", "wait_timeout"]);
}

#[test]
fn a_deleted_pool_takes_its_offers_and_clean_ups_with_it() {
    let mut world = lab(&["a", "b"], json!({"attended": true, "answer_within": "1ms", "cleanup": {"queue": "wipe"}}));
    let [ada, bob, _] = world.arrive(["ada", "bob", "cy"]);
    world.set_resource("c", json!({}));
    world.leave(&ada);
    let open = world.open(&format!("POST /v1/tickets/{bob}/heartbeat?wait=1m"), Value::Null);
    world.ok("DELETE /v1/pools/lab", Value::Null);
    let job = world.claim("wipe", json!({}))[0].take();
    world.report(&job, "fail", json!({"retry": false})).unwrap();
    world.pass("1s");
    assert_eq!(world.poll(&open).unwrap().unwrap_err().code.as_str(), "not_found");
    assert_eq!(world.core.state.tickets.ids_after(None).chain(world.core.state.resources.ids_after(None)).count(), 0);
}

#[test]
fn a_heartbeat_counts_though_the_core_or_the_server_has_no_room_for_it_to_wait_and_a_strangers_does_not() {
    let mut world = World::with(Limits { waiting_per_token: 0, ..Limits::default() });
    world.set_lab(json!({"resources": [{"name": "scope"}], "alive_timeout": "30s"}));
    let [ada, eve] = ["ada", "eve"].map(|user| world.issue(json!({"user": user, "grants": ["pools/lab:join"]})).1);
    let [ticket] = world.arrive(["ada"]);
    let turn_away = |world: &mut World, credential| {
        let op = RenewTicket { id: ticket.parse().unwrap(), query: Default::default() };
        world.core.turn_away(world.now(), &Request { op, credential, key: None });
    };
    world.pass("20s");
    let heartbeat = format!("POST /v1/tickets/{ticket}/heartbeat?wait=1m");
    assert_eq!(world.acting_as(ada, |world| world.refusal(&heartbeat, Value::Null)), "too_many_waiting");
    world.pass("20s");
    turn_away(&mut world, ada);
    world.pass("29s");
    turn_away(&mut world, eve);
    assert_eq!(world.standing([&ticket]), ["holding"]);
    world.pass("1s");
    assert_eq!(world.standing([&ticket]), ["lost"]);
}
