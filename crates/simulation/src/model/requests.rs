//! What a request makes: all of it or nothing, once under a key, with the bytes that were sent, and with its events.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{Call, Model, Noun, Object, Verdict, list, number, text};
use crate::plan::EVENTS;

const KEY_SECONDS: u64 = 600;

/// The calls that carried each request, in order.
fn repeats<'a>(model: &Model<'a>, names: &[&str]) -> BTreeMap<u64, Vec<&'a Call>> {
    let mut repeats = BTreeMap::<_, Vec<_>>::new();
    for call in names.iter().flat_map(|name| model.named(name)) {
        repeats.entry(call.request.number).or_default().push(call);
    }
    repeats
}

/// A payload without its padding.
fn mark(payload: &Value) -> &str {
    text(payload).split('.').next().unwrap_or_default()
}

pub fn check(model: &Model<'_>) -> Verdict {
    check_keys(model)?;
    check_payloads(model)?;
    check_events(model)
}

fn is_under_one_key(model: &Model<'_>, calls: &[&Call]) -> bool {
    calls[0].request.has_key && !model.clock.may_have_passed(KEY_SECONDS, calls[0].sent, calls[calls.len() - 1].sent)
}

fn check_keys(model: &Model<'_>) -> Verdict {
    let ids = |call: &Call| list(call.answer()).iter().map(|item| item["id"].clone()).collect::<Vec<_>>();
    for calls in repeats(model, &["PutJobs", "SendMessages", "JoinPool", "AddDocument"]).values() {
        let answered: Vec<_> = calls.iter().filter(|call| call.is_answered()).collect();
        for pair in answered.windows(2).filter(|_| is_under_one_key(model, calls)) {
            require!(ids(pair[0]) == ids(pair[1]), "a repeat gets the same objects", "{} and {}", pair[0], pair[1]);
        }
        let gone = calls.iter().find(|call| call.refusal() == Some("gone") && is_under_one_key(model, calls));
        require!(
            gone.is_none() || model.plan.deletes || calls[0].request.name == "AddDocument",
            "what a key names is kept",
            "{}",
            calls[0]
        );
    }
    Ok(())
}

fn check_payloads(model: &Model<'_>) -> Verdict {
    let mut made = BTreeMap::<_, Vec<&Object<'_>>>::new();
    for object in model.objects.values().filter(|object| object.place != EVENTS && object.field("source").is_null()) {
        if object.field("payload").is_string() {
            made.entry(mark(object.field("payload"))).or_default().push(object);
        }
    }
    // Only then has every payload been read.
    let is_complete = model.plan.keeps_everything() && model.objects.len() <= 100;
    for calls in repeats(model, &["PutJobs", "SendMessages", "CompleteJob"]).values() {
        let (first, last) = (calls[0], calls[calls.len() - 1]);
        let is_report = first.request.name == "CompleteJob";
        let items = list(if is_report { &first.request.body["then"] } else { &first.request.body });
        let runs = calls.iter().filter(|call| call.may_have_run()).count();
        let most = if is_report || is_under_one_key(model, calls) { runs.min(1) } else { runs };
        let mut copies = BTreeSet::new();
        for (place, item) in items.iter().enumerate() {
            let objects = made.remove(mark(&item["payload"])).unwrap_or_default();
            require!(objects.len() <= most, "a request takes effect once", "{first} made {}", objects[most]);
            for object in &objects {
                require!(*object.field("payload") == item["payload"], "payloads keep their bytes", "{object}");
                let missed =
                    object.misses.iter().find(|miss| last.sent < miss.sent && object.seen_after(miss).count() > 0);
                require!(missed.is_none(), "a commit that was absent stays absent", "{object} came late, from {last}");
            }
            // A job's key may find another job in its place.
            if !item["key"].is_null() && first.request.name == "PutJobs" {
                continue;
            }
            copies.insert(objects.len());
            for call in calls.iter().filter(|call| call.is_answered()) {
                require!(!is_complete || !objects.is_empty(), "what is acknowledged is kept", "item {place} of {call}");
                let answered = list(call.answer()).get(place).filter(|_| !is_report);
                let payload = answered.map(|item| model.objects[text(&item["id"])].field("payload"));
                require!(
                    payload.is_none_or(|payload| payload.is_null() || *payload == item["payload"]),
                    "payloads keep their bytes",
                    "item {place} of {call}"
                );
            }
        }
        require!(!is_complete || copies.len() <= 1, "a batch is applied wholly or not at all", "{first}");
    }
    let strange: Vec<_> = made.values().flatten().map(ToString::to_string).collect();
    require!(strange.is_empty(), "payloads keep their bytes", "nobody sent {strange:?}");
    Ok(())
}

fn check_events(model: &Model<'_>) -> Verdict {
    let mut events = BTreeMap::<_, u64>::new();
    for event in model.all(Noun::Job).filter(|job| job.place == EVENTS).map(|job| job.field("payload")) {
        *events.entry((text(&event["data"]["id"]), text(&event["type"]).to_owned())).or_default() += 1;
    }
    for object in model.objects.values().filter(|object| object.place != EVENTS && model.plan.notifies) {
        let last = object.last();
        let count = |state: &str| events.get(&(object.id, format!("{}.{state}", object.noun))).copied().unwrap_or(0);
        let endings: &[&str] = match object.noun {
            Noun::Job => &["done", "cancelled"],
            Noun::Message => &["acked", "failed", "expired", "replaced", "cancelled"],
            Noun::Ticket => &["ended"],
            Noun::Document => &["ready"],
        };
        let total: u64 = endings.iter().map(|state| count(state)).sum();
        require!(total <= 1, "an ending raises one event", "{object} raised {total}");
        // Deleting a queue or a mailbox takes its `notify` away.
        if endings.contains(&last.state) && !model.plan.deletes && !model.plan.sheds_history() {
            require!(count(last.state) == 1, "an ending raises one event", "{object} is {last}, and raised none");
        }
        if object.noun == Noun::Job && last.call.sent > model.history.audit_from && last.state == "dead" {
            require!(
                total == 0,
                "an event tells the truth",
                "{object} is {last} at attempt {}",
                number(&last.item["attempt"])
            );
        }
    }
    Ok(())
}
