//! A pool: twelve students share eight instruments, which are reset after each visit.

use anteroom_client::Done;
use anyhow::{Result, ensure};
use serde_json::json;

use super::stage::{Api, Stage, field, pause};

const STUDENTS: [&str; 12] =
    ["amara", "bo", "chen", "dilan", "elif", "farid", "greta", "hana", "ivan", "jun", "kofi", "lucia"];

/// Returns the link with which the visitor joins the line.
pub async fn open(stage: &mut Stage) -> Result<String> {
    let resources: Vec<_> = (1..=8).map(|number| json!({"name": format!("scope-{number}")})).collect();
    let settings = json!({
        "attended": true,
        "answer_within": "30s",
        "idle_after": "1m",
        "cleanup": {"queue": "instrument-resets"},
        "resources": resources,
    });
    stage.api.put("pools/lab", settings).await?;
    // All join before the link is shown, so that the visitor finds a line. Their actors rejoin these tickets.
    stage.api.post("pools/lab/tickets", STUDENTS.iter().map(|user| json!({"user": user})).collect()).await?;
    for user in STUDENTS {
        stage.cast(move |api, _| visit(api, user));
    }
    stage.worker("instrument-resets", 2, |_| async {
        pause(0.5..2.0).await;
        Ok(Done::default())
    });
    stage.api.link("wait/lab", "pools/lab:join").await
}

async fn visit(api: Api, user: &str) -> Result<()> {
    let mut ticket = api.post("pools/lab/tickets", json!({"user": user})).await?;
    let path = format!("tickets/{}", field(&ticket, "id")?);
    while ticket["state"] != "holding" {
        ensure!(ticket["state"] != "ended", "the ticket has ended");
        let next = if ticket["state"] == "offered" {
            pause(0.5..2.0).await;
            format!("{path}/confirm")
        } else {
            format!("{path}/heartbeat?wait=25s&after={}", field(&ticket, "version")?)
        };
        ticket = api.post(&next, json!({})).await?;
    }
    // Shorter than `idle_after`, so that a student needs no further sign of life.
    pause(10.0..55.0).await;
    api.delete(&path).await?;
    pause(1.0..5.0).await;
    Ok(())
}
