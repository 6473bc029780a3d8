//! Starts each server on loopback with a fresh data folder. Dropping one stops it and deletes the folder.

pub mod anteroom;
pub mod beanstalkd;
pub mod etcd;
pub mod nchan;
pub mod postgres;
pub mod redis;
pub mod unoserver;

use std::net::SocketAddr;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::net::{self, Wire};
use crate::options::Options;
use crate::process::Process;

/// A server that is told which port to use.
pub struct Peer {
    pub process: Process,
    pub address: SocketAddr,
    // Last, so that the process has ended when it is deleted.
    _folder: TempDir,
}

impl Peer {
    /// Returns once the server accepts connections.
    async fn start(options: &Options, command: impl FnOnce(SocketAddr, &Path) -> Result<Command>) -> Result<Self> {
        let (address, folder) = (net::free_address()?, options.scratch()?);
        let mut process = Process::spawn(&mut command(address, folder.path())?, folder.path())?;
        process.wait_until(async || Wire::connect(address).await).await?;
        Ok(Self { process, address, _folder: folder })
    }
}

/// The word after `marker` in what `program` prints when given `flag`.
fn version(program: &Path, flag: &str, marker: &str) -> Result<String> {
    let output = Command::new(program).arg(flag).output();
    let output = output.with_context(|| format!("cannot run {}; scripts/bench installs it", program.display()))?;
    let text = String::from_utf8(output.stdout)?;
    let word = text.split_once(marker).and_then(|(_, rest)| rest.split_whitespace().next());
    Ok(word.with_context(|| format!("{} {flag} printed no version: {text}", program.display()))?.to_owned())
}
