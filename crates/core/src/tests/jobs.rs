//! A job's life, and a queue's limits and bulk work.

use super::world::*;
use crate::TakeDeliveries;

#[test]
fn a_put_reaches_a_waiting_worker_in_the_same_commit() {
    let mut world = World::new();
    let claim = world.open("POST /v1/queues/mail/claim?wait=30s", json!({}));
    let later = world.open("POST /v1/queues/mail/claim?wait=30s", json!({}));
    assert_eq!(world.disk.seq, 0, "waiting writes nothing");
    world.put("mail", json!({"payload": {"to": "ada"}}));
    assert_eq!(world.disk.seq, 1);
    assert_eq!(world.answer(&claim)["jobs"][0]["payload"], json!({"to": "ada"}));
    assert!(world.is_waiting(&later));
    world.pass("30s");
    assert_eq!(world.answer(&later)["jobs"], json!([]));
}

#[test]
fn no_answer_shows_what_is_not_yet_durable() {
    let mut world = World::new();
    world.commits_each_call = false;
    let put = world.open("POST /v1/queues/mail/jobs", json!({}));
    let read = world.open("GET /v1/queues/mail", Value::Null);
    assert!(world.is_waiting(&put) && world.is_waiting(&read));
    world.commit();
    assert_eq!(world.answer(&read)["counts"]["ready"], 1);
}

#[test]
fn a_worker_that_has_left_is_given_nothing() {
    let mut world = World::new();
    let claim = world.open("POST /v1/queues/mail/claim?wait=30s", json!({}));
    world.disconnect(claim);
    let id = world.put("mail", json!({}));
    assert_eq!(world.job(&id)["state"], "ready");
}

#[test]
fn higher_priority_goes_first_and_then_the_earliest_due() {
    let mut world = World::new();
    let past = "2026-01-01T00:00:00Z";
    let jobs =
        json!([{"payload": "a"}, {"payload": "b"}, {"payload": "c", "at": past}, {"payload": "d", "priority": 1}]);
    let put = world.ok("POST /v1/queues/q/jobs", jobs);
    let ahead: Vec<_> = (0..4).map(|place| world.job(&text(&put[place]["id"]))["ahead"].clone()).collect();
    assert_eq!(json!(ahead), json!([2, 3, 1, 0]));
    assert_eq!(world.claim_payloads("q"), json!(["d", "c", "a", "b"]));
}

#[test]
fn failures_back_off_until_the_job_is_dead_and_it_can_be_revived() {
    let mut world = World::new();
    world.ok("PUT /v1/queues/q", json!({"max_attempts": 12, "backoff": {"first": "4s", "max": "1m"}}));
    let id = world.put("q", json!({}));
    for attempt in 1..=12 {
        let job = world.claim("q", json!({}))[0].take();
        assert_eq!(job["attempt"], attempt);
        let failed = world.report(&job, "fail", json!({"error": format!("no {attempt}")})).unwrap();
        assert_eq!(world.report(&job, "fail", json!({})), Ok(failed.clone()), "a repeat changes nothing");
        if attempt < 12 {
            let wait = text(&failed["due_at"]).parse::<anteroom_api::Timestamp>().unwrap().since(world.time());
            let full = (4000 << (attempt - 1)).min(60_000);
            assert!((full * 3 / 4..=full).contains(&wait.millis()), "attempt {attempt} waits {wait}");
            assert_eq!(world.claim("q", json!({})), json!([]));
            world.pass("1m");
        }
    }
    world.pass("30d");
    let dead = world.job(&id);
    assert_eq!(dead["state"], "dead");
    assert_eq!(each(&dead["errors"], "error"), json!((3..=12).map(|n| format!("no {n}")).collect::<Vec<_>>()));
    world.ok(&format!("POST /v1/jobs/{id}/retry"), Value::Null);
    assert_eq!(world.claim("q", json!({}))[0]["attempt"], 1);
    assert_eq!(world.refusal(&format!("POST /v1/jobs/{id}/retry"), Value::Null), "wrong_state");
}

