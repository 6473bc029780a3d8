//! The line, holds, and silence.

use super::world::*;

fn lab(resources: &[&str]) -> World {
    let mut world = World::new();
    let resources: Vec<_> = resources.iter().map(|name| json!({"name": name, "data": {"port": 1}})).collect();
    world.ok("PUT /v1/pools/lab", json!({"resources": resources}));
    world
}

fn join(world: &mut World) -> String {
    text(&world.ok("POST /v1/pools/lab/tickets", json!({}))["id"])
}

fn ticket(world: &mut World, id: &str) -> Value {
    world.get(&format!("/v1/tickets/{id}"))
}

fn heartbeat(world: &mut World, id: &str) -> Value {
    world.ok(&format!("POST /v1/tickets/{id}/heartbeat"), Value::Null)
}

#[test]
fn the_line_moves_by_priority_then_age_and_fences_rise() {
    let mut world = lab(&["scope"]);
    let [holder, first, second] = [(); 3].map(|()| join(&mut world));
    let urgent = text(&world.ok("POST /v1/pools/lab/tickets", json!({"priority": 1}))["id"]);
    world.restart();
    assert_eq!([&urgent, &first, &second].map(|id| ticket(&mut world, id)["ahead"].take()), [0, 1, 2]);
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
    assert_eq!(world.get("/v1/pools/lab")["counts"], json!({"free": 0, "taken": 1, "waiting": 2}));
}

#[test]
fn a_silent_holder_is_lost_and_a_silent_waiter_is_passed_over_but_keeps_its_place() {
    let mut world = lab(&["scope"]);
    let [holder, asleep, awake] = [(); 3].map(|()| join(&mut world));
    world.pass("149s");
    assert_eq!(heartbeat(&mut world, &awake)["state"], "waiting");
    world.pass("1s");
    assert_eq!(ticket(&mut world, &holder)["reason"], "lost");
    assert_eq!(ticket(&mut world, &awake)["state"], "holding");
    assert_eq!(ticket(&mut world, &asleep)["ahead"], 0);
    world.pass("10m");
    assert_eq!(heartbeat(&mut world, &asleep)["state"], "ended");
}

#[test]
fn an_open_heartbeat_keeps_a_holder_alive_and_a_restart_gives_one_fresh_period() {
    let mut world = lab(&["scope"]);
    world.ok("PUT /v1/pools/lab", json!({"alive_timeout": "10s"}));
    let holder = join(&mut world);
    let open = world.open(&format!("POST /v1/tickets/{holder}/heartbeat?wait=2m"), Value::Null);
    world.pass("100s");
    world.disconnect(open);
    world.pass("9s");
    world.restart_after("1h");
    world.pass("9s");
    assert_eq!(ticket(&mut world, &holder)["state"], "holding");
    world.pass("1s");
    assert_eq!(ticket(&mut world, &holder)["reason"], "lost");
}

#[test]
fn a_waiter_hears_of_its_new_place_at_most_once_a_second() {
    let mut world = lab(&[]);
    let [first, second, last] = [(); 3].map(|()| join(&mut world));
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
    let mut world = lab(&["a", "b"]);
    let first = join(&mut world);
    world.ok(&format!("DELETE /v1/tickets/{first}"), Value::Null);
    let second = join(&mut world);
    assert_eq!(ticket(&mut world, &second)["resources"][0]["name"], "b");
    let pool = world.ok("PUT /v1/pools/lab", json!({"resources": [{"name": "a"}]}));
    assert_eq!(each(&pool["resources"], "state"), json!(["free", "taken"]));
    world.ok(&format!("DELETE /v1/tickets/{second}"), Value::Null);
    assert_eq!(each(&world.get("/v1/pools/lab")["resources"], "name"), json!(["a"]));
    world.pass("365d");
    assert_eq!(world.get("/v1/pools/lab/tickets")["items"], json!([]));
}
