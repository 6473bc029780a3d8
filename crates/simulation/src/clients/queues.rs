//! Producers, workers and an operator.

use anteroom_api::queues::{
    CancelJob, ClaimJobs, CompleteJob, DeleteJobs, DeleteQueue, FailJob, GetJob, ListJobs, PutJobs, ReleaseJob,
    RenewLease, RetryJob, RetryQueue, SetQueue,
};
use futures_util::future::{join, join_all};
use serde_json::{Value, json};

use super::{caller, notify, padded, payload, recall, remember, some, wait};
use crate::{
    dice::{between, maybe, percent, pick, spread},
    model::{list, text},
    network::ask,
    plan::{Bulk, EVENTS, FOR_GOOD, QUEUES},
    scheduler::{SECOND, sleep},
    world::world,
};

pub async fn set_up() {
    let plan = &world().plan;
    if plan.notifies {
        ask::<SetQueue>(&[EVENTS], "", json!({"keep_done": FOR_GOOD})).await;
    }
    for queue in QUEUES.into_iter().filter(|_| plan.has_jobs()) {
        let settings = json!({
            "timeout": plan.queue.timeout,
            "max_attempts": plan.queue.max_attempts,
            "backoff": {"first": "200ms", "max": "2s"},
            "concurrency": plan.queue.concurrency,
            "rate": plan.queue.rate.map(|max| json!({"max": max, "per": 2})),
            "keep_done": plan.keep_done,
            "notify": notify(),
        });
        ask::<SetQueue>(&[queue], "", settings).await;
    }
}

fn queue() -> &'static str {
    // Schedules and pools put their jobs in the second.
    if world().plan.nouns.queues && percent(65) { QUEUES[0] } else { QUEUES[1] }
}

fn new_job() -> Value {
    let key = maybe(15, pick(&["k", "l"]));
    json!({
        "payload": payload(),
        "delay": maybe(20, between(1..=5)),
        "priority": maybe(25, between(1..=2)),
        "group": maybe(25, pick(&["g", "h"])),
        "order_key": maybe(20, pick(&["o", "r"])),
        "on_conflict": key.and(maybe(50, "replace")),
        "key": key,
    })
}

pub async fn put() {
    let jobs = ask::<PutJobs>(&[queue()], &wait(15), some(new_job)).keyed(percent(60)).by(caller()).await;
    remember("job", &jobs);
}

pub async fn put_in_bulk() {
    let (count, bytes) = match world().plan.bulk {
        Some(Bulk::Records) => (600, 0),
        Some(Bulk::Bytes) => (5, 900_000),
        None => return,
    };
    let put = || {
        let jobs = (0..count).map(|_| json!({"payload": padded(bytes), "delay": 1})).collect();
        ask::<PutJobs>(&[QUEUES[0]], "", jobs).keyed(true).into_future()
    };
    sleep(spread(SECOND)).await;
    join(put(), put()).await;
}

pub async fn work() {
    let terms = json!({"max": pick(&[1, 1, 3]), "lease": maybe(60, between(1..=3))});
    let claimed = ask::<ClaimJobs>(&[queue()], &wait(70), terms).by(caller()).await;
    remember("job", &claimed["jobs"]);
    join_all(list(&claimed["jobs"]).iter().map(work_on)).await;
}

async fn work_on(job: &Value) {
    let (id, lease) = (text(&job["id"]), &[text(&job["lease"])]);
    loop {
        sleep(spread(5 * SECOND)).await;
        if percent(60) {
            break;
        }
        ask::<RenewLease>(lease, "", json!({"progress": maybe(30, between(0..=9))})).on_job(id).await;
    }
    let report = match between(0..=9) {
        0..=3 => {
            let then = maybe(30, json!([{"queue": QUEUES[1], "payload": payload()}]));
            ask::<CompleteJob>(lease, "", json!({"result": maybe(50, payload()), "then": then})).on_job(id)
        }
        4 => ask::<ClaimJobs>(&[QUEUES[0]], "", json!({"max": 0, "complete": lease})),
        5 | 6 => ask::<FailJob>(lease, "", json!({"error": payload(), "retry": percent(80)})).on_job(id),
        7 => ask::<ReleaseJob>(lease, "", Value::Null).on_job(id),
        // The worker dies.
        _ => return,
    };
    report.await;
}

pub async fn manage() {
    let (deletes, queue) = (world().plan.deletes, &[queue()]);
    let call = match (between(0..=11), recall("job")) {
        (0 | 1, Some(id)) => ask::<GetJob>(&[&id], &wait(30), Value::Null),
        (2 | 3, Some(id)) => ask::<CancelJob>(&[&id], "", Value::Null),
        (4, Some(id)) => ask::<RetryJob>(&[&id], "", Value::Null),
        (5, _) if percent(40) => ask::<RetryQueue>(queue, "", Value::Null),
        (6, _) if deletes => ask::<DeleteQueue>(queue, "", Value::Null),
        (7, _) if deletes => {
            ask::<DeleteJobs>(queue, pick(&["state=ready", "state=running", "state=done", "state=dead"]), Value::Null)
        }
        _ => ask::<ListJobs>(queue, "limit=200", Value::Null),
    };
    call.await;
}
