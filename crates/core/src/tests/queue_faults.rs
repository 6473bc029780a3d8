//! Faults that users of other queues have met.

use super::world::*;
use crate::Limits;

#[test]
fn timers_that_fall_due_while_the_server_is_down_all_fire_and_none_early() {
    let mut world = World::new();
    let timers: Vec<_> = (1..=300).map(|second| json!({"payload": second, "delay": second})).collect();
    world.ok("POST /v1/queues/q/jobs", json!(timers));
    world.restart_after("250.5s");
    assert_eq!(world.claim_payloads("q"), json!((1..=250).collect::<Vec<_>>()));
    let claim = world.open("POST /v1/queues/q/claim?wait=1m", json!({"max": 9}));
    world.pass("499ms");
    assert!(world.is_waiting(&claim));
    world.pass("1ms");
    assert_eq!(each(&world.answer(&claim)["jobs"], "payload"), json!([251]));
}

#[test]
fn a_short_delay_put_after_a_long_one_is_on_time() {
    let mut world = World::new();
    world.put("q", json!({"payload": "long", "delay": "100s"}));
    world.put("q", json!({"payload": "short", "delay": "1s"}));
    for (payload, almost) in [("short", "999ms"), ("long", "98.999s")] {
        let claim = world.open("POST /v1/queues/q/claim?wait=2m", json!({}));
        world.pass(almost);
        assert!(world.is_waiting(&claim));
        world.pass("1ms");
        assert_eq!(world.answer(&claim)["jobs"][0]["payload"], payload);
    }
}

#[test]
fn a_worker_that_wakes_after_its_lease_is_refused_everything() {
    let mut world = World::new();
    let id = world.put("q", json!({}));
    let frozen = world.claim("q", json!({"lease": "30s"}))[0].take();
    world.pass("31s");
    let second = world.claim("q", json!({}))[0].take();
    for verb in ["complete", "fail", "heartbeat", "release"] {
        assert_eq!(world.report(&frozen, verb, json!({})), Err("lease_lost"));
    }
    assert_eq!((&world.job(&id)["state"], &second["attempt"]), (&json!("running"), &json!(2)));
    assert!(world.report(&second, "complete", json!({})).is_ok());
}

#[test]
fn a_complete_at_the_instant_of_expiry_either_wins_for_good_or_is_refused() {
    for (offset, wins) in [(-1000, true), (-1, true), (0, false), (1, false)] {
        let mut world = World::new();
        world.put("q", json!({}));
        let job = world.claim("q", json!({"lease": "30s"}))[0].take();
        world.jump(30_000_000 + offset);
        assert_eq!(world.report(&job, "complete", json!({})).is_ok(), wins);
        world.restart_after("1h");
        assert_eq!(world.claim("q", json!({})) == json!([]), wins);
    }
}

#[test]
fn a_payload_that_kills_its_workers_is_dead_after_three_losses_and_its_neighbours_finish() {
    let mut world = World::new();
    let put =
        world.ok("POST /v1/queues/q/jobs", json!([{"payload": "fine"}, {"payload": "poison"}, {"payload": "fine"}]));
    let mut deaths = 0;
    for _ in 0..10 {
        let jobs = world.claim("q", json!({"max": 9, "lease": "10s"}));
        if jobs.as_array().unwrap().iter().any(|job| job["payload"] == "poison") {
            deaths += 1;
        } else {
            world.claim("q", json!({"max": 0, "complete": each(&jobs, "lease")}));
        }
        world.restart();
        world.pass("1m");
    }
    let states: Vec<_> = (0..3).map(|place| world.job(&text(&put[place]["id"]))["state"].take()).collect();
    assert_eq!((json!(states), deaths), (json!(["done", "dead", "done"]), 3));
}

#[test]
fn the_timeout_frees_the_slot_of_a_job_that_sends_heartbeats_for_ever() {
    let mut world = World::new();
    world.ok("PUT /v1/queues/q", json!({"concurrency": 1, "timeout": "1m"}));
    world.ok("POST /v1/queues/q/jobs", json!([{"payload": "hung"}, {"payload": "next"}]));
    let hung = world.claim("q", json!({"lease": "20s"}))[0].take();
    for _ in 0..5 {
        world.pass("10s");
        world.restart();
        assert!(
            text(&world.report(&hung, "heartbeat", json!({})).unwrap()["lease_expires_at"])
                <= text(&hung["timeout_at"])
        );
    }
    let claim = world.open("POST /v1/queues/q/claim?wait=1m", json!({}));
    world.pass("10s");
    assert_eq!(world.answer(&claim)["jobs"][0]["payload"], "next");
    assert_eq!(world.report(&hung, "heartbeat", json!({})), Err("timed_out"));
}