#[test]
fn a_retry_goes_to_the_back_and_a_release_keeps_its_place_and_attempt() {
    let mut world = World::new();
    world.ok("POST /v1/queues/q/jobs", json!([{"payload": 1}, {"payload": 2}, {"payload": 3}]));
    let jobs = world.claim("q", json!({"max": 2}));
    world.pass("1s");
    world.report(&jobs[0], "fail", json!({"retry_in": 0})).unwrap();
    world.report(&jobs[1], "release", json!({})).unwrap();
    let again = world.claim("q", json!({"max": 3}));
    assert_eq!((each(&again, "payload"), each(&again, "attempt")), (json!([2, 3, 1]), json!([1, 1, 2])));
}

#[test]
fn then_is_put_once_with_the_result_that_a_waiting_caller_gets() {
    let mut world = World::new();
    let put = world.open("POST /v1/queues/q/jobs?wait=10s", json!({}));
    let job = world.claim("q", json!({}))[0].take();
    assert_eq!(world.report(&job, "complete", json!({"then": [{"payload": 1}]})), Err("invalid"));
    let completion = json!({"result": {"ok": true}, "then": [{"queue": "next", "payload": "go"}]});
    let commits = world.disk.seq;
    world.report(&job, "complete", completion.clone()).unwrap();
    world.report(&job, "complete", completion).unwrap();
    assert_eq!(world.disk.seq, commits + 1);
    assert_eq!(world.answer(&put)["result"], json!({"ok": true}));
    assert_eq!(world.claim_payloads("next"), json!(["go"]));
    assert_eq!(world.report(&job, "fail", json!({})), Err("lease_lost"));
}

#[test]
fn a_claim_commits_its_completions_before_it_waits_and_names_those_refused() {
    let mut world = World::new();
    let (done, cancelled) = (world.put("q", json!({})), world.put("q", json!({})));
    let jobs = world.claim("q", json!({"max": 2}));
    world.ok(&format!("DELETE /v1/jobs/{cancelled}"), Value::Null);
    assert_eq!(world.report(&jobs[1], "heartbeat", json!({})), Err("cancelled"));
    let claim = world.open("POST /v1/queues/q/claim?wait=5s", json!({"complete": each(&jobs, "lease")}));
    assert_eq!(world.job(&done)["state"], "done");
    world.pass("5s");
    assert_eq!(world.answer(&claim)["refused"], json!([jobs[1]["lease"]]));
}

#[test]
fn a_watcher_hears_of_each_change_but_heartbeats_alone_write_nothing() {
    let mut world = World::new();
    let id = world.put("q", json!({"delay": "1m"}));
    let watch = |world: &mut World| {
        let version = text(&world.job(&id)["version"]);
        world.open(&format!("GET /v1/jobs/{id}?wait=2m&after={version}"), Value::Null)
    };
    let (watcher, commits) = (watch(&mut world), world.disk.seq);
    world.pass("1m");
    assert_eq!((&world.answer(&watcher)["state"], world.disk.seq), (&json!("ready"), commits));

    let job = world.claim("q", json!({"lease": "10s"}))[0].take();
    let (watcher, commits) = (watch(&mut world), world.disk.seq);
    world.report(&job, "heartbeat", json!({})).unwrap();
    assert!(world.is_waiting(&watcher) && world.disk.seq == commits);
    world.report(&job, "heartbeat", json!({"progress": 0.5})).unwrap();
    assert_eq!(world.answer(&watcher)["progress"], 0.5);
}

#[test]
fn a_key_keeps_or_replaces_the_waiting_job_and_a_retry_stays_beside_its_successor() {
    let mut world = World::new();
    let first = world.put("q", json!({"key": "k", "payload": 1}));
    assert_eq!(world.put("q", json!({"key": "k", "payload": 2})), first);
    world.put("q", json!({"key": "k", "payload": 3, "on_conflict": "replace"}));
    assert_eq!(world.job(&first)["state"], "cancelled");

    let running = world.claim("q", json!({}))[0].take();
    world.put("q", json!({"key": "k", "payload": 4}));
    world.pass("1s");
    world.report(&running, "fail", json!({"retry_in": 0})).unwrap();
    assert_eq!(each(&world.get("/v1/queues/q/jobs?key=k")["items"], "state"), json!(["cancelled", "ready", "ready"]));
    assert_eq!(world.claim_payloads("q"), json!([4, 3]));
}

