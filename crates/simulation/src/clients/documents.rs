//! Uploaders, an operator, and the server's own part: converting, and removing files.
//!
//! There are no files. The model tells from the calls which ones there would be.

use anteroom_api::{
    Id,
    documents::{
        ConversionError, ConversionErrorCode, DeleteDocument, GetDocument, ListDocuments, RetryDocument, Upload,
    },
};
use anteroom_core::{
    AbandonUpload, AddDocument, AwaitLeftovers, BeginUpload, ConversionReport, ForgetLeftovers, MayStore,
    ReportConversion, TakeConversion,
};
use futures_util::future::{Either, select};
use serde_json::{Value, json};

use super::{caller, next_number, recall, remember, wait};
use crate::{
    dice::{between, percent, pick, spread},
    model::{list, text},
    network::{ask, own, show},
    plan::EVENTS,
    scheduler::{SECOND, sleep},
    world::world,
};

pub async fn upload() {
    let mut query = format!("name=d{}&owner={}&{}", next_number(), pick(&["ada", "bo"]), wait(15));
    if percent(20) {
        query += "&key=k";
    }
    if world().plan.notifies {
        query += &format!("&notify=queue:{EVENTS}");
    }
    let upload: Upload = serde_urlencoded::from_str(&query).unwrap();
    let announced = upload.clone();
    let begin = move || BeginUpload { upload: announced.clone(), is_form: false };
    let reserved = own("BeginUpload", "", Value::Null, begin, show).await;
    let Some(name) = reserved.as_str() else { return };
    let id: Id = name.parse().unwrap();
    sleep(spread(2 * SECOND)).await;
    if percent(90) && *own("MayStore", name, Value::Null, move || MayStore(id), show).await == true {
        let add = move || AddDocument { id, upload: upload.clone(), size: 1, sha256: [0; 32] };
        remember("document", &*own("AddDocument", "", json!(query), add, show).keyed(percent(50)).by(caller()).await);
    }
    own("AbandonUpload", name, Value::Null, move || AbandonUpload(id), show).await;
}

pub async fn serve() {
    if percent(80) {
        convert_one(false).await;
    } else {
        clear_leftovers().await;
    }
}

/// Returns whether there was one.
pub async fn convert_one(is_diligent: bool) -> bool {
    let take = own(
        "TakeConversion",
        "",
        Value::Null,
        || TakeConversion,
        |taken| taken.map_or(Value::Null, |taken| json!({"id": taken.id, "lease": taken.lease, "state": "converting"})),
    );
    let taken = take.await;
    let Some(id) = taken["id"].as_str() else { return false };
    let lease = text(&taken["lease"]).parse().unwrap();
    let outcome = if is_diligent { "ready" } else { pick(&["ready", "ready", "setback", "hopeless", "none"]) };
    let report = move || {
        let error = ConversionError { code: ConversionErrorCode::Corrupt, detail: outcome.to_owned() };
        let report = match outcome {
            "ready" => ConversionReport::Ready { pages: 2, format: "pdf".to_owned() },
            "setback" => ConversionReport::Setback(error),
            _ => ConversionReport::Hopeless(error),
        };
        ReportConversion { lease, report }
    };
    sleep(spread(3 * SECOND)).await;
    if outcome != "none" {
        own("ReportConversion", id, json!({"outcome": outcome, "lease": lease}), report, show).await;
    }
    true
}

/// Returns whether there were any.
pub async fn clear_leftovers() -> bool {
    let call = own("AwaitLeftovers", "", Value::Null, || AwaitLeftovers, show).into_future();
    let Either::Left((answer, _)) = select(call, Box::pin(sleep(SECOND))).await else { return false };
    let ids: Vec<Id> = list(&answer).iter().map(|id| text(id).parse().unwrap()).collect();
    sleep(spread(SECOND)).await;
    own("ForgetLeftovers", "", (*answer).clone(), move || ForgetLeftovers(ids.clone()), show).await;
    !list(&answer).is_empty()
}

pub async fn manage() {
    let call = match (between(0..=5), recall("document")) {
        (0, Some(id)) => ask::<GetDocument>(&[&id], &wait(30), Value::Null),
        (1, Some(id)) => ask::<DeleteDocument>(&[&id], "", Value::Null),
        (2, Some(id)) => ask::<RetryDocument>(&[&id], "", Value::Null),
        _ => ask::<ListDocuments>(&[], "limit=200", Value::Null),
    };
    call.await;
}
