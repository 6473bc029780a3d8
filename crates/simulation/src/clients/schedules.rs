//! Servers that move, fire and delete the same timers, with rising revisions.

use anteroom_api::schedules::{CancelSchedule, FireSchedule, GetSchedule, SetSchedule};
use serde_json::{Value, json};

use super::{caller, next_number, payload, wait};
use crate::{
    dice::{between, maybe, percent, pick, spread},
    network::ask,
    plan::{MAILBOXES, QUEUES, SCHEDULES},
    scheduler::{SECOND, sleep},
};

const STEPS: [&str; 3] = ["one", "two", "three"];

fn target() -> Value {
    if percent(70) { json!({"queue": QUEUES[1]}) } else { json!({"mailbox": MAILBOXES[0], "ttl": maybe(50, 3)}) }
}

fn definition() -> Value {
    let mut definition = json!({"target": target(), "payload": payload(), "revision": next_number()});
    match between(0..=5) {
        0 | 1 => definition["delay"] = between(0..=3).into(),
        2 | 3 => {
            let step = |name| json!({"name": name, "delay": between(0..=1), "target": maybe(20, target())});
            definition["steps"] = STEPS.into_iter().map(step).collect();
        }
        4 => (definition["every"], definition["missed"]) = (between(1..=2).into(), pick(&["once", "skip"]).into()),
        _ => (definition["cron"], definition["time_zone"]) = ("*/2 * * * * *".into(), "UTC".into()),
    }
    definition
}

pub async fn manage() {
    let name = &[pick(&SCHEDULES)];
    let call = match between(0..=7) {
        0..=2 => ask::<SetSchedule>(name, &wait(10), definition()),
        3 => ask::<CancelSchedule>(name, &format!("revision={}", next_number()), Value::Null),
        4 => ask::<FireSchedule>(name, "", json!({"step": maybe(50, pick(&STEPS))})),
        _ => ask::<GetSchedule>(name, &wait(30), Value::Null),
    };
    // Lets another overtake it.
    sleep(spread(2 * SECOND)).await;
    call.by(caller()).await;
}
