//! Attended pools: offers, rejoining, and what each person may see.

use super::*;

fn attended(resources: &[&str]) -> World {
    lab(resources, json!({"attended": true, "alive_timeout": "1d"}))
}

#[test]
fn who_has_waited_gets_an_offer_and_the_pass_only_on_taking_it() {
    let mut world = attended(&["scope"]);
    let [ada, bob] = world.arrive(["ada", "bob"]);
    assert_eq!(world.standing([&ada, &bob]), ["holding", "waiting"]);
    let open = world.open(&format!("GET /v1/tickets/{bob}?wait=1m"), Value::Null);
    world.leave(&ada);
    let offer = world.answer(&open);
    assert_eq!((&offer["state"], &offer["confirm_by"]), (&json!("offered"), &world.time_in("2m")));
    assert_eq!((&offer["pass"], &offer["resources"]), (&Value::Null, &json!([{"name": "scope"}])));
    world.pass("1m");
    let hold = world.signal(&bob, "confirm");
    assert_eq!((&hold["started_at"], &hold["confirm_by"]), (&world.time_in("0s"), &Value::Null));
    assert!(world.opens(&hold["pass"], "scope", false));
    assert_eq!(world.signal(&bob, "confirm"), hold, "a second confirm changes nothing");
}

#[test]
fn a_missed_offer_goes_to_the_next_but_keeps_the_place_and_a_second_ends_the_ticket() {
    let mut world = attended(&["scope"]);
    let [ada, bob, cy, dee] = world.arrive(["ada", "bob", "cy", "dee"]);
    world.leave(&ada);
    world.pass("2m");
    assert_eq!(world.standing([&bob, &cy, &dee]), ["waiting", "offered?", "waiting"]);
    assert_eq!(world.signal(&bob, "confirm")["ahead"], 0, "a late confirm takes nothing");
    world.restart();
    assert_eq!(world.leave(&cy)["reason"], "cancelled");
    assert_eq!(world.standing([&bob, &dee]), ["offered?", "waiting"]);
    world.pass("2m");
    assert_eq!(world.standing([&bob, &dee]), ["missed", "offered?"]);
    assert_eq!(world.ticket(&bob)["resources"], json!([]), "an offer is no visit");
}

#[test]
fn an_offer_to_a_client_that_falls_silent_is_passed_on_without_counting_as_missed() {
    let mut world = lab(&["scope"], json!({"attended": true, "alive_timeout": "30s"}));
    let [ada, bob] = world.arrive(["ada", "bob"]);
    world.leave(&ada);
    for _ in 0..3 {
        world.pass("30s");
        assert_eq!((world.standing([&bob]), world.resource_states()), (["waiting".into()], json!(["free"])));
        assert_eq!(world.signal(&bob, "heartbeat")["state"], "offered");
    }
}

#[test]
fn a_restart_renews_the_time_to_answer_and_says_so() {
    let mut world = attended(&["scope"]);
    let [ada, bob] = world.arrive(["ada", "bob"]);
    world.leave(&ada);
    let version = text(&world.ticket(&bob)["version"]);
    world.restart_after("1h");
    let offer = world.ok(&format!("POST /v1/tickets/{bob}/heartbeat?wait=1m&after={version}"), Value::Null);
    assert_eq!((&offer["state"], &offer["confirm_by"]), (&json!("offered"), &world.time_in("2m")));
}

#[test]
fn who_comes_back_resumes_or_where_the_lab_prefers_goes_to_the_back() {
    let mut world = attended(&["scope"]);
    let [ada, bob] = world.arrive(["ada", "bob"]);
    assert_eq!(world.arrive(["ada", "bob"]), [ada.clone(), bob.clone()]);
    world.set_lab(json!({"on_conflict": "replace"}));
    let [again] = world.arrive(["ada"]);
    assert_eq!(world.standing([&ada, &bob, &again]), ["replaced", "offered?", "waiting"]);
}

#[test]
fn machines_have_separate_tickets_unless_they_give_a_key() {
    let mut world = lab(&["a", "b"], json!({}));
    let [first, second] = world.arrive(["ci", "ci"]);
    assert_eq!(world.standing([&first, &second]), ["holding", "holding"]);
    let keyed = ["ci", "ci", "other"].map(|user| json!({"user": user, "key": "k"}));
    let ids = each(&world.ok("POST /v1/pools/lab/tickets", json!(keyed)), "id");
    assert!(ids[0] == ids[1] && ids[0] != ids[2]);
}

