//! Senders, readers and an operator.

use anteroom_api::mailboxes::{
    AckMessage, AckMessages, CancelMessage, DeleteMailbox, GetMessage, ListMessages, ReadMessages, SendMessages,
    SetMailbox,
};
use serde_json::{Value, json};

use super::{caller, notify, payload, recall, remember, some, wait};
use crate::{
    dice::{any, between, maybe, percent, pick, spread},
    model::{list, text},
    network::ask,
    plan::MAILBOXES,
    scheduler::{SECOND, sleep},
    world::world,
};

pub async fn set_up() {
    let plan = &world().plan;
    for mailbox in MAILBOXES {
        let settings = json!({
            "max_depth": plan.mailbox.max_depth,
            "when_full": if plan.mailbox.drops_oldest { "drop_oldest" } else { "refuse" },
            "offline_after": 2,
            "keep_done": plan.keep_done,
            "notify": notify(),
        });
        ask::<SetMailbox>(&[mailbox], "", settings).await;
    }
}

fn new_message() -> Value {
    json!({
        "payload": payload(),
        "ttl": pick(&[1, 4, 3600]),
        "key": maybe(20, pick(&["k", "l"])),
        "max_deliveries": pick(&[1, 3, 10]),
    })
}

pub async fn send() {
    let send = ask::<SendMessages>(&[pick(&MAILBOXES)], &wait(20), some(new_message));
    remember("message", &*send.keyed(percent(60)).by(caller()).await);
}

/// A device from its start until it reboots, and so forgets its cursor.
pub async fn read(mailbox: &str) {
    let mut ack = if percent(10) { "auto".to_owned() } else { String::new() };
    while world().is_stormy.get() && percent(80) {
        let query = format!("ack={ack}&max={}&{}", pick(&[1, 3, 100]), wait(70));
        let delivery = ask::<ReadMessages>(&[mailbox], &query, Value::Null).by(caller()).await;
        sleep(spread(3 * SECOND)).await;
        let Some(cursor) = delivery["cursor"].as_str() else { continue };
        match (between(0..=5), any(&list(&delivery["messages"]).iter().collect::<Vec<_>>())) {
            (0 | 1, Some(message)) => {
                let word = if percent(75) { json!({"reply": payload()}) } else { json!({"error": payload()}) };
                ask::<AckMessage>(&[text(&message["id"])], "", word).await;
            }
            (2, Some(_)) => _ = ask::<AckMessages>(&[mailbox], "", json!({"cursor": cursor})).await,
            _ => {}
        }
        if percent(80) {
            cursor.clone_into(&mut ack);
        }
    }
}

pub async fn manage() {
    let mailbox = pick(&MAILBOXES);
    let call = match (between(0..=8), recall("message")) {
        (0 | 1, Some(id)) => ask::<GetMessage>(&[&id], &wait(30), Value::Null),
        (2 | 3, Some(id)) => ask::<CancelMessage>(&[&id], "", Value::Null),
        (4, _) => ask::<ReadMessages>(&[mailbox], "peek=true", Value::Null),
        (5, _) if world().plan.deletes => ask::<DeleteMailbox>(&[mailbox], "", Value::Null),
        _ => ask::<ListMessages>(&[], &format!("mailbox={mailbox}&limit=200"), Value::Null).about(mailbox),
    };
    call.await;
}
