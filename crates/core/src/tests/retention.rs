//! What is kept for how long, idempotency keys, and a full server.

use super::world::*;
use crate::{Limits, Room};

fn finish_all(world: &mut World, queue: &str) {
    let jobs = world.claim(queue, json!({"max": 1000}));
    world.claim(queue, json!({"max": 0, "complete": each(&jobs, "lease")}));
}

fn exists(world: &mut World, id: &str) -> bool {
    world.request(&format!("GET /v1/jobs/{id}"), Value::Null).is_ok()
}

#[test]
fn finished_jobs_are_kept_for_keep_done_as_it_is_now() {
    let mut world = World::new();
    let id = world.put("q", json!({}));
    finish_all(&mut world, "q");
    world.restart_after("23h");
    assert!(exists(&mut world, &id));
    world.ok("PUT /v1/queues/q", json!({"keep_done": "48h"}));
    world.pass("24h 59m");
    assert!(exists(&mut world, &id));
    world.pass("1m");
    assert!(!exists(&mut world, &id));
}

#[test]
fn a_waiting_put_sees_all_its_jobs_end_though_none_is_kept() {
    let mut world = World::with(Limits { keep_jobs: 0, ..Limits::default() });
    let put = world.open("POST /v1/queues/q/jobs?wait=1m", json!([{}, {"delay": "10s"}]));
    finish_all(&mut world, "q");
    world.pass("10s");
    finish_all(&mut world, "q");
    assert_eq!(each(&world.answer(&put), "state"), json!(["done", "done"]));
    assert_eq!(world.get("/v1/queues/q")["counts"]["done"], 0);
}

#[test]
fn a_namespace_keeps_its_newest_finished_jobs_over_all_queues() {
    let mut world = World::with(Limits { keep_jobs: 2, ..Limits::default() });
    let ids = ["a", "b", "a"].map(|queue| {
        let id = world.put(queue, json!({}));
        finish_all(&mut world, queue);
        world.pass("1s");
        id
    });
    assert_eq!(ids.map(|id| exists(&mut world, &id)), [false, true, true]);
}

#[test]
fn a_key_repeats_its_request_for_ten_minutes_across_restarts_and_keeps_its_jobs() {
    let mut world = World::with(Limits { keep_jobs: 0, ..Limits::default() });
    let put = |world: &mut World, line: &str, body: Value| {
        world.key = Some("k");
        world.request(line, body).map_err(|problem| problem.code.as_str())
    };
    assert_eq!(put(&mut world, "POST /v1/queues/q/jobs", json!({"timeout": 0})), Err("invalid"));
    let id = put(&mut world, "POST /v1/queues/q/jobs", json!({})).unwrap()["id"].take();
    finish_all(&mut world, "q");
    world.restart_after("9m");
    let repeat = put(&mut world, "POST /v1/queues/q/jobs?wait=5s", json!({})).unwrap();
    assert_eq!((&repeat["id"], &repeat["state"]), (&id, &json!("done")));
    assert_eq!(put(&mut world, "POST /v1/queues/other/jobs", json!({})), Err("idempotency_mismatch"));
    assert_eq!(put(&mut world, "POST /v1/queues/q/jobs", json!({"payload": 1})), Err("idempotency_mismatch"));
    world.pass("1m");
    assert!(!exists(&mut world, &text(&id)));
    assert_ne!(put(&mut world, "POST /v1/queues/q/jobs", json!({})).unwrap()["id"], id);
}

#[test]
fn a_full_server_trims_history_refuses_new_work_and_lets_accepted_work_finish() {
    let mut world = World::new();
    let done = world.put("q", json!({}));
    finish_all(&mut world, "q");
    world.ok("POST /v1/queues/q/jobs", json!(vec![json!({}); crate::base::STEP_RECORDS]));
    finish_all(&mut world, "q");
    let dead = world.put("q", json!({}));
    world.put("q", json!({}));
    let jobs = world.claim("q", json!({"max": 2}));
    world.report(&jobs[0], "fail", json!({"retry": false})).unwrap();

    world.core.set_room(Room { memory_tight: true, memory_full: true, disk_full: false });
    assert_eq!(world.refusal("POST /v1/queues/q/jobs", json!({})), "memory_full");
    assert_eq!((exists(&mut world, &done), exists(&mut world, &dead)), (false, true));
    world.core.set_room(Room { disk_full: true, ..Room::default() });
    assert_eq!(world.refusal("POST /v1/mailboxes/m/messages", json!({})), "disk_full");
    assert_eq!(world.report(&jobs[1], "complete", json!({"then": [{"queue": "a"}, {"queue": "b"}]})), Err("disk_full"));
    world.report(&jobs[1], "complete", json!({"result": 1, "then": [{"queue": "next", "payload": 2}]})).unwrap();
    assert_eq!(world.claim_payloads("next"), json!([2]));
}

#[test]
fn what_has_been_deleted_leaves_nothing_in_memory() {
    let mut world = World::new();
    world.ok("PUT /v1/queues/q", json!({"rate": {"max": 9, "per": "1h"}}));
    world.ok("POST /v1/queues/q/jobs", json!([{"key": "k", "group": "g", "order_key": "o"}, {"delay": "1h"}]));
    world.claim("q", json!({}));
    world.ok("POST /v1/mailboxes/m/messages", json!({}));
    world.ok("PUT /v1/pools/p", json!({"resources": [{"name": "r"}]}));
    world.ok("POST /v1/pools/p/tickets", json!([{"user": "a"}, {"max_wait": "1ms"}]));
    for path in ["queues/q", "mailboxes/m", "pools/p"] {
        world.ok(&format!("DELETE /v1/{path}"), Value::Null);
    }
    world.pass("1s");
    assert_eq!(world.core.size().0, 1, "the namespace's one note of the messages that it deleted lately");
    world.pass("25h");
    assert_eq!((world.core.size(), world.core.next_due()), ((0, 0), None));
    assert_eq!(world.get("/v1/mailboxes")["items"], json!([]));
}

#[test]
fn a_namespace_remembers_its_newest_ended_schedules_and_a_waiting_put_sees_its_own_end() {
    for (keep_schedules, remembered) in [(0, json!(["live"])), (2, json!(["b", "c", "live"]))] {
        let mut world = World::with(Limits { keep_schedules, ..Limits::default() });
        world.ok("PUT /v1/schedules/live", json!({"target": {"queue": "q"}, "delay": "1h"}));
        for name in ["a", "b", "c"] {
            let put =
                world.open(&format!("PUT /v1/schedules/{name}?wait=1m"), json!({"target": {"queue": "q"}, "delay": 0}));
            finish_all(&mut world, "q");
            assert_eq!(world.answer(&put)["state"], "ended");
        }
        assert_eq!(each(&world.get("/v1/schedules")["items"], "name"), remembered);
    }
}

#[test]
fn ended_schedules_give_way_before_memory_is_full() {
    let (mut world, kept) = (World::new(), 10 * crate::base::STEP_RECORDS);
    (0..kept + 5).for_each(|number| drop(world.ok(&format!("DELETE /v1/schedules/s{number}?revision=1"), Value::Null)));
    world.core.set_room(Room { memory_tight: true, ..Room::default() });
    assert_eq!(world.refusal("GET /v1/schedules/s4", Value::Null), "not_found");
    assert_eq!(world.core.size().0, kept);
}
