use std::process::Command;

use anyhow::Result;

use super::Peer;
use crate::net;
use crate::options::{Options, in_target};

const PROGRAM: &str = "tools/etcd/usr/bin/etcd";

pub async fn start(options: &Options) -> Result<Peer> {
    Peer::start(options, |address, folder| {
        let (clients, peers) = (format!("http://{address}"), format!("http://{}", net::free_address()?));
        let mut command = Command::new(in_target(PROGRAM)?);
        // Every flag is also a variable.
        command.env_clear().arg("--data-dir").arg(folder.join("data"));
        command.args(["--listen-client-urls", &clients, "--advertise-client-urls", &clients]);
        command.args(["--listen-peer-urls", &peers, "--initial-advertise-peer-urls", &peers]);
        command.args(["--initial-cluster", &format!("default={peers}")]);
        Ok(command)
    })
    .await
}

pub fn describe() -> Result<String> {
    let version = super::version(&in_target(PROGRAM)?, "--version", "etcd Version:")?;
    Ok(format!("etcd {version}, one node with its defaults (synced); its lock service over gRPC, one lease a client"))
}
