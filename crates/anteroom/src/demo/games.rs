//! Schedules and queues: games start and finish on time, their players get mail, and a partner is often down.

use anteroom_api::{Json, queues::NewJob};
use anteroom_client::{Done, Failed, Task};
use anyhow::Result;
use serde_json::{Value, json};

use super::stage::{Api, Stage, one_of, pause};

pub async fn open(stage: &mut Stage) -> Result<()> {
    let digest = json!({"cron": "0 8 * * MON", "time_zone": "Europe/Berlin", "target": {"queue": "emails"}});
    let setup = json!({"queues": {"partner-notices": {"max_attempts": 2}}, "schedules": {"weekly-digest": digest}});
    stage.api.put("setup", setup).await?;
    stage.cast(publish);
    stage.worker("games", 1, apply_step);
    stage.worker("emails", 3, |_| async {
        pause(0.1..0.5).await;
        Done::with("sent")
    });
    stage.worker("partner-notices", 1, |_| async {
        if rand::random_bool(0.4) { Err(Failed::new("the partner answered 503")) } else { Ok(Done::default()) }
    });
    Ok(())
}

async fn publish(api: Api, round: u64) -> Result<()> {
    let game = round + 1;
    let steps = json!([{"name": "start", "delay": 5}, {"name": "finish", "delay": rand::random_range(15..90)}]);
    let schedule = json!({"target": {"queue": "games"}, "payload": {"game": game}, "steps": steps});
    api.put(&format!("schedules/game-{game}"), schedule).await?;

    let school = one_of(&["north-school", "south-school", "evening-class"]);
    let invite =
        |player| json!({"payload": {"to": format!("player-{player}@example.com"), "game": game}, "group": school});
    api.post("queues/emails/jobs", (0..rand::random_range(20..200)).map(invite).collect()).await?;
    pause(5.0..25.0).await;
    Ok(())
}

async fn apply_step(task: Task<Value>) -> Result<Done, Failed> {
    let source: Value = task.source.unwrap_or_default().read()?;
    if source["step"] != "finish" {
        return Ok(Done::default());
    }
    Ok(Done::default().then("partner-notices".parse()?, NewJob::from(Json::of(&task.payload)?)))
}
