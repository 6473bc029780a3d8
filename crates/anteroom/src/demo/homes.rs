//! Mailboxes: phones send commands to their homes, one of whose gateways is unplugged.

use anteroom_api::{Json, Name};
use anyhow::Result;
use serde_json::json;

use super::stage::{Api, Stage, one_of, pause};

const CONNECTED: [&str; 4] = ["home-garcia", "home-li", "home-novak", "home-okafor"];
const UNPLUGGED: &str = "home-tanaka";

pub fn open(stage: &mut Stage) {
    for home in CONNECTED {
        stage.cast(move |api, _| gateway(api, home));
        stage.cast(move |api, _| phone(api, home, 3.0));
    }
    stage.cast(|api, _| phone(api, UNPLUGGED, 90.0));
}

async fn phone(api: Api, home: &str, longest_pause: f64) -> Result<()> {
    let light = one_of(&["hall", "kitchen", "porch"]);
    // The key lets a newer command for a light replace one that still waits.
    let command = json!({"payload": {"light": light, "on": rand::random::<bool>()}, "key": light});
    api.post(&format!("mailboxes/{home}/messages"), command).await?;
    pause(0.5..longest_pause).await;
    Ok(())
}

async fn gateway(api: Api, home: &str) -> Result<()> {
    let mut reader = api.0.reader(home.parse::<Name>().map_err(anyhow::Error::msg)?);
    loop {
        let command = reader.next().await?;
        pause(0.02..0.2).await;
        reader.reply(&command, Json::of("done")?).await?;
    }
}