#[test]
fn an_order_key_runs_its_jobs_one_at_a_time_through_retries_restarts_and_revivals() {
    let mut world = World::new();
    let ordered = |payload: u32, priority: i32| json!({"payload": payload, "order_key": "a", "priority": priority});
    world.ok("POST /v1/queues/q/jobs", json!([ordered(1, 0), ordered(2, 9), ordered(3, 0), {"payload": "free"}]));
    let jobs = world.claim("q", json!({"max": 9}));
    assert_eq!(each(&jobs, "payload"), json!([1, "free"]));
    world.report(&jobs[0], "fail", json!({"retry_in": "1m"})).unwrap();
    world.restart();
    assert_eq!(world.claim_payloads("q"), json!([]), "the retry holds its followers back");

    world.pass("1m");
    let first = world.claim("q", json!({"max": 9}))[0].take();
    world.report(&first, "fail", json!({"retry": false})).unwrap();
    let second = world.claim("q", json!({"max": 9}))[0].take();
    assert_eq!((&first["payload"], &second["payload"]), (&json!(1), &json!(2)), "a dead job blocks nothing");
    world.ok("POST /v1/queues/q/retry", Value::Null);
    assert_eq!(world.claim_payloads("q"), json!([]), "a revived job waits for the one that runs");
    world.report(&second, "complete", json!({})).unwrap();
    assert_eq!(world.claim_payloads("q"), json!([1]));
}

#[test]
fn concurrency_and_pause_hold_a_worker_until_there_is_a_slot() {
    let mut world = World::new();
    world.ok("PUT /v1/queues/q", json!({"concurrency": 2}));
    world.ok("POST /v1/queues/q/jobs", json!([{}, {}, {}, {}]));
    let jobs = world.claim("q", json!({"max": 9}));
    assert_eq!(each(&jobs, "attempt"), json!([1, 1]));
    let claim = world.open("POST /v1/queues/q/claim?wait=1m", json!({"max": 9}));
    world.ok("PUT /v1/queues/q", json!({"paused": true}));
    world.report(&jobs[0], "complete", json!({})).unwrap();
    assert!(world.is_waiting(&claim));
    assert_eq!(world.ok("PUT /v1/queues/q", json!({"paused": null}))["concurrency"], 2);
    assert_eq!(each(&world.answer(&claim)["jobs"], "attempt"), json!([1]));
}

#[test]
fn group_concurrency_counts_over_all_priorities_and_spares_jobs_without_a_group() {
    let mut world = World::new();
    world.ok("PUT /v1/queues/q", json!({"group_concurrency": 1}));
    let job = |group: Option<&str>, priority: i32| json!({"payload": group, "group": group, "priority": priority});
    let jobs = [job(Some("a"), 1), job(Some("a"), 1), job(Some("a"), 0), job(Some("b"), 0), job(None, 0), job(None, 0)];
    world.ok("POST /v1/queues/q/jobs", json!(jobs));
    let claimed = world.claim("q", json!({"max": 9}));
    assert_eq!(each(&claimed, "payload"), json!(["a", "b", null, null]));
    world.report(&claimed[0], "complete", json!({})).unwrap();
    assert_eq!(world.claim_payloads("q"), json!(["a"]));
}

#[test]
fn a_rate_holds_in_every_period_and_across_a_restart() {
    let mut world = World::new();
    world.ok("PUT /v1/queues/q", json!({"rate": {"max": 3, "per": "1m"}}));
    world.ok("POST /v1/queues/q/jobs", json!(vec![json!({"payload": 0}); 9]));
    world.claim("q", json!({"max": 2}));
    world.pass("30s");
    assert_eq!(world.claim_payloads("q"), json!([0]));
    world.restart();
    let claim = world.open("POST /v1/queues/q/claim?wait=2m", json!({"max": 9}));
    world.pass("29.999s");
    assert!(world.is_waiting(&claim));
    world.pass("1ms");
    assert_eq!(each(&world.answer(&claim)["jobs"], "payload"), json!([0, 0]));
}

