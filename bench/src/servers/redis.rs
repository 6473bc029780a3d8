use std::process::Command;

use anyhow::Result;

use super::Peer;
use crate::net::{Wire, resp};
use crate::options::{Options, in_target};

const PROGRAM: &str = "tools/redis/bin/redis-server";

/// Snapshots and log rewrites are off in Redis's favour: their forks would take a core from it.
const SETTINGS: &[(&str, &str)] =
    &[("appendonly", "yes"), ("appendfsync", "always"), ("save", ""), ("auto-aof-rewrite-percentage", "0")];

pub async fn start(options: &Options, extra: &[(&str, &str)]) -> Result<Peer> {
    let mut redis = Peer::start(options, |address, folder| {
        let mut command = Command::new(in_target(PROGRAM)?);
        command.args(["--bind", &address.ip().to_string(), "--port", &address.port().to_string(), "--dir"]).arg(folder);
        for (name, value) in SETTINGS.iter().chain(extra) {
            command.arg(format!("--{name}")).arg(value);
        }
        Ok(command)
    })
    .await?;
    let address = redis.address;
    redis.process.wait_until(async || resp::call(&mut Wire::connect(address).await?, &["PING"]).await).await?;
    Ok(redis)
}

pub fn describe(extra: &[(&str, &str)]) -> Result<String> {
    let show = |(name, value): &(&str, &str)| format!("`{name} {}`", if value.is_empty() { "\"\"" } else { value });
    let settings: Vec<_> = SETTINGS.iter().chain(extra).map(show).collect();
    Ok(format!("Redis {} with {}", super::version(&in_target(PROGRAM)?, "--version", "v=")?, settings.join(", ")))
}
