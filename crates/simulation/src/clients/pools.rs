//! Visitors, the device that checks their passes, and an operator.

use anteroom_api::pools::{
    ConfirmTicket, DeletePool, DeleteResource, EndTicket, GetTicket, JoinPool, ListTickets, RenewTicket, SetPool,
    SetResource,
};
use anteroom_core::CheckPass;
use serde_json::{Value, json};

use super::{caller, notify, recall, remember, wait};
use crate::{
    dice::{between, maybe, percent, pick, spread},
    model::text,
    network::{Ask, ask, own, show},
    plan::{POOL, QUEUES},
    scheduler::{SECOND, sleep},
    world::world,
};

/// A resource's name begins with its kind.
const RESOURCES: [&str; 4] = ["x1", "y1", "x2", "y2"];

pub async fn set_up() {
    let pool = &world().plan.pool;
    let resources = RESOURCES[..pool.resources as usize].iter();
    let resources: Value = resources.map(|name| json!({"name": name, "labels": {"kind": &name[..1]}})).collect();
    let settings = json!({
        "resources": resources,
        "attended": pool.is_attended,
        "per_user": pool.per_user,
        "alive_timeout": pool.alive_timeout,
        "keep_place": 4,
        "answer_within": 1,
        "idle_after": pool.is_attended.then_some(2),
        "max_hold": pool.max_hold,
        "evict": if pool.evicts_always { "always" } else { "when_wanted" },
        "cleanup": pool.cleans_up.then(|| json!({"queue": QUEUES[1]})),
        "notify": notify(),
    });
    ask::<SetPool>(&[POOL], "", settings).await;
}

pub async fn visit() {
    let wish = json!({
        "user": pick(&["ada", "bo", "cy", "di", "ed"]),
        "key": maybe(20, "k"),
        "on_conflict": maybe(25, "replace"),
        "labels": maybe(30, json!({"kind": pick(&["x", "y"])})),
        "count": maybe(15, 2),
        "priority": maybe(15, 1),
        "max_wait": maybe(15, between(0..=3)),
    });
    let mut ticket = ask::<JoinPool>(&[POOL], &wait(30), wish).keyed(percent(60)).by(caller()).await;
    remember("ticket", &ticket);
    let Some(id) = ticket["id"].as_str().map(str::to_owned) else { return };
    let is_attentive = percent(60);
    while world().is_stormy.get() && ticket["state"] != "ended" && percent(80) {
        sleep(spread(3 * SECOND)).await;
        if ticket["pass"].is_string() && percent(40) {
            check_pass(&ticket).await;
        } else if is_attentive && ticket["confirm_by"].is_string() {
            ticket = ask::<ConfirmTicket>(&[&id], "", Value::Null).await;
        } else {
            ticket = ask::<RenewTicket>(&[&id], &wait(60), Value::Null).await;
        }
    }
    // The others just fall silent.
    if percent(75) {
        ask::<EndTicket>(&[&id], "", Value::Null).await;
        if ticket["pass"].is_string() && percent(30) {
            check_pass(&ticket).await;
        }
    }
}

fn check_pass(ticket: &Value) -> Ask {
    let (resource, pass) = (text(&ticket["resources"][0]["name"]).to_owned(), text(&ticket["pass"]).to_owned());
    let check = move || CheckPass {
        pool: POOL.parse().unwrap(),
        resource: resource.parse().unwrap(),
        pass: pass.parse().unwrap(),
        is_active: false,
    };
    own("CheckPass", text(&ticket["id"]), Value::Null, check, show)
}

pub async fn manage() {
    let plan = &world().plan;
    let resource = pick(&RESOURCES[..plan.pool.resources as usize]);
    let call = match (between(0..=11), recall("ticket")) {
        (0, Some(id)) => ask::<GetTicket>(&[&id], &wait(30), Value::Null),
        (1, Some(id)) => ask::<EndTicket>(&[&id], "revoke=true", Value::Null),
        (2 | 3, _) => {
            let changes = json!({"enabled": percent(70), "labels": {"kind": &resource[..1]}});
            ask::<SetResource>(&[POOL, resource], "", changes)
        }
        (4, _) if percent(30) => ask::<DeleteResource>(&[POOL, resource], "", Value::Null),
        (5, _) => {
            if plan.deletes {
                ask::<DeletePool>(&[POOL], "", Value::Null).await;
            }
            return set_up().await;
        }
        _ => ask::<ListTickets>(&[POOL], "limit=200", Value::Null),
    };
    call.await;
}