#[test]
fn a_key_is_free_at_once_however_its_job_ends() {
    let endings: [fn(&mut World, &str); 8] = [
        |world, _| drop(world.claim("q", json!({})).get(0).map(|job| world.report(job, "complete", json!({})))),
        |world, _| drop(world.claim("q", json!({})).get(0).map(|job| world.report(job, "fail", json!({})))),
        |world, _| (world.claim("q", json!({"lease": "1s"})), world.pass("1s")).1,
        |world, _| (world.claim("q", json!({})), world.pass("15m")).1,
        |world, id| drop(world.ok(&format!("DELETE /v1/jobs/{id}"), Value::Null)),
        |world, id| drop((world.claim("q", json!({})), world.ok(&format!("DELETE /v1/jobs/{id}"), Value::Null))),
        |world, _| drop(world.ok("DELETE /v1/queues/q/jobs?state=ready", Value::Null)),
        |world, _| drop(world.ok("DELETE /v1/queues/q", Value::Null)),
    ];
    for (number, end) in endings.into_iter().enumerate() {
        let mut world = World::new();
        let job = json!({"key": "k", "order_key": "k", "max_attempts": 1});
        let id = world.put("q", job.clone());
        end(&mut world, &id);
        let next = world.put("q", job);
        assert_ne!(next, id, "ending {number}");
        assert_eq!(world.claim("q", json!({}))[0]["id"], next, "ending {number}");
    }
}

#[test]
fn year_long_timers_amid_churn_keep_the_log_a_small_multiple_of_the_live_data() {
    const SLACK: u64 = 64 << 10;
    let mut world = World::with(Limits { keep_jobs: 0, log_slack: SLACK, ..Limits::default() });
    let payload = "x".repeat(500);
    for round in 0..400 {
        world.put("timers", json!({"payload": [round, payload], "delay": "365d"}));
        world.ok("POST /v1/queues/churn/jobs", json!(vec![json!({"payload": payload}); 50]));
        let jobs = world.claim("churn", json!({"max": 50}));
        world.claim("churn", json!({"max": 0, "complete": each(&jobs, "lease")}));
        let (records, payloads) = world.disk.bytes();
        assert!(records + payloads < 3 * 600 * round + 8 * SLACK, "round {round}: {records} and {payloads} bytes");
    }
    world.restart_after("365d");
    assert_eq!(
        world.claim_payloads("timers"),
        json!((0..400).map(|round| json!([round, payload])).collect::<Vec<_>>())
    );
}

#[test]
fn a_cancel_at_the_due_instant_says_who_won_and_deliveries_agree() {
    for offset in [-1, 0, 1] {
        let mut world = World::new();
        let id = world.put("q", json!({"delay": "10s"}));
        let claim = world.open("POST /v1/queues/q/claim?wait=1m", json!({}));
        world.jump(10_000_000 + offset);
        let cancelled = world.ok(&format!("DELETE /v1/jobs/{id}"), Value::Null);
        world.pass("1m");
        let delivered = world.answer(&claim)["jobs"].take();
        assert_eq!(cancelled["state"], "cancelled");
        assert_eq!(cancelled["handed_out"], delivered != json!([]));
        assert_eq!(delivered == json!([]), offset < 0);
        if let Some(job) = delivered.get(0) {
            assert_eq!(world.report(job, "complete", json!({})), Err("cancelled"));
        }
    }
    let mut world = World::new();
    let id = world.put("q", json!({}));
    let job = world.claim("q", json!({}))[0].take();
    world.report(&job, "complete", json!({})).unwrap();
    assert_eq!(world.ok(&format!("DELETE /v1/jobs/{id}"), Value::Null)["state"], "done");
}

#[test]
fn three_restarts_in_a_row_change_no_order_counter_or_due_time() {
    let mut world = World::new();
    let jobs: Vec<_> = (0..40).map(|n| json!({"payload": n, "priority": n % 3, "delay": (n % 4) * 100})).collect();
    world.ok("POST /v1/queues/q/jobs", json!(jobs));
    let running = world.claim("q", json!({"max": 4}));
    world.report(&running[0], "complete", json!({})).unwrap();
    world.report(&running[1], "fail", json!({"retry_in": "150s"})).unwrap();
    world.report(&running[2], "fail", json!({"retry": false})).unwrap();
    let view = |world: &mut World| {
        let jobs = world.get("/v1/queues/q/jobs")["items"].take();
        let ahead: Vec<_> =
            jobs.as_array().unwrap().iter().map(|job| world.job(&text(&job["id"]))["ahead"].take()).collect();
        (jobs, ahead, world.get("/v1/queues/q"))
    };
    let before = view(&mut world);
    for _ in 0..3 {
        world.restart_after("1s");
        assert_eq!(view(&mut world), before);
    }
    assert!(world.report(&running[3], "complete", json!({})).is_ok());
}

