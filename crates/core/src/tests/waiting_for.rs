//! One story for each cause of a wait.

use super::world::*;

/// Checks the cause that reading `path` gives, and returns it.
#[track_caller]
fn waits(world: &mut World, path: &str, code: &str, words: &str) -> Value {
    let cause = world.get(path)["waiting_for"].take();
    assert!(cause["code"] == code && text(&cause["sentence"]).contains(words), "{cause}");
    cause
}

fn job(world: &mut World, job: Value) -> String {
    format!("/v1/jobs/{}", world.put("q", job))
}

fn message(world: &mut World) -> String {
    format!("/v1/messages/{}", text(&world.ok("POST /v1/mailboxes/m/messages", json!({}))["id"]))
}

fn ticket(world: &mut World, ticket: Value) -> String {
    format!("/v1/tickets/{}", text(&world.ok("POST /v1/pools/p/tickets", ticket)["id"]))
}

fn queue(settings: Value) -> World {
    let mut world = World::new();
    world.ok("PUT /v1/queues/q", settings);
    world
}

fn pool(mut settings: Value) -> World {
    let mut world = World::new();
    settings["resources"] = json!([{"name": "a", "labels": {"os": "linux"}}, {"name": "b"}]);
    world.ok("PUT /v1/pools/p", settings);
    world
}

fn claim_one(world: &mut World) -> Value {
    world.claim("q", json!({}))[0].take()
}

#[test]
fn a_job_waits_for_its_time_then_for_a_worker_then_for_its_turn_and_then_for_nothing() {
    let mut world = World::new();
    let later = job(&mut world, json!({"delay": "1m"}));
    assert_eq!(waits(&mut world, &later, "due_time", "00:01:00")["until"], "2027-01-01T00:01:00.000Z");
    job(&mut world, json!({}));
    world.pass("1m");
    waits(&mut world, &later, "no_worker", "No worker is connected");
    let first = claim_one(&mut world);
    waits(&mut world, &later, "workers_busy", "busy with 1 other job.");
    world.report(&first, "complete", json!({})).unwrap();
    waits(&mut world, &later, "workers_busy", "just now");
    world.pass("10s");
    waits(&mut world, &later, "no_worker", "No worker");
    claim_one(&mut world);
    assert_eq!(world.get(&later)["waiting_for"], Value::Null);
}

#[test]
fn a_failed_job_backs_off_and_names_its_last_error() {
    let mut world = World::new();
    let path = job(&mut world, json!({"max_attempts": 5}));
    for (error, pause) in [("first", "0s"), ("550 no such user\n  at send()", "1h")] {
        let running = claim_one(&mut world);
        world.report(&running, "fail", json!({"error": error, "retry_in": pause})).unwrap();
    }
    let sentence = "Attempt 2 of 5 failed, so it backs off until 2027-01-01T01:00:00.000Z.";
    let cause = waits(&mut world, &path, "backoff", sentence);
    assert!(text(&cause["sentence"]).ends_with("The error was: 550 no such user"), "{cause}");
    assert_eq!(world.get("/v1/queues/q/jobs")["items"][0]["waiting_for"]["sentence"], sentence);
}

#[test]
fn a_pause_is_named_before_any_limit() {
    let mut world = queue(json!({"concurrency": 1}));
    let [_, second] = [(); 2].map(|()| job(&mut world, json!({})));
    claim_one(&mut world);
    waits(&mut world, &second, "concurrency", "`concurrency` is 1");
    world.ok("PUT /v1/queues/q", json!({"paused": true}));
    waits(&mut world, &second, "paused", "paused");
}

#[test]
fn a_group_at_its_limit_holds_back_its_own_jobs_alone() {
    let mut world = queue(json!({"group_concurrency": 1}));
    let [_, own] = [(); 2].map(|()| job(&mut world, json!({"group": "ada"})));
    claim_one(&mut world);
    let other = job(&mut world, json!({"group": "bob"}));
    waits(&mut world, &own, "group_concurrency", "Group `ada` runs 1 job");
    waits(&mut world, &other, "workers_busy", "busy");
}

