//! Labels, several resources at once, and `per_user`.

use super::*;

fn boards() -> World {
    let board = |name, chip| json!({"name": name, "labels": {"chip": chip}});
    lab(&[], json!({"resources": [board("a", "arm"), board("b", "arm"), board("c", "x86")]}))
}

#[test]
fn a_waiter_that_does_not_fit_holds_nobody_up() {
    let mut world = boards();
    let [_, second] = [(); 2].map(|()| world.join_lab(json!({"labels": {"chip": "x86"}})));
    let named = world.join_lab(json!({"labels": {"name": "b", "chip": "arm"}}));
    assert_eq!(world.standing([&second, &named]), ["waiting", "holding"]);
    assert_eq!(world.resource_states(), json!(["free", "taken", "taken"]));
}

#[test]
fn a_free_resource_is_found_by_its_present_labels_alone() {
    let mut world = boards();
    world.set_resource("a", json!({"labels": {"chip": "x86"}}));
    let tickets = ["arm", "arm", "x86", "x86"].map(|chip| world.join_lab(json!({"labels": {"chip": chip}})));
    assert_eq!(world.standing(tickets.each_ref()), ["holding", "waiting", "holding", "holding"]);
    world.leave(&tickets[0]);
    assert_eq!(each(&world.ticket(&tickets[1])["resources"], "name"), json!(["b"]));
}

#[test]
fn a_request_for_several_is_all_or_nothing_and_is_not_starved() {
    let mut world = boards();
    let arm = json!({"labels": {"chip": "arm"}});
    let single = world.join_lab(arm.clone());
    let pair = world.join_lab(json!({"labels": {"chip": "arm"}, "count": 2}));
    let (later, any) = (world.join_lab(arm), world.join_lab(json!({})));
    assert_eq!(world.standing([&pair, &later, &any]), ["waiting", "waiting", "holding"]);
    assert_eq!(world.resource_states(), json!(["taken", "free", "taken"]));
    world.leave(&single);
    assert_eq!(each(&world.ticket(&pair)["resources"], "name"), json!(["b", "a"]));
}

#[test]
fn nothing_is_kept_for_a_request_that_a_disabled_resource_makes_impossible() {
    let mut world = boards();
    world.set_resource("a", json!({"enabled": false}));
    let (all, later) = (world.join_lab(json!({"count": 3})), world.join_lab(json!({})));
    assert_eq!(world.standing([&all, &later]), ["waiting", "holding"]);
    assert_eq!(world.get("/v1/pools/lab")["counts"], json!({"free": 1, "taken": 1, "unavailable": 1, "waiting": 1}));
}

#[test]
fn a_users_own_later_requests_do_not_starve_their_request_for_several() {
    let mut world = boards();
    world.set_lab(json!({"per_user": 2}));
    let [first, pair, later] = [1, 2, 1].map(|count| world.join_lab(json!({"user": "ci", "count": count})));
    let [other] = world.arrive(["other"]);
    assert_eq!(world.standing([&pair, &later, &other]), ["waiting", "waiting", "holding"]);
    world.leave(&first);
    assert_eq!(world.standing([&pair, &later]), ["holding", "waiting"]);
    world.leave(&other);
    world.set_lab(json!({"per_user": null}));
    assert_eq!(world.standing([&later]), ["holding"]);
}

#[test]
fn what_can_never_be_served_is_refused_with_the_cause() {
    let mut world = boards();
    world.set_lab(json!({"per_user": 2}));
    let (join, set) = ("POST /v1/pools/lab/tickets", "PUT /v1/pools/lab");
    for (line, body, field, words) in [
        (join, json!({"labels": {"chip": "mips"}}), "labels", "with chip=mips, and pool `lab` has 0"),
        (join, json!([{}, {"labels": {"chip": "x86"}, "count": 2}]), "[1].count", "has 1"),
        (join, json!({"count": 3, "user": "ci"}), "count", "`per_user` in pool `lab` is 2"),
        (join, json!({"count": 0}), "count", "out of range"),
        (set, json!({"resources": [{"name": "a"}, {"name": "a"}]}), "resources[1].name", "`a` is listed twice"),
        (set, json!({"resources": [{"name": "a", "labels": {"name": "b"}}]}), "resources[0].labels.name", "own name"),
        (set, json!({"resources": [{"name": "a", "link": "lab.edu:80/a"}]}), "resources[0].link", "https://HOST"),
        (set, json!({"resources": [{"name": "a", "link": "/a?p={PASS}"}]}), "resources[0].link", "only `{pass}`"),
        (set, json!({"resources": [{"name": "a", "enabled": true}]}), "resources[0].enabled", "cannot enable"),
    ] {
        let problem = world.request(line, body).unwrap_err();
        assert_eq!((problem.code.status(), problem.field.as_deref()), (422, Some(field)));
        assert!(problem.detail.contains(words), "{problem}");
    }
    assert_eq!(world.get("/v1/pools/lab")["counts"], json!({"free": 3, "taken": 0, "unavailable": 0, "waiting": 0}));
}

#[test]
fn a_waiter_hears_when_nothing_fits_any_more_and_when_something_does_again() {
    let mut world = boards();
    let [_, waiter] = [(); 2].map(|()| world.join_lab(json!({"labels": {"chip": "x86"}})));
    for (line, body, nothing_fits) in [
        ("PUT /v1/pools/lab/resources/c", json!({"labels": {"chip": "arm"}}), true),
        ("PUT /v1/pools/lab/resources/c", json!({"labels": {"chip": "x86"}}), false),
        ("DELETE /v1/pools/lab/resources/c", Value::Null, true),
    ] {
        world.pass("2s");
        let open = world.open(&format!("POST /v1/tickets/{waiter}/heartbeat?wait=1m"), Value::Null);
        world.ok(line, body);
        let ticket = world.answer(&open);
        assert_eq!((&ticket["ahead"], &ticket["nothing_fits"]), (&json!(0), &json!(nothing_fits)));
    }
    world.set_resource("d", json!({"labels": {"chip": "x86"}}));
    assert_eq!(world.standing([&waiter]), ["holding"]);
}
