//! What must be true of a pool after any calls at all, judged by a plain walk over its whole line.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};

use super::*;

const NAMES: [&str; 5] = ["a", "b", "c", "d", "e"];

fn pick(rng: &mut StdRng, choices: Value) -> Value {
    choices.as_array().unwrap().choose(rng).unwrap().clone()
}

fn array(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn act(world: &mut World, rng: &mut StdRng, live: &[Value]) {
    let id = live.choose(rng).map_or("none", |ticket| ticket["id"].as_str().unwrap());
    let name = NAMES.choose(rng).unwrap();
    let (line, body) = match rng.random_range(0..100) {
        0..32 => {
            let ticket = json!({
                "user": pick(rng, json!(["u", "v", "w", "x", null])), "key": pick(rng, json!([null, null, "1", "2"])),
                "labels": pick(rng, json!([null, null, {"chip": "arm"}, {"chip": "x86"}, {"name": name}])),
                "count": pick(rng, json!([1, 1, 1, 2, 3])), "priority": pick(rng, json!([0, 0, 0, 1])),
                "max_wait": pick(rng, json!([null, null, null, 20])),
            });
            ("POST /v1/pools/lab/tickets".to_owned(), ticket)
        }
        32..44 => (format!("DELETE /v1/tickets/{id}"), Value::Null),
        44..56 => (format!("POST /v1/tickets/{id}/heartbeat?wait={}", rng.random_range(0..20)), Value::Null),
        56..66 => (format!("POST /v1/tickets/{id}/confirm"), Value::Null),
        66..74 => {
            let labels = json!({"chip": pick(rng, json!(["arm", "x86"]))});
            (format!("PUT /v1/pools/lab/resources/{name}"), json!({"labels": labels, "enabled": rng.random_bool(0.8)}))
        }
        74 => (format!("DELETE /v1/pools/lab/resources/{name}"), Value::Null),
        75..79 => {
            let settings = json!({
                "attended": rng.random_bool(0.5), "per_user": pick(rng, json!([null, 1, 2, 3])),
                "on_conflict": pick(rng, json!(["keep", "replace"])), "max_hold": pick(rng, json!([null, 15])),
                "evict": pick(rng, json!([null, null, "always"])), "cleanup": pick(rng, json!([null, {"queue": "wipe"}])),
            });
            ("PUT /v1/pools/lab".to_owned(), settings)
        }
        79..87 => {
            for job in array(&world.claim("wipe", json!({"max": 5}))) {
                world.report(job, if rng.random_bool(0.8) { "complete" } else { "fail" }, json!({})).unwrap();
            }
            return;
        }
        87 => return world.restart_after("5s"),
        _ => return world.pass(&format!("{}ms", rng.random_range(1..8000))),
    };
    world.open(&line, body);
}

fn fits(ticket: &Value, resource: &Value) -> bool {
    let has = |label: &str| if label == "name" { &resource["name"] } else { &resource["labels"][label] };
    ticket["labels"].as_object().unwrap().iter().all(|(label, wanted)| has(label) == wanted)
}

fn count(ticket: &Value) -> usize {
    ticket["count"].as_u64().unwrap() as usize
}

/// Resources held or on offer, by user.
fn holdings(live: &[Value]) -> BTreeMap<String, usize> {
    let mut held = BTreeMap::new();
    for ticket in live.iter().filter(|ticket| !ticket["user"].is_null()) {
        *held.entry(text(&ticket["user"])).or_default() += array(&ticket["resources"]).len();
    }
    held
}

fn assert_one_holder_each(pool: &Value, live: &[Value]) {
    let mut holders = BTreeMap::new();
    for ticket in live.iter().filter(|ticket| ticket["state"] != "waiting") {
        assert_eq!(array(&ticket["resources"]).len(), count(ticket), "all or nothing: {ticket}");
        for resource in array(&ticket["resources"]) {
            assert_eq!(holders.insert(text(&resource["name"]), &ticket["id"]), None, "held twice: {resource}");
        }
    }
    let taken = array(&pool["resources"]).iter().filter(|resource| resource["state"] == "taken");
    assert_eq!(
        taken.map(|resource| (text(&resource["name"]), &resource["ticket"])).collect::<BTreeMap<_, _>>(),
        holders
    );
}

fn assert_nothing_idles(world: &World, pool: &Value, live: &[Value]) {
    let is_present =
        |ticket: &&Value| !world.core.state.tickets[text(&ticket["id"]).parse().unwrap()].presence.is_absent;
    let mut line: Vec<_> = live.iter().filter(|ticket| ticket["state"] == "waiting").collect();
    line.sort_by_key(|ticket| (-ticket["priority"].as_i64().unwrap(), text(&ticket["id"])));
    assert!(line.iter().enumerate().all(|(place, ticket)| ticket["ahead"] == place));

    let (held, limit) = (holdings(live), pool["per_user"].as_u64().map_or(usize::MAX, |limit| limit as usize));
    let in_service: Vec<_> =
        array(&pool["resources"]).iter().filter(|r| r["enabled"] == true && r["removed"] == false).collect();
    let mut free: Vec<_> = in_service.iter().filter(|resource| resource["state"] == "free").collect();
    // Those whose `per_user` is being kept for their own older request for several.
    let mut saving = BTreeSet::new();
    for ticket in line.into_iter().filter(is_present) {
        let user = ticket["user"].as_str().filter(|_| limit != usize::MAX);
        let is_allowed = user.is_none_or(|user| held[user] + count(ticket) <= limit);
        let could_have = free.iter().filter(|resource| fits(ticket, resource)).count() >= count(ticket);
        assert!(!(could_have && is_allowed && !saving.contains(&user)), "{ticket} is kept waiting in {pool}");
        if count(ticket) > 1 {
            if is_allowed && in_service.iter().filter(|resource| fits(ticket, resource)).count() >= count(ticket) {
                free.retain(|resource| !fits(ticket, resource));
            }
            saving.extend(user.map(Some));
        }
    }
    let told =
        live.iter().filter(|t| t["state"] == "holding" && !(t["confirm_by"].is_null() && t["ends_at"].is_null()));
    let wanted = live.iter().filter(|ticket| ticket["state"] == "waiting").filter(is_present).map(count).sum();
    assert!(pool["evict"] == "always" || told.count() <= wanted, "more holders are to make way than are needed");
}

proptest! {
    #![proptest_config(crate::tests::seeded(8))]

    #[test]
    fn no_resource_has_two_holders_no_user_too_many_and_none_idles_while_it_is_wanted(seed: u64) {
        let settings = json!({"alive_timeout": 25, "keep_place": 20, "answer_within": 6, "idle_after": 8});
        let (mut world, mut rng, mut live) = (lab(&NAMES, settings), StdRng::seed_from_u64(seed), Vec::new());
        let mut grants = BTreeSet::new();
        for _ in 0..500 {
            let before = holdings(&live);
            act(&mut world, &mut rng, &live);
            let pool = world.get("/v1/pools/lab");
            let list = |state| world.get(&format!("/v1/pools/lab/tickets?state={state}&limit=1000"))["items"].take();
            live = ["waiting", "offered", "holding"].map(list).iter().flat_map(array).cloned().collect();

            assert_one_holder_each(&pool, &live);
            for (user, held) in holdings(&live) {
                // A lower limit ends no hold.
                let is_within = pool["per_user"].as_u64().is_none_or(|limit| held as u64 <= limit);
                prop_assert!(is_within || held <= before.get(&user).copied().unwrap_or(0), "{} has {}", user, held);
            }
            assert_nothing_idles(&world, &pool, &live);
            grants.extend(live.iter().filter_map(|ticket| ticket["fence"].as_u64()));
        }
        prop_assert!(grants.len() > 10, "the line hardly moved");
    }
}
