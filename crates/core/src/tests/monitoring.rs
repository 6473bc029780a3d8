//! Samples, the overview, search and the use of resources.

use anteroom_api::monitoring::LineKind;

use super::world::*;
use crate::base::meters::FOLLOWED;

fn samples(world: &mut World, query: &str) -> Value {
    world.get(&format!("/v1/samples?{query}"))["samples"].take()
}

fn concerns(world: &mut World, kind: &str) -> Value {
    let lines = world.get(&format!("/v1/overview?kind={kind}&attention=true"));
    let codes = |line: &Value| (text(&line["name"]), each(&line["concerns"], "code"));
    lines["items"].as_array().unwrap().iter().map(codes).collect()
}

/// The kind and text of everything that a search finds, over all its pages.
fn search(world: &mut World, words: &str) -> Vec<String> {
    let (mut found, mut cursor) = (Vec::new(), json!(""));
    while !cursor.is_null() {
        let mut page = world.get(&format!("/v1/search?text={words}&cursor={}", text(&cursor)));
        let show = |item: &Value| format!("{} {}", text(&item["kind"]), text(&item["text"]));
        found.extend(page["items"].as_array().unwrap().iter().map(show));
        cursor = page["next"].take();
    }
    found
}

#[test]
fn samples_cover_silent_intervals_without_a_timer_or_a_write() {
    let mut world = World::new();
    world.ok("POST /v1/queues/q/jobs", json!([{}, {}, {}]));
    let commits = world.disk.seq;
    assert_eq!(world.core.next_due(), None);
    world.pass("50s");
    assert_eq!(each(&samples(&mut world, "kind=queues"), "oldest_wait"), json!([15.0, 30.0, 45.0, 50.0]));
    assert_eq!(world.disk.seq, commits);
    let jobs = world.claim("q", json!({"max": 2}));
    world.report(&jobs[0], "complete", json!({})).unwrap();
    world.pass("15s");
    world.report(&jobs[1], "fail", json!({"retry": false})).unwrap();
    for query in ["kind=queues", "kind=queues&name=q"] {
        let samples = samples(&mut world, query);
        let column = |field| each(&samples, field);
        assert_eq!((column("waiting"), column("active")), (json!([3, 3, 3, 1, 1]), json!([0, 0, 0, 1, 0])));
        assert_eq!((column("arrived"), column("started")), (json!([3, 0, 0, 0, 0]), json!([0, 0, 0, 2, 0])));
        assert_eq!((column("succeeded"), column("failed")), (json!([0, 0, 0, 1, 0]), json!([0, 0, 0, 0, 1])));
        assert_eq!(column("mean_wait"), json!([null, null, null, 50.0, null]));
    }
}

#[test]
fn samples_reach_back_one_hour_and_begin_anew_at_a_restart() {
    let mut world = World::new();
    for _ in 0..300 {
        world.put("q", json!({}));
        world.pass("15s");
    }
    let hour = samples(&mut world, "kind=queues&name=q");
    assert_eq!((hour.as_array().unwrap().len(), &hour[0]["waiting"]), (240, &json!(62)));
    world.pass("3h");
    assert_eq!(each(&samples(&mut world, "kind=queues&limit=2"), "waiting"), json!([300, 300]));
    world.restart();
    assert_eq!(each(&samples(&mut world, "kind=queues&name=q"), "arrived"), json!([0]));
}

#[test]
fn messages_and_tickets_are_counted_too() {
    let mut world = World::new();
    world.ok("POST /v1/mailboxes/m/messages", json!([{"ttl": "1s"}, {}]));
    world.ok("PUT /v1/pools/p", json!({"resources": [{"name": "a"}]}));
    let tickets = world.ok("POST /v1/pools/p/tickets", json!([{}, {"max_wait": "1s"}]));
    world.pass("4s");
    world.get("/v1/mailboxes/m/messages?ack=auto");
    world.ok(&format!("DELETE /v1/tickets/{}", text(&tickets[0]["id"])), Value::Null);
    for (query, wait) in [("kind=mailboxes&name=m", 4.0), ("kind=pools&name=p", 0.0)] {
        let sample = samples(&mut world, query)[0].take();
        let counts = ["arrived", "started", "succeeded", "failed", "mean_wait"].map(|field| &sample[field]);
        assert_eq!(json!(counts), json!([2, 1, 1, 1, wait]), "{query}");
    }
}

