//! A resource is taken back only when somebody needs it, and never without notice.

use super::*;

#[test]
fn one_idle_holder_is_asked_for_each_waiter_and_one_who_answers_passes_the_question_on() {
    let mut world = lab(&["a", "b", "c"], json!({"attended": true, "alive_timeout": "1d"}));
    let [ada, bob, cy] = world.arrive(["ada", "bob", "cy"]);
    world.pass("1m");
    world.signal(&ada, "confirm");
    world.pass("1h");
    assert_eq!(world.standing([&ada, &bob, &cy]), ["holding"; 3]);
    let [dee] = world.arrive(["dee"]);
    assert_eq!(world.standing([&ada, &bob, &cy]), ["holding", "holding?", "holding"]);
    world.pass("119s");
    world.signal(&bob, "confirm");
    assert_eq!(world.ticket(&cy)["confirm_by"], world.time_in("2m"));
    world.restart();
    world.pass("2m");
    assert_eq!(world.standing([&ada, &bob, &cy, &dee]), ["holding", "holding", "idle", "offered?"]);
}

#[test]
fn notice_comes_in_time_for_max_hold_and_is_taken_back_when_the_waiter_goes() {
    let mut world = lab(&["scope"], json!({"max_hold": "30m", "alive_timeout": "1d"}));
    let [ada, bob] = world.arrive(["ada", "bob"]);
    world.pass("27m");
    assert_eq!(world.standing([&ada]), ["holding"]);
    world.pass("1m");
    assert_eq!(world.signal(&ada, "confirm")["ends_at"], world.time_in("2m"));
    world.leave(&bob);
    world.pass("1h");
    assert_eq!(world.standing([&ada]), ["holding"]);
    let [cy] = world.arrive(["cy"]);
    assert_eq!(world.ticket(&ada)["ends_at"], world.time_in("2m"));
    world.pass("2m");
    assert_eq!(world.standing([&ada, &cy]), ["time_up", "holding"]);
}

#[test]
fn nobody_makes_way_for_a_waiter_who_is_absent_does_not_fit_or_has_enough() {
    let mut world = lab(&["a", "b", "c"], json!({"max_hold": "10m", "per_user": 1, "alive_timeout": "1d"}));
    let [ada, bob] = world.arrive(["ada", "bob"]);
    world.set_resource("c", json!({"enabled": false}));
    world.join_lab(json!({"user": "picky", "labels": {"name": "c"}}));
    world.arrive(["ada"]);
    world.set_lab(json!({"alive_timeout": "1m", "keep_place": "1d"}));
    let [asleep] = world.arrive(["asleep"]);
    world.pass("1h");
    assert_eq!(world.standing([&ada, &bob]), ["holding"; 2]);
    world.set_resource("a", json!({"enabled": false}));
    world.signal(&asleep, "heartbeat");
    assert_eq!(world.standing([&ada, &bob]), ["holding", "holding!"], "a disabled resource is no use to anybody");
}

#[test]
fn a_waiter_whose_resource_is_being_cleaned_displaces_no_second_holder() {
    let mut world = lab(&["a", "b"], json!({"max_hold": "10m", "alive_timeout": "1d", "cleanup": {"queue": "wipe"}}));
    let [ada, bob, cy] = world.arrive(["ada", "bob", "cy"]);
    world.pass("1h");
    assert_eq!(world.standing([&ada, &bob, &cy]), ["time_up", "holding", "waiting"]);
}

#[test]
fn a_request_for_two_displaces_two() {
    let mut world = lab(&["a", "b", "c"], json!({"max_hold": "10m", "alive_timeout": "1d"}));
    let [ada, bob, cy] = world.arrive(["ada", "bob", "cy"]);
    let pair = world.join_lab(json!({"count": 2}));
    world.pass("10m");
    assert_eq!(world.standing([&ada, &bob, &cy, &pair]), ["time_up", "time_up", "holding", "holding"]);
}

#[test]
fn always_applies_the_limits_with_nobody_waiting_and_a_new_limit_gives_notice() {
    let mut world = lab(&["a", "b"], json!({"max_hold": "1h", "evict": "always", "alive_timeout": "1d"}));
    let [ada] = world.arrive(["ada"]);
    assert_eq!(world.ticket(&ada)["ends_at"], world.time_in("1h"));
    world.pass("30m");
    world.set_lab(json!({"max_hold": null}));
    assert_eq!(world.standing([&ada]), ["holding"]);
    world.set_lab(json!({"max_hold": "10s"}));
    let [bob] = world.arrive(["bob"]);
    world.pass("119s");
    assert_eq!(world.standing([&ada, &bob]), ["holding!", "time_up"]);
    world.pass("1s");
    assert_eq!(world.standing([&ada]), ["time_up"]);
}
