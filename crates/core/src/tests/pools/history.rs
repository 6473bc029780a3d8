//! What a pool remembers, and what it tells others.

use super::*;

#[test]
fn the_history_is_found_by_user_resource_state_and_time() {
    let mut world = lab(&["a", "b"], json!({"alive_timeout": "1d"}));
    for user in ["ada", "bob", "ada", "cy"] {
        let [id] = world.arrive([user]);
        world.pass("1h");
        world.leave(&id);
    }
    world.arrive(["dee"]);
    world.set_lab(json!({"resources": [{"name": "a"}]}));
    world.restart();
    for (query, users) in [
        ("user=ada", json!(["ada", "ada"])),
        ("resource=b", json!(["bob", "cy"])),
        ("resource=a&state=ended", json!(["ada", "ada"])),
        ("resource=a&user=bob", json!([])),
        ("since=2027-01-01T01:00Z&until=2027-01-01T03:00Z", json!(["bob", "ada"])),
        ("since=2027-01-01T11:00&time_zone=Asia/Shanghai", json!(["cy", "dee"])),
    ] {
        assert_eq!(each(&world.get(&format!("/v1/pools/lab/tickets?{query}"))["items"], "user"), users, "{query}");
    }
    assert_eq!(world.refusal("GET /v1/pools/lab/tickets?since=2027-01-01T11:00", Value::Null), "invalid");
}

#[test]
fn each_change_of_state_is_an_event_without_the_pass() {
    let mut world = lab(&["scope"], json!({"attended": true, "notify": {"queue": "events"}}));
    let [ada, bob] = world.arrive(["ada", "bob"]);
    world.leave(&ada);
    world.signal(&bob, "confirm");
    let events = world.claim_payloads("events");
    let types = ["holding", "waiting", "ended", "offered", "holding"].map(|state| format!("ticket.{state}"));
    assert_eq!(each(&events, "type"), json!(types));
    let ended = json!({
        "id": ada, "pool": "lab", "state": "ended", "user": "ada", "key": "ada", "resources": ["scope"],
        "reason": "released",
    });
    assert_eq!(events[2]["data"], ended);
    assert!(!events.to_string().contains("pass"));
}

#[test]
fn the_history_as_csv_follows_the_clocks_of_the_zone_that_is_asked_for() {
    let mut world = lab(&["scope"], json!({}));
    let [ada] = world.arrive(["ada"]);
    let ticket = serde_json::from_str(&world.ticket(&ada).to_string()).unwrap();
    let row = anteroom_api::pools::history_csv(&[ticket], false, "Asia/Shanghai".parse().ok().as_ref());
    assert!(row.ends_with(b",2027-01-01 08:00:00,2027-01-01 08:00:00,,\r\n"));
}
