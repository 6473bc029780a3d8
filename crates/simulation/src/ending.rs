//! Once the faults have stopped, diligent workers must be able to finish everything.

use std::rc::Rc;

use anteroom_api::{
    documents::{DeleteDocument, ListDocuments},
    mailboxes::{DeleteMailbox, GetMessage, ListMessages, ReadMessages},
    pools::{DeletePool, GetPool, ListTickets},
    queues::{ClaimJobs, DeleteQueue, GetJob, ListJobs, PutJobs},
    schedules::{CancelSchedule, ListSchedules},
    tokens::{ListTokens, RevokeToken},
};
use serde_json::{Value, json};

use crate::{
    clients::{documents, payload},
    machine,
    model::{is_unfinished, list, text},
    network::{Ask, LATEST_COPY, ask},
    plan::{EVENTS, MAILBOXES, POOL, QUEUES},
    scheduler::{MINUTE, SECOND, sleep},
    world::world,
};

/// Each lets the longest timeout pass. A job of a schedule may need one for each step before it.
const MOST_ROUNDS: usize = 12;

pub async fn finish_all_work() {
    let world = world();
    // Long enough for the last late request, slow commit and reload.
    sleep(LATEST_COPY + 30 * SECOND).await;
    machine::await_server().await;
    world.history.borrow_mut().calm_from = world.moment();
    // Nothing but the engine's timer and committer can answer this.
    ask::<ClaimJobs>(&["nobody's"], "wait=3s", Value::Null).await;
    if world.plan.has_jobs() {
        ask::<PutJobs>(&[QUEUES[0]], "", json!({"payload": payload()})).await;
    }
    for schedule in list(&schedules().await["items"]).iter().filter(|schedule| !schedule["runs"].is_null()) {
        ask::<CancelSchedule>(&[text(&schedule["name"])], "revision=1000000", Value::Null).await;
    }
    // Due times follow the wall clock.
    let set_back = world.history.borrow().clock_steps.iter().map(|(_, micros)| micros.unsigned_abs()).sum::<u64>();
    for round in 0..MOST_ROUNDS {
        sleep(if round == 0 { MINUTE } else { 20 * MINUTE + set_back }).await;
        work().await;
        if !survey().await.iter().flat_map(|page| list(&page["items"])).any(is_unfinished) {
            break;
        }
    }

    machine::crash("last crash");
    machine::await_server().await;
    world.history.borrow_mut().audit_from = world.moment();
    for page in survey().await {
        for item in list(&page["items"]).iter().take(100) {
            if item.get("queue").is_some() {
                ask::<GetJob>(&[text(&item["id"])], "", Value::Null).await;
            } else if item.get("mailbox").is_some() {
                ask::<GetMessage>(&[text(&item["id"])], "", Value::Null).await;
            }
        }
    }
    if world.plan.nouns.pools {
        ask::<GetPool>(&[POOL], "", Value::Null).await;
    }
}

fn queues() -> Vec<&'static str> {
    let plan = &world().plan;
    QUEUES.into_iter().filter(|_| plan.has_jobs()).chain(plan.notifies.then_some(EVENTS)).collect()
}

fn mailboxes() -> impl Iterator<Item = &'static str> {
    MAILBOXES.into_iter().filter(|_| world().plan.has_messages())
}

fn schedules() -> Ask {
    ask::<ListSchedules>(&[], "", Value::Null)
}

async fn work() {
    if world().plan.nouns.documents {
        while documents::convert_one(true).await {}
        while documents::clear_leftovers().await {}
    }
    for mailbox in mailboxes() {
        let read = || ask::<ReadMessages>(&[mailbox], "ack=auto&max=1000", Value::Null);
        while !list(&read().await["messages"]).is_empty() {}
    }
    // The readers go offline, which raises events.
    sleep(5 * SECOND).await;
    for queue in queues() {
        let (mut done, mut is_held_back) = (Vec::new(), false);
        loop {
            let wait = if is_held_back { "wait=3s" } else { "" };
            let claimed = ask::<ClaimJobs>(&[queue], wait, json!({"max": 1000, "complete": done})).await;
            done = list(&claimed["jobs"]).iter().map(|job| job["lease"].clone()).collect();
            is_held_back = !is_held_back && claimed["held_back"] == true;
            if done.is_empty() && !is_held_back {
                break;
            }
        }
    }
}

/// Lists everything.
async fn survey() -> Vec<Rc<Value>> {
    let (nouns, mut pages) = (&world().plan.nouns, Vec::new());
    let mut page_through = async |call: &dyn Fn(&str) -> Ask| {
        let mut query = "limit=1000".to_owned();
        loop {
            let page = call(&query).await;
            pages.push(Rc::clone(&page));
            let Some(next) = page["next"].as_str() else { break };
            query = format!("limit=1000&cursor={next}");
        }
    };
    for queue in queues() {
        page_through(&|query| ask::<ListJobs>(&[queue], query, Value::Null)).await;
    }
    for name in mailboxes() {
        page_through(&|query| ask::<ListMessages>(&[], &format!("mailbox={name}&{query}"), Value::Null).about(name))
            .await;
    }
    if nouns.pools {
        page_through(&|query| ask::<ListTickets>(&[POOL], query, Value::Null)).await;
    }
    if nouns.documents {
        page_through(&|query| ask::<ListDocuments>(&[], query, Value::Null)).await;
    }
    if nouns.schedules {
        page_through(&|_| schedules()).await;
    }
    pages
}

/// Shows that nothing leaks: neither a record, nor bytes of the log.
pub async fn delete_everything() {
    let world = world();
    ask::<DeletePool>(&[POOL], "", Value::Null).await;
    for document in list(&ask::<ListDocuments>(&[], "limit=1000", Value::Null).await["items"]) {
        ask::<DeleteDocument>(&[text(&document["id"])], "", Value::Null).await;
    }
    while documents::clear_leftovers().await {}
    for token in list(&ask::<ListTokens>(&[], "limit=1000", Value::Null).await["items"]) {
        ask::<RevokeToken>(&[text(&token["id"])], "", Value::Null).await;
    }
    for mailbox in MAILBOXES {
        ask::<DeleteMailbox>(&[mailbox], "", Value::Null).await;
    }
    for queue in QUEUES.into_iter().chain([EVENTS]) {
        ask::<DeleteQueue>(&[queue], "", Value::Null).await;
    }
    // A schedule is remembered for 30 days.
    sleep(32 * 24 * 60 * MINUTE).await;

    let records = machine::server().expect("nothing crashes any more").engine.records().unwrap();
    // The settings of documents, and their queue, cannot be deleted.
    if records > if world.plan.nouns.documents { 2 } else { 0 } {
        world.fail("what is deleted leaves no record", format!("{records} records are left"));
    }
    // Records and payloads each have their slack, and the newest segment of payloads stays.
    let (size, allowed) = (world.machine.disk.size() as u64, 2 * world.plan.log_slack + (68 << 10));
    if size > allowed {
        world.fail("the log shrinks with its data", format!("{size} bytes are left, and {allowed} allowed"));
    }
    world.note("emptied log");
}