#[test]
fn a_rate_limit_says_when_it_opens_again() {
    let mut world = queue(json!({"rate": {"max": 1, "per": "1m"}}));
    let [_, second] = [(); 2].map(|()| job(&mut world, json!({})));
    claim_one(&mut world);
    assert_eq!(waits(&mut world, &second, "rate_limit", "1 per 1m")["until"], "2027-01-01T00:01:00.000Z");
    world.pass("1m");
    waits(&mut world, &second, "workers_busy", "busy");
}

#[test]
fn a_job_is_behind_the_first_of_its_order_key_or_behind_the_one_that_overtook_it_while_it_was_dead() {
    let mut world = World::new();
    let [first, second] = [(); 2].map(|()| world.put("q", json!({"order_key": "cart-7"})));
    let cause = waits(&mut world, &format!("/v1/jobs/{second}"), "order_key", "`cart-7`");
    assert_eq!(cause["behind"], first);
    let running = claim_one(&mut world);
    world.report(&running, "fail", json!({"retry": false})).unwrap();
    claim_one(&mut world);
    world.ok(&format!("POST /v1/jobs/{first}/retry"), Value::Null);
    waits(&mut world, &format!("/v1/jobs/{first}"), "order_key", "behind a running job");
}

#[test]
fn a_step_s_job_is_behind_that_of_the_step_before() {
    let mut world = World::new();
    let steps = json!([{"name": "start", "delay": 0}, {"name": "finish", "delay": 0}]);
    world.ok("PUT /v1/schedules/s", json!({"target": {"queue": "q"}, "steps": steps}));
    let jobs = each(&world.get("/v1/schedules/s")["steps"], "job");
    let cause = waits(&mut world, &format!("/v1/jobs/{}", text(&jobs[1])), "earlier_step", "schedule");
    assert_eq!(cause["behind"], jobs[0]);
}

#[test]
fn jobs_that_lost_two_workers_wait_for_each_other() {
    let mut world = World::new();
    let [first, second] = [(); 2].map(|()| world.put("q", json!({})));
    for _ in 0..2 {
        (0..2).for_each(|_| drop(world.claim("q", json!({"lease": "1s"}))));
        world.pass("1m");
    }
    assert_eq!(waits(&mut world, &format!("/v1/jobs/{second}"), "runs_alone", "one at a time")["behind"], first);
}

#[test]
fn the_answer_to_a_put_or_send_gives_the_cause_only_if_it_waited() {
    let mut world = World::new();
    for (line, code) in [("POST /v1/queues/q/jobs", "no_worker"), ("POST /v1/mailboxes/m/messages", "reader_offline")] {
        assert_eq!(world.ok(line, json!({})).get("waiting_for"), None);
        let open =
            world.open(&format!("{line}?wait=1s"), if code == "no_worker" { json!({}) } else { json!({"ttl": "1h"}) });
        world.pass("1s");
        assert_eq!(world.answer(&open)["waiting_for"]["code"], code);
    }
}

#[test]
fn a_message_waits_for_its_reader_to_come_to_ask_and_to_acknowledge() {
    const POLL: &str = "/v1/mailboxes/m/messages?ack=";
    let mut world = World::new();
    let first = message(&mut world);
    waits(&mut world, &first, "reader_offline", "none has been seen");
    world.get(POLL);
    waits(&mut world, &first, "acknowledgement", "not acknowledged");
    let second = message(&mut world);
    let cause = waits(&mut world, &second, "earlier_message", "behind message");
    assert!(first.ends_with(&text(&cause["behind"])));
    let cursor = world.get(POLL)["cursor"].take();
    assert_eq!(waits(&mut world, &first, "backoff", "2 times")["until"], "2027-01-01T00:00:01.000Z");
    world.ok("POST /v1/mailboxes/m/ack", json!({"cursor": cursor}));
    assert_eq!(world.get(&first)["waiting_for"], Value::Null);
    waits(&mut world, &second, "next_poll", "online");
    world.pass("1m");
    waits(&mut world, &second, "reader_offline", "offline since 2027-01-01T00:00:00.000Z");
}

#[test]
fn a_ticket_counts_only_the_resources_that_fit_it() {
    let mut world = pool(json!({}));
    ticket(&mut world, json!({"count": 2}));
    let [any, linux] = [json!({}), json!({"labels": {"os": "linux"}})].map(|wish| ticket(&mut world, wish));
    waits(&mut world, &any, "resources_taken", "All 2 resources that fit it are taken. It is next in line.");
    waits(&mut world, &linux, "resources_taken", "The one resource that fits it is taken. It has 1 ticket ahead");
    world.ok("PUT /v1/pools/p/resources/a", json!({"enabled": false}));
    waits(&mut world, &linux, "nothing_fits", "No resource");
}