#[test]
fn only_so_many_queues_have_samples_of_their_own_and_one_that_is_read_is_among_them() {
    let mut world = World::new();
    (0..3 * FOLLOWED).for_each(|number| drop(world.put(&format!("q{number}"), json!({}))));
    assert_eq!(each(&samples(&mut world, "kind=queues&name=q299"), "waiting"), json!([1]));
    world.pass("15s");
    assert_eq!(each(&samples(&mut world, "kind=queues&name=q299"), "waiting"), json!([1, 1]));
    assert_eq!(world.core.step.meters.kinds[LineKind::Queues as usize].followed.len(), FOLLOWED);
    assert_eq!(samples(&mut world, "kind=queues")[0]["arrived"], 300);
}

#[test]
fn the_overview_names_what_needs_attention_and_leaves_out_what_is_well() {
    let mut world = World::new();
    world.put("later", json!({"delay": "1h"}));
    world.put("lonely", json!({}));
    world.ok("POST /v1/queues/slow/jobs", json!([{}, {}]));
    world.claim("slow", json!({}));
    world.put("broken", json!({}));
    let job = world.claim("broken", json!({}))[0].take();
    world.report(&job, "fail", json!({"retry": false})).unwrap();
    assert_eq!(concerns(&mut world, "queues"), json!({"broken": ["given_up", "failing"], "lonely": ["stalled"]}));
    world.pass("6m");
    let later = json!({"broken": ["given_up"], "lonely": ["stalled"], "slow": ["long_wait"]});
    assert_eq!(concerns(&mut world, "queues"), later);

    world.ok("PUT /v1/mailboxes/m", json!({"max_depth": 1}));
    world.ok("POST /v1/mailboxes/m/messages", json!({}));
    assert_eq!(concerns(&mut world, "mailboxes"), json!({"m": ["stalled", "nearly_full"]}));
    world.ok("PUT /v1/pools/p", json!({"resources": [{"name": "a", "enabled": false}]}));
    assert_eq!(concerns(&mut world, "pools"), json!({"p": ["out_of_service"]}));
}

#[test]
fn a_search_finds_by_id_name_key_group_and_user_within_the_caller_s_grants() {
    let mut world = World::new();
    let job = world.put("for-Acme", json!({"key": "acme-17", "group": "acme"}));
    world.ok("POST /v1/mailboxes/acme-door/messages", json!({"key": "acme"}));
    world.ok("PUT /v1/pools/p", json!({"resources": [{"name": "acme-board"}]}));
    world.ok("POST /v1/pools/p/tickets", json!({"user": "acme-ci", "key": "acme"}));
    world.ok("PUT /v1/schedules/bill-acme", json!({"target": {"queue": "q"}, "delay": "1h"}));
    let in_queue = ["queue for-Acme", "group acme", "job acme-17"];
    let others = ["message acme", "user acme-ci", "ticket acme", "resource acme-board"];
    let all = [&["mailbox acme-door", "schedule bill-acme"][..], &in_queue, &others].concat();
    assert_eq!(search(&mut world, "acme"), all);
    assert_eq!(search(&mut world, &job), [format!("job {job}")]);
    let (_, manager) = world.issue(json!({"grants": ["queues/for-*:manage"]}));
    assert_eq!(world.acting_as(manager, |world| search(world, "acme")), in_queue);
    let (_, stranger) = world.issue(json!({"grants": ["queues/for-*:put"]}));
    assert!(world.acting_as(stranger, |world| [search(world, "acme"), search(world, &job)].concat()).is_empty());
}