#[test]
fn the_estimate_is_null_until_runs_have_been_seen() {
    let mut world = World::new();
    let put = world.ok("POST /v1/queues/q/jobs", json!([{}, {}, {}, {}, {}]));
    let last = text(&put[4]["id"]);
    assert_eq!(world.job(&last)["estimated_start"], Value::Null);
    let jobs = world.claim("q", json!({}));
    world.pass("10s");
    world.claim("q", json!({"complete": each(&jobs, "lease")}));
    let job = world.job(&last);
    assert_eq!(
        (&job["ahead"], text(&job["estimated_start"])),
        (&json!(2), (world.time() + duration("30s")).to_string())
    );
}

#[test]
fn events_share_their_change_s_commit_raise_no_event_and_never_fail_it() {
    let mut world = World::new();
    world.ok("PUT /v1/queues/q", json!({"notify": {"queue": "q"}}));
    let id = world.put("q", json!({"payload": "secret", "key": "k"}));
    let (job, commits) = (world.claim("q", json!({}))[0].take(), world.disk.seq);
    world.report(&job, "fail", json!({"retry": false})).unwrap();
    assert_eq!(world.disk.seq, commits + 1);
    let event = world.claim("q", json!({}))[0].take();
    let data = json!({"id": id, "queue": "q", "state": "dead", "attempt": 1, "key": "k"});
    assert_eq!(event["payload"], json!({"type": "job.dead", "timestamp": world.time(), "data": data}));
    world.report(&event, "complete", json!({})).unwrap();
    assert_eq!(world.claim_payloads("q"), json!([]));

    world.ok("PUT /v1/mailboxes/box", json!({"max_depth": 1}));
    world.ok("PUT /v1/queues/q", json!({"notify": {"mailbox": "box"}}));
    world.ok("POST /v1/queues/q/jobs", json!([{}, {}, {}]));
    world.ok("DELETE /v1/queues/q/jobs?state=ready", Value::Null);
    assert_eq!(each(&world.get("/v1/messages?mailbox=box")["items"], "state"), json!(["queued", "queued", "failed"]));
    world.pass("30d");
    assert_eq!(world.get("/v1/mailboxes/box")["depth"], 2, "events have no default ttl");
}

fn kill_all(world: &mut World, queue: &str) {
    for job in world.claim(queue, json!({"max": 1000})).as_array().unwrap() {
        world.report(job, "fail", json!({"retry": false})).unwrap();
    }
}

#[test]
fn retrying_all_covers_what_was_dead_then_and_resumes_after_a_restart() {
    let mut world = World::new();
    world.ok("POST /v1/queues/q/jobs", json!(vec![json!({}); 300]));
    let straggler = world.claim("q", json!({"max": 300}))[299].take();
    world.pass("16m");
    kill_all(&mut world, "q");
    world.ok(&format!("POST /v1/jobs/{}/retry", text(&straggler["id"])), Value::Null);
    let straggler = world.claim("q", json!({}))[0].take();

    assert_eq!(world.ok("POST /v1/queues/q/retry", Value::Null)["sweeping"], true);
    world.report(&straggler, "fail", json!({"retry": false})).unwrap();
    world.restart();
    world.pass("1s");
    let queue = world.get("/v1/queues/q");
    assert_eq!(
        [&queue["counts"]["ready"], &queue["counts"]["dead"], &queue["sweeping"]],
        [&json!(299), &json!(1), &json!(false)]
    );
}