#[test]
fn a_ticket_beside_a_free_resource_says_what_keeps_it_from_that() {
    let mut world = pool(json!({"per_user": 2}));
    ticket(&mut world, json!({"user": "ada"}));
    let more = ticket(&mut world, json!({"user": "ada", "count": 2}));
    waits(&mut world, &more, "per_user", "2 resources");
    let several = ticket(&mut world, json!({"user": "bob", "count": 2}));
    waits(&mut world, &several, "resources_taken", "only 1 of the 2");
    let single = ticket(&mut world, json!({"user": "cy"}));
    waits(&mut world, &single, "earlier_ticket", "kept for an earlier request");
}

#[test]
fn a_ticket_waits_for_a_clean_up_and_then_for_its_person() {
    let mut world = pool(json!({"attended": true, "cleanup": {"queue": "q"}}));
    let [ada, _, cy] = ["ada", "bob", "cy"].map(|user| ticket(&mut world, json!({"user": user})));
    world.ok(&format!("DELETE {ada}"), Value::Null);
    waits(&mut world, &cy, "cleanup", "being cleaned");
    let cleaning = claim_one(&mut world);
    world.report(&cleaning, "complete", json!({})).unwrap();
    assert_eq!(waits(&mut world, &cy, "confirmation", "confirm")["until"], "2027-01-01T00:02:00.000Z");
    assert_eq!(world.ok(&format!("POST {cy}/confirm"), Value::Null)["waiting_for"], Value::Null);
}

#[test]
fn a_silent_waiter_is_told_that_it_is_passed_over() {
    let mut world = pool(json!({"alive_timeout": "1h"}));
    ticket(&mut world, json!({"count": 2}));
    world.ok("PUT /v1/pools/p", json!({"alive_timeout": "1m"}));
    let silent = ticket(&mut world, json!({}));
    world.pass("2m");
    waits(&mut world, &silent, "client_silent", "since 2027-01-01T00:01:00.000Z");
}

#[test]
fn a_worker_that_ends_a_long_job_is_still_there_and_one_that_lets_it_time_out_is_not() {
    let mut world = World::new();
    let [.., last] = [(); 4].map(|()| job(&mut world, json!({})));
    for verb in ["complete", "fail"] {
        let running = claim_one(&mut world);
        world.pass("5m");
        waits(&mut world, &last, "workers_busy", "or gone: none has taken or ended a job for 5m.");
        world.report(&running, verb, json!({})).unwrap();
        waits(&mut world, &last, "workers_busy", "just now");
    }
    claim_one(&mut world);
    world.pass("16m");
    waits(&mut world, &last, "no_worker", "No worker");
}

#[test]
fn only_those_who_could_read_a_job_or_message_are_told_that_they_are_behind_it() {
    let mut world = World::new();
    let ada = world.issue(json!({"user": "ada", "grants": ["queues/q:put", "mailboxes/m:send"]})).1;
    let first = [job(&mut world, json!({"order_key": "k"})), message(&mut world)];
    world.get("/v1/mailboxes/m/messages?ack=");
    let own = world.acting_as(ada, |world| [job(world, json!({"order_key": "k"})), message(world)]);
    for ((first, own), code) in first.iter().zip(&own).zip(["order_key", "earlier_message"]) {
        let other = first.rsplit('/').next().unwrap();
        assert_eq!(waits(&mut world, own, code, other)["behind"], other);
        let told = world.acting_as(ada, |world| waits(world, own, code, "another user's"));
        assert!(!told.to_string().contains(other), "{told}");
    }
}

#[test]
fn a_delivered_message_is_behind_an_earlier_one_that_is_being_repeated() {
    let mut world = World::new();
    let [_, second] = [(); 2].map(|()| message(&mut world));
    for (code, words) in [("acknowledgement", "not acknowledged it"), ("earlier_message", "behind message")] {
        world.get("/v1/mailboxes/m/messages?ack=");
        waits(&mut world, &second, code, words);
    }
}
