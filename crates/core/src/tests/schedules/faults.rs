//! Faults that users of other schedulers have met.

use anteroom_api::Timestamp;
use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::*;
use crate::Limits;

#[test]
fn schedules_that_fall_due_while_the_server_is_down_all_fire_and_none_early() {
    let mut world = World::new();
    for second in 1..=300 {
        world.ok(&format!("PUT /v1/schedules/s{second}"), to_q(json!({"delay": second})));
    }
    world.restart_after("250s");
    assert_eq!(work(&mut world, "schedule"), (1..=250).map(|second| format!("s{second}")).collect::<Value>());
}

#[test]
fn a_short_delay_put_after_a_long_one_is_on_time() {
    let mut world = World::new();
    world.ok("PUT /v1/schedules/long", to_q(json!({"delay": "1h"})));
    world.ok("PUT /v1/schedules/short", to_q(json!({"delay": "1s"})));
    for (period, name) in [("999ms", "short"), ("3598999ms", "long")] {
        world.pass(period);
        assert_eq!(work(&mut world, "schedule"), json!([]));
        world.pass("1ms");
        assert_eq!(work(&mut world, "schedule"), json!([name]));
    }
}

/// The due times of the first `count` runs after `from`, with a worker at hand.
fn runs(line: &str, zone: &str, from: &str, count: usize) -> Vec<Timestamp> {
    let mut world = World::new();
    world.jump(1000 * (from.parse::<Timestamp>().unwrap().0 - world.time().0));
    world.ok(PUT, to_q(json!({"cron": line, "time_zone": zone})));
    let next = |_| {
        let due: Timestamp = text(&show(&mut world)["next_at"]).parse().unwrap();
        world.pass(&due.since(world.time()).to_string());
        assert_eq!(work(&mut world, "due_at"), json!([due]));
        due
    };
    (0..count).map(next).collect()
}

#[test]
fn across_both_clock_changes_a_daily_run_fires_once_and_an_every_minute_run_has_no_gap() {
    // A line whose time is skipped or repeated, the moment of the change, and the runs on that day and the next.
    for (zone, line, change, first, second) in [
        ("America/New_York", "30 2 * * *", "2027-03-14T07:00Z", "2027-03-14T07:00Z", "2027-03-15T06:30Z"),
        ("America/New_York", "30 1 * * *", "2027-11-07T06:00Z", "2027-11-07T05:30Z", "2027-11-08T06:30Z"),
        ("Australia/Lord_Howe", "15 2 * * *", "2027-10-02T15:30Z", "2027-10-02T15:30Z", "2027-10-03T15:15Z"),
        ("Australia/Lord_Howe", "45 1 * * *", "2027-04-03T15:00Z", "2027-04-03T14:45Z", "2027-04-04T15:15Z"),
        ("America/Santiago", "0 0 * * *", "2027-09-05T04:00Z", "2027-09-05T04:00Z", "2027-09-06T03:00Z"),
        ("America/Santiago", "30 23 * * *", "2027-04-04T03:00Z", "2027-04-04T02:30Z", "2027-04-05T03:30Z"),
    ] {
        let from = Timestamp(change.parse::<Timestamp>().unwrap().0 - 90 * 60_000);
        assert_eq!(runs(line, zone, &from.to_string(), 2), [first, second].map(|run| run.parse().unwrap()), "{zone}");
        let minutes: Vec<_> = (1..=180).map(|minute| Timestamp(from.0 + minute * 60_000)).collect();
        assert_eq!(runs("* * * * *", zone, &from.to_string(), 180), minutes, "{zone}");
    }
}

#[test]
fn twenty_clients_that_put_delete_and_put_again_get_one_run_per_slot() {
    let (mut world, mut rng) = (World::new(), StdRng::seed_from_u64(20));
    let mut slots = Vec::new();
    let definition = |client: u32| to_q(json!({"cron": "* * * * * *", "time_zone": "UTC", "payload": client}));
    for _ in 0..200 {
        // Every fourth round falls on the very instant of a slot.
        for client in 0..20 {
            if rng.random_bool(0.3) && world.time().0 % 1000 != 0 {
                drop(world.request(DELETE, Value::Null));
            }
            world.ok(PUT, definition(client));
            if client == 19 || rng.random_bool(0.1) {
                slots.extend(work(&mut world, "due_at").as_array().unwrap().iter().map(text));
            }
        }
        world.ok(DELETE, Value::Null);
        world.ok(PUT, definition(0));
        world.pass("250ms");
    }
    assert_eq!(slots, (1..50).map(|second| format!("2027-01-01T00:00:{second:02}.000Z")).collect::<Vec<_>>());
}

#[test]
fn a_cancel_at_the_due_instant_says_who_won_and_deliveries_agree() {
    for (micros, has_worker) in [(999_999, true), (1_000_000, true), (1_000_000, false)] {
        let mut world = World::new();
        world.ok(PUT, to_q(json!({"delay": 1})));
        let worker = has_worker.then(|| world.open("POST /v1/queues/q/claim?wait=5", Value::Null));
        world.jump(micros);
        let handed_out = world.ok(DELETE, Value::Null)["handed_out"].take();
        world.pass("1h");
        let jobs = worker.map_or(json!([]), |worker| world.answer(&worker)["jobs"].take());
        assert_eq!(handed_out, each(&each(&jobs, "source"), "step"));
        assert_eq!(handed_out == json!(["default"]), has_worker && micros == 1_000_000);
        assert_eq!(work(&mut world, "step"), json!([]));
    }
}

#[test]
fn three_restarts_in_a_row_change_no_order_counter_or_due_time() {
    let mut world = World::new();
    world.ok(PUT, game("g"));
    world.ok("PUT /v1/schedules/t", to_q(json!({"every": "5m"})));
    world.pass("12m");
    let before = world.get("/v1/schedules");
    (0..3).for_each(|_| world.restart_after("1s"));
    assert_eq!(world.get("/v1/schedules"), before);
    assert_eq!(work(&mut world, "step"), json!(["start", "default", "finish"]));
}

#[test]
fn year_long_schedules_amid_churn_keep_the_log_a_small_multiple_of_the_live_data() {
    let mut world = World::with(Limits { log_slack: 4 << 10, ..Limits::default() });
    let definition = |number: usize| to_q(json!({"delay": "365d", "payload": format!("{number:1000}")}));
    for number in 0..5000 {
        let name = if number % 25 == 0 { format!("kept-{number}") } else { "s".to_owned() };
        world.ok(&format!("PUT /v1/schedules/{name}"), definition(number));
    }
    let (records, payloads) = world.disk.bytes();
    assert!(records + payloads < 4 * 201 * 1100, "{records} + {payloads} bytes");
    world.restart_after("365d");
    let fired = world.claim_payloads("q");
    assert_eq!((fired.as_array().unwrap().len(), &fired[200]), (201, &definition(4975)["payload"]));
}
