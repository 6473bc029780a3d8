//! A server that is frozen, or whose disk hangs.

use super::world::*;

impl World {
    fn stall(&mut self, length: &str) {
        self.jump(1000 * duration(length).millis() as i64);
        let now = self.now();
        self.core.note_stall(now, duration(length).into());
        self.pass("0s");
    }
}

/// A worker, a holder and a reader, each of whom may be silent for 30 s. Returns what shows how they stand.
fn three_clients(world: &mut World) -> impl Fn(&mut World) -> Value + use<> {
    let job = world.put("q", json!({"timeout": "10m"}));
    world.claim("q", json!({"lease": "30s"}));
    world.ok("PUT /v1/pools/p", json!({"resources": [{"name": "r"}], "alive_timeout": "30s"}));
    let ticket = format!("/v1/tickets/{}", text(&world.ok("POST /v1/pools/p/tickets", json!({}))["id"]));
    world.ok("PUT /v1/mailboxes/m", json!({"offline_after": "30s"}));
    world.get("/v1/mailboxes/m/messages?ack=");
    move |world| {
        let (job, ticket) = (world.job(&job), world.get(&ticket));
        json!([job["state"] == "running", ticket["state"] == "holding", world.get("/v1/mailboxes/m")["online"]])
    }
}

#[test]
fn a_stall_gives_each_worker_holder_and_reader_one_fresh_period_which_a_later_hiccup_does_not_change() {
    for stall in ["10s", "5m"] {
        let mut world = World::new();
        let alive = three_clients(&mut world);
        world.pass("15s");
        world.stall(stall);
        world.stall("1s");
        world.pass("28s");
        assert_eq!(alive(&mut world), json!([true, true, true]));
        world.pass("1s");
        assert_eq!(alive(&mut world), json!([false, false, false]));
    }
}

#[test]
fn a_disk_that_is_merely_slow_keeps_nobody_alive() {
    let mut world = World::new();
    let alive = three_clients(&mut world);
    (0..6).for_each(|_| world.stall("5s"));
    assert_eq!(alive(&mut world), json!([false, false, false]));
}

#[test]
fn a_stall_moves_no_timeout() {
    let mut world = World::new();
    let alive = three_clients(&mut world);
    world.stall("10m");
    assert_eq!(alive(&mut world), json!([false, true, true]));
}