#[test]
fn a_search_goes_on_over_pages() {
    let mut world = World::new();
    (0..50).for_each(|number| drop(world.put(&format!("q{number}"), json!({"key": "wanted"}))));
    assert_eq!(search(&mut world, "wanted").len(), 50);
}

#[test]
fn lists_run_backwards_on_request() {
    let mut world = World::new();
    let jobs = world.ok("POST /v1/queues/q/jobs", (0..100).map(|_| json!({"group": "g"})).collect());
    world.claim("q", json!({"max": 30}));
    let mut expected = each(&jobs, "id").as_array().unwrap().clone();
    expected.reverse();
    for filter in ["", "&group=g"] {
        let (mut listed, mut cursor) = (Vec::new(), json!(""));
        while !cursor.is_null() {
            let mut page =
                world.get(&format!("/v1/queues/q/jobs?newest_first=true&limit=7{filter}&cursor={}", text(&cursor)));
            listed.extend_from_slice(each(&page["items"], "id").as_array().unwrap());
            cursor = page["next"].take();
        }
        assert_eq!(listed, expected);
    }
}

#[test]
fn a_resource_s_use_shows_who_had_it_in_the_period() {
    let mut world = World::new();
    world.ok("PUT /v1/pools/p", json!({"alive_timeout": "1d", "resources": [{"name": "a"}]}));
    let tickets = world.ok("POST /v1/pools/p/tickets", json!([{"user": "ada"}, {"user": "bob"}, {"user": "cy"}]));
    for ticket in &tickets.as_array().unwrap()[..2] {
        world.ok(&format!("DELETE /v1/tickets/{}", text(&ticket["id"])), Value::Null);
        world.pass("40m");
    }
    let holds = world.get("/v1/pools/p/usage")["resources"][0]["holds"].take();
    assert_eq!((each(&holds, "user"), each(&holds, "reason")), (json!(["bob", "cy"]), json!(["released", null])));
    let all = world.get("/v1/pools/p/usage?since=2026-12-31T00:00Z");
    assert_eq!(each(&all["resources"][0]["holds"], "user"), json!(["ada", "bob", "cy"]));
}

#[test]
fn a_job_that_is_behind_another_does_not_hide_that_the_queue_has_no_worker() {
    let mut world = World::new();
    world.ok("POST /v1/queues/q/jobs", json!([{"order_key": "k", "delay": "1h"}, {"order_key": "k"}]));
    assert_eq!(concerns(&mut world, "queues"), json!({}));
    world.put("q", json!({}));
    assert_eq!(concerns(&mut world, "queues"), json!({"q": ["stalled"]}));
}

#[test]
fn a_job_with_a_time_in_the_past_has_waited_only_since_it_was_put() {
    let mut world = World::new();
    world.ok("POST /v1/queues/q/jobs", json!([{"at": "2020-01-01T00:00Z"}, {"at": "2020-01-01T00:00Z"}]));
    world.pass("2s");
    world.claim("q", json!({}));
    let sample = samples(&mut world, "kind=queues")[0].take();
    assert_eq!(json!([sample["mean_wait"], sample["oldest_wait"]]), json!([2.0, 2.0]));
    assert_eq!(concerns(&mut world, "queues"), json!({}));
}

#[test]
fn a_search_finds_the_tokens_that_the_caller_could_revoke_by_user_and_by_id() {
    let mut world = World::new();
    let (_, gateway) = world.issue(json!({"user": "gw-li", "grants": ["mailboxes/li:read"]}));
    let (nameless, issuer) = world.issue(json!({"grants": ["tokens:issue"]}));
    assert_eq!(search(&mut world, "gw-"), ["token gw-li"]);
    assert_eq!(search(&mut world, &nameless), [format!("token {nameless}")]);
    assert!([gateway, issuer].into_iter().all(|token| world.acting_as(token, |world| search(world, "gw-")).is_empty()));
}
