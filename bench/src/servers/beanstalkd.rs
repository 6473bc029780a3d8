use std::process::Command;

use anyhow::Result;

use super::Peer;
use crate::options::{Options, in_target};

const PROGRAM: &str = "tools/beanstalkd/usr/bin/beanstalkd";

pub async fn start(options: &Options) -> Result<Peer> {
    Peer::start(options, |address, folder| {
        let mut command = Command::new(in_target(PROGRAM)?);
        command.args(["-l", &address.ip().to_string(), "-p", &address.port().to_string(), "-f0", "-b"]).arg(folder);
        Ok(command)
    })
    .await
}

pub fn describe() -> Result<String> {
    Ok(format!("beanstalkd {} with a log and `-f0`", super::version(&in_target(PROGRAM)?, "-v", "beanstalkd")?))
}