#[test]
fn deleting_in_bulk_takes_one_state_and_group() {
    let mut world = World::new();
    world.ok("POST /v1/queues/q/jobs", json!([{"group": "a"}, {"group": "b"}]));
    kill_all(&mut world, "q");
    world.ok("POST /v1/queues/q/jobs", json!([{"group": "a"}, {"group": "b"}]));
    world.ok("DELETE /v1/queues/q/jobs?state=dead&group=a", Value::Null);
    world.ok("DELETE /v1/queues/q/jobs?state=ready&group=b", Value::Null);
    let jobs = world.get("/v1/queues/q/jobs")["items"].take();
    assert_eq!(
        (each(&jobs, "group"), each(&jobs, "state")),
        (json!(["b", "a", "b"]), json!(["dead", "ready", "cancelled"]))
    );
}

#[test]
fn a_deleted_queue_is_gone_at_once_and_its_name_starts_afresh() {
    let mut world = World::new();
    let old = world.ok("POST /v1/queues/q/jobs", json!(vec![json!({"payload": "old"}); 300]));
    let running = world.claim("q", json!({"lease": "1ms"}))[0].take();
    world.ok("PUT /v1/queues/q", json!({"paused": true}));
    let claim = world.open("POST /v1/queues/q/claim?wait=1m", json!({"max": 9}));
    world.ok("DELETE /v1/queues/q", Value::Null);
    assert_eq!(world.refusal(&format!("GET /v1/jobs/{}", text(&old[299]["id"])), Value::Null), "not_found");
    assert_eq!(world.report(&running, "complete", json!({})), Err("lease_lost"));
    world.put("q", json!({"payload": "new"}));
    assert_eq!(each(&world.answer(&claim)["jobs"], "payload"), json!(["new"]));
    world.pass("2ms");
    world.restart();
    world.pass("1s");
    assert_eq!(world.core.size().0, 2, "the new queue and its job");
}

#[test]
fn lists_page_to_their_end() {
    let mut world = World::new();
    let put = world.ok("POST /v1/queues/q/jobs", json!([{}, {"delay": "1h"}, {}, {}]));
    world.claim("q", json!({}));
    let first = world.get("/v1/queues/q/jobs?limit=2");
    let second = world.get(&format!("/v1/queues/q/jobs?limit=2&cursor={}", text(&first["next"])));
    assert_eq!(each(&first["items"], "state"), json!(["running", "scheduled"]));
    assert_eq!((each(&second["items"], "id"), &second["next"]), (json!([put[2]["id"], put[3]["id"]]), &Value::Null));
}

#[test]
fn an_answer_stops_short_of_its_size_limit() {
    let mut world = World::with(crate::Limits { answer: 25_000, ..Default::default() });
    world.ok("POST /v1/queues/q/jobs", json!(vec![json!({"payload": "x".repeat(10_000)}); 3]));
    assert_eq!(each(&world.claim("q", json!({"max": 9})), "attempt"), json!([1, 1]));
}

#[test]
fn webhook_jobs_go_to_the_server_alone_and_a_restart_costs_them_no_attempt() {
    let mut world = World::new();
    let hook = |url: &str| json!({"webhook": {"url": url}});
    let queue =
        world.ok("PUT /v1/queues/q", json!({"webhook": {"url": "https://a.example/x", "headers": {"X-Key": "1"}}}));
    assert_eq!(
        [&queue["timeout"], &queue["max_attempts"], &queue["concurrency"]],
        [&json!("30s"), &json!(90), &json!(16)]
    );
    assert!(text(&queue["webhook"]["secret"]).starts_with("whsec_"));
    assert_eq!(
        world.ok("PUT /v1/queues/q", hook("https://a.example/y"))["webhook"],
        json!({"url": "https://a.example/y"})
    );

    let take = |world: &mut World| {
        let open = world.submit(TakeDeliveries { after: None, free: 9, wait: duration("1m") }, None, |all| {
            all.iter().map(|one| json!([one.job.attempt, one.headers()])).collect()
        });
        world.answer(&open)
    };
    world.put("q", json!({}));
    assert_eq!(world.claim_payloads("q"), json!([]));
    assert_eq!(take(&mut world), json!([[1, {"X-Key": "1"}]]));
    world.ok("PUT /v1/queues/q", hook("https://b.example/y"));
    world.restart();
    assert_eq!(take(&mut world), json!([[1, {}]]), "a new origin drops the headers");
}
