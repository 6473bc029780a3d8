//! Many PUTs as one.

use super::world::*;

fn setup() -> Value {
    json!({
        "pools": {"lab": {"attended": true, "resources": [{"name": "scope", "labels": {"kind": "rf"}}]}},
        "queues": {"mail": {"max_attempts": 3}, "hook": {"webhook": {"url": "https://example.com/"}}},
        "mailboxes": {"home-*": {"max_depth": 5}},
        "schedules": {"launch": {"delay": "1h", "target": {"queue": "mail"}, "payload": 1}},
    })
}

#[test]
fn a_dry_run_answers_what_the_real_one_does_and_stores_nothing() {
    let mut world = World::new();
    let foreseen = world.ok("PUT /v1/setup?dry_run=true", setup());
    assert_eq!((world.core.size().0, world.disk.seq), (0, 0));
    let mut done = world.ok("PUT /v1/setup", setup());
    assert!(text(&done["changes"][1].as_object_mut().unwrap().shift_remove("secret").unwrap()).starts_with("whsec_"));
    assert_eq!(foreseen, done);
    assert_eq!(each(&done["changes"], "name"), json!(["lab", "hook", "mail", "home-*", "launch"]));
    assert!(!done.to_string().contains("whsec_"));
}

#[test]
fn the_same_setup_changes_nothing_and_fires_nothing_even_a_year_later() {
    let mut world = World::new();
    world.ok("PUT /v1/setup", setup());
    world.pass("1h");
    let job = world.claim("mail", json!({}));
    world.report(&job[0], "complete", json!({})).unwrap();
    world.restart_after("365d");
    world.pass("1s");
    let commits = world.disk.seq;
    assert_eq!(world.ok("PUT /v1/setup", setup()), json!({"changes": [], "unchanged": 5}));
    world.pass("2h");
    assert_eq!((world.disk.seq, world.claim_payloads("mail")), (commits, json!([])));

    world.ok("DELETE /v1/schedules/launch", Value::Null);
    world.pass("31d");
    assert_eq!(world.refusal("GET /v1/schedules/launch", Value::Null), "not_found");
}

#[test]
fn a_refusal_that_depends_on_the_state_leaves_everything_as_it_was() {
    let mut world = World::new();
    world.ok("PUT /v1/setup", setup());
    world.pass("1h");
    let job = world.claim("mail", json!({}));
    world.report(&job[0], "complete", json!({})).unwrap();

    let mut changed = setup();
    changed["queues"]["mail"]["max_attempts"] = json!(9);
    changed["schedules"]["launch"]["delay"] = json!("2h");
    let problem = world.request("PUT /v1/setup", changed).unwrap_err();
    assert_eq!((problem.code.as_str(), problem.field.as_deref()), ("step_done", Some("schedules.launch.delay")));
    assert_eq!(world.get("/v1/queues/mail")["max_attempts"], 3);
}

#[test]
fn a_setup_serves_those_who_wait() {
    let mut world = World::new();
    world.ok("PUT /v1/queues/mail", json!({"paused": true}));
    world.put("mail", json!({"payload": 1}));
    let claim = world.open("POST /v1/queues/mail/claim?wait=10s", json!({}));
    let done = world.ok("PUT /v1/setup", json!({"queues": {"mail": {"paused": false}}}));
    assert_eq!(done["changes"][0]["settings"], json!([{"field": "paused", "from": "true", "to": "false"}]));
    assert_eq!(each(&world.answer(&claim)["jobs"], "payload"), json!([1]));
}