#[test]
fn a_pass_goes_to_its_holder_alone_and_opens_one_resource() {
    let mut world = attended(&["a", "b"]);
    world.set_resource("a", json!({"link": "https://lab/a?pass={pass}"}));
    let (_, ada) = world.issue(json!({"user": "ada", "grants": ["pools/lab:join"]}));
    let hold = world.acting_as(ada, |world| world.ok("POST /v1/pools/lab/tickets", json!({})));
    let (id, pass) = (text(&hold["id"]), text(&hold["pass"]));
    assert_eq!(hold["resources"][0]["link"], format!("https://lab/a?pass={pass}"));
    let (listed, pool) = world.acting_as(ada, |world| (world.get("/v1/pools/lab/tickets"), world.get("/v1/pools/lab")));
    assert!([world.ticket(&id), listed].iter().all(|answer| !answer.to_string().contains(&pass)));
    assert!(!["port", "https", &id].iter().any(|private| pool.to_string().contains(private)), "{pool}");

    assert_eq!(["a", "b", "c"].map(|name| world.opens(&hold["pass"], name, false)), [true, false, false]);
    let guess = format!("{}{:032x}", &pass[..pass.len() - 32], 0);
    assert!(!world.opens(&json!(guess), "a", false));
    let revoking = format!("DELETE /v1/tickets/{id}?revoke=true");
    assert_eq!(world.acting_as(ada, |world| world.refusal(&revoking, Value::Null)), "forbidden");
    let for_ada = world.ok("POST /v1/pools/lab/tickets", json!({"user": "ada"}));
    assert_eq!((&for_ada["id"], &for_ada["pass"]), (&hold["id"], &Value::Null), "she joined by herself");
    assert!(!for_ada.to_string().contains(&pass));
    assert_eq!(world.leave(&id)["reason"], "revoked");
}

#[test]
fn a_backend_takes_over_a_ticket_that_another_joined_for_the_user() {
    let mut world = attended(&["scope"]);
    let [ada] = world.arrive(["ada"]);
    let pass = text(&world.ticket(&ada)["pass"]);
    world.credential = world.issue(json!({"user": "portal", "grants": ["pools/lab:manage"]})).1;
    assert_eq!(world.ok("POST /v1/pools/lab/tickets", json!({"user": "ada"}))["pass"], pass);
    assert_eq!(world.leave(&ada)["reason"], "released");
}

#[test]
fn who_may_only_join_gets_no_more_tickets_than_per_user_and_cannot_override_replace() {
    let (mut world, join) = (attended(&["scope"]), "POST /v1/pools/lab/tickets");
    let (_, ada) = world.issue(json!({"user": "ada", "grants": ["pools/lab:join"]}));
    let first = world.acting_as(ada, |world| {
        assert_eq!(world.refusal(join, json!([{"key": "1"}, {"key": "2"}])), "too_many_tickets");
        let first = world.join_lab(json!({}));
        world.restart();
        assert_eq!(world.refusal(join, json!({"key": "2"})), "too_many_tickets");
        assert_eq!(world.join_lab(json!({"on_conflict": "keep"})), first);
        first
    });
    world.set_lab(json!({"on_conflict": "replace"}));
    assert_eq!(world.join_lab(json!({"user": "ada", "on_conflict": "keep"})), first);
    world.acting_as(ada, |world| {
        assert_eq!(world.refusal(join, json!({"on_conflict": "keep"})), "forbidden");
        let second = world.join_lab(json!({}));
        assert_eq!(world.standing([&first, &second]), ["replaced", "holding"]);
        world.leave(&second);
        world.join_lab(json!({"key": "2"}));
    });
    world.join_lab(json!({"user": "ada", "key": "from a manager"}));
}

#[test]
fn an_offer_is_withdrawn_when_its_resource_no_longer_serves_without_counting_as_missed() {
    let mut world = attended(&["scope"]);
    let fitting = json!({"labels": {"kind": "scope"}, "enabled": true});
    world.set_resource("scope", fitting.clone());
    let [ada] = world.arrive(["ada"]);
    let bob = world.join_lab(json!({"user": "bob", "labels": {"kind": "scope"}}));
    world.leave(&ada);
    for (line, body) in [
        ("PUT /v1/pools/lab/resources/scope", json!({"enabled": false})),
        ("PUT /v1/pools/lab/resources/scope", json!({"labels": {"kind": "laser"}})),
        ("DELETE /v1/pools/lab/resources/scope", Value::Null),
        ("PUT /v1/pools/lab", json!({"resources": []})),
    ] {
        world.ok(line, body);
        assert_eq!(world.signal(&bob, "confirm")["state"], "waiting", "{line}");
        world.set_resource("scope", fitting.clone());
        assert_eq!(world.standing([&bob]), ["offered?"]);
    }
    let offer = world.ticket(&bob);
    world.set_resource("scope", json!({"labels": {"kind": "scope", "room": "2"}}));
    assert_eq!(world.ticket(&bob), offer, "it still fits");
    world.pass("2m");
    assert_eq!(world.standing([&bob]), ["offered?"], "that was the first miss");
}

#[test]
fn a_check_is_a_heartbeat_and_an_active_one_a_confirm() {
    let settings = json!({"attended": true, "idle_after": "5m", "evict": "always"});
    let mut world = lab(&["scope"], settings);
    let [ada] = world.arrive(["ada"]);
    let pass = world.ticket(&ada)["pass"].take();
    for _ in 0..3 {
        world.pass("2m");
        assert!(world.opens(&pass, "scope", false));
    }
    assert_eq!(world.standing([&ada]), ["holding?"]);
    assert!(world.opens(&pass, "scope", true));
    assert_eq!(world.standing([&ada]), ["holding"]);
}

#[test]
fn naming_a_target_needs_the_right_to_write_to_it() {
    let mut world = attended(&["scope"]);
    world.credential = world.issue(json!({"grants": ["pools/lab:manage"]})).1;
    for settings in [json!({"cleanup": {"queue": "q"}}), json!({"notify": {"mailbox": "m"}})] {
        assert_eq!(world.refusal("PUT /v1/pools/lab", settings), "forbidden");
    }
}