#[test]
fn a_restart_gives_a_silent_worker_one_fresh_lease_period() {
    let mut world = World::new();
    let id = world.put("q", json!({}));
    world.claim("q", json!({"lease": "30s"}));
    world.pass("29s");
    world.restart_after("5m");
    world.pass("29s");
    assert_eq!(world.job(&id)["state"], "running");
    world.pass("1s");
    assert!(text(&world.job(&id)["errors"][0]["error"]).starts_with("lease_lost"));
}

#[test]
fn a_step_of_the_wall_clock_moves_due_times_and_nothing_else() {
    let mut world = World::new();
    let (done, running) = (world.put("q", json!({})), world.put("q", json!({})));
    let jobs = world.claim("q", json!({"max": 2, "lease": "30s"}));
    let ended_at = world.report(&jobs[0], "complete", json!({})).unwrap()["ended_at"].take();
    let timer = world.put("q", json!({"delay": "2d"}));
    world.ok("POST /v1/mailboxes/m/messages", json!({}));
    world.step_wall_clock(3 * 86_400);
    for _ in 0..2 {
        assert_eq!(world.job(&timer)["state"], "ready");
        assert_eq!(world.job(&running)["state"], "running");
        assert_eq!(world.job(&done)["ended_at"], ended_at);
        assert_eq!(world.get("/v1/mailboxes/m")["depth"], 1);
        world.restart();
    }
    let before = world.put("q", json!({}));
    world.step_wall_clock(-30 * 86_400);
    world.restart();
    assert!(world.put("q", json!({})) > before, "ids keep rising");
    assert_eq!(world.job(&before)["state"], "ready");
}

#[test]
fn a_step_of_the_wall_clock_during_a_reload_neither_shortens_nor_lengthens_a_period() {
    for seconds in [86_400, -86_400] {
        let mut world = World::new();
        let job = world.put("q", json!({"timeout": "1m", "max_attempts": 1}));
        world.claim("q", json!({}));
        world.ok("POST /v1/mailboxes/m/messages", json!({"ttl": "1m"}));
        world.pass("10s");
        world.reload_across_step(seconds);
        world.restart();
        world.pass("49s");
        assert_eq!(world.job(&job)["state"], "running");
        assert_eq!(world.get("/v1/mailboxes/m")["depth"], 1);
        world.pass("2s");
        assert_eq!(world.job(&job)["state"], "dead");
        assert_eq!(world.get("/v1/mailboxes/m")["depth"], 0);
    }
}

#[test]
fn a_worker_that_runs_many_jobs_at_once_loses_only_the_one_that_kills_it() {
    for has_order_keys in [false, true] {
        let mut world = World::new();
        let job = |payload: &str| json!({"payload": payload, "order_key": has_order_keys.then_some(payload)});
        world.ok("POST /v1/queues/q/jobs", json!(["a", "poison", "b", "c"].map(job)));
        for _ in 0..10 {
            let claim = || Some(world.claim("q", json!({"lease": "10s"}))[0].clone()).filter(|job| !job.is_null());
            let held: Value = std::iter::from_fn(claim).collect();
            if !each(&held, "payload").as_array().unwrap().contains(&json!("poison")) {
                world.claim("q", json!({"max": 0, "complete": each(&held, "lease")}));
            }
            world.pass("1m");
        }
        assert_eq!(each(&world.get("/v1/queues/q/jobs")["items"], "state"), json!(["done", "dead", "done", "done"]));
    }
}

#[test]
fn receivers_that_hang_always_leave_room_for_another_queue() {
    let mut world = World::new();
    let mut free = 40;
    for (queue, expected) in [("a", 20), ("b", 10), ("c", 5)] {
        world.ok(
            &format!("PUT /v1/queues/{queue}"),
            json!({"webhook": {"url": "https://a.example"}, "concurrency": 999}),
        );
        world.ok(&format!("POST /v1/queues/{queue}/jobs"), json!(vec![json!({}); 50]));
        loop {
            let take = crate::TakeDeliveries { after: None, free, wait: duration("1s") };
            let open = world.submit(take, None, |all| json!(all.len()));
            world.pass("1s");
            match world.answer(&open).as_u64().unwrap() {
                0 => break,
                taken => free -= taken as usize,
            }
        }
        assert_eq!(world.get(&format!("/v1/queues/{queue}"))["counts"]["running"], expected);
    }
}

#[test]
fn one_commit_starts_many_webhooks_of_one_queue_or_of_many() {
    for (queues, jobs) in [(1, 200), (200, 1)] {
        let mut world = World::new();
        for queue in 0..queues {
            let settings = json!({"webhook": {"url": "https://a.example"}, "concurrency": 999});
            world.ok(&format!("PUT /v1/queues/q{queue}"), settings);
            world.ok(&format!("POST /v1/queues/q{queue}/jobs"), json!(vec![json!({}); jobs]));
        }
        let take = crate::TakeDeliveries { after: None, free: 2048, wait: duration("1s") };
        let open = world.submit(take, None, |all| json!(all.len()));
        assert_eq!(world.answer(&open), 200);
    }
}
