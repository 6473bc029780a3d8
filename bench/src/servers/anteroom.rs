use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde_json::json;
use tempfile::TempDir;

use crate::net::Endpoint;
use crate::net::http::{Connection, Request};
use crate::options::{Options, in_target};
use crate::process::Process;

pub const DESCRIPTION: &str = "default settings (SQLite, synced, history kept) and an issued token";

pub struct Anteroom {
    pub process: Process,
    pub address: SocketAddr,
    /// From starting the process to the first 200 from `/readyz`.
    pub ready_after: Duration,
    pub endpoint: Endpoint,
    command: Command,
    pub admin_token: String,
    // Last, so that the process has ended when it is deleted.
    folder: TempDir,
}

pub fn new_secret() -> String {
    format!("{:032x}", rand::random::<u128>())
}

impl Anteroom {
    pub async fn start(options: &Options) -> Result<Self> {
        Self::start_with(options, new_secret(), &[]).await
    }

    pub async fn start_with(options: &Options, admin_token: String, variables: &[(&str, &str)]) -> Result<Self> {
        let folder = options.scratch()?;
        let mut command = Command::new(options.server.clone().map_or_else(|| in_target("release/anteroom"), Ok)?);
        // Every flag is also a variable, and the caller's own must not change what is measured, or where it is stored.
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"ANTEROOM_")) {
            command.env_remove(name);
        }
        command.env("ANTEROOM_ADMIN_TOKEN", &admin_token).envs(variables.iter().copied());
        command.args(["serve", "--listen", "127.0.0.1:0", "--data"]).arg(folder.path().join("data"));
        let (process, address, endpoint, ready_after) = launch(&mut command, folder.path()).await?;
        Ok(Self { process, address, endpoint, ready_after, command, admin_token, folder })
    }

    /// Stops the server with SIGTERM and starts it on the same data.
    pub async fn restart(&mut self) -> Result<()> {
        self.process.stop().await?;
        (self.process, self.address, self.endpoint, self.ready_after) =
            launch(&mut self.command, self.folder.path()).await?;
        Ok(())
    }

    pub async fn restart_with(&mut self, variables: &[(&str, PathBuf)]) -> Result<()> {
        self.command.envs(variables.iter().cloned());
        self.restart().await
    }

    pub async fn connect(&self) -> Result<Connection> {
        Connection::open(self.endpoint.clone()).await
    }

    pub fn binary(&self) -> &Path {
        self.command.get_program().as_ref()
    }

    pub fn data(&self) -> PathBuf {
        self.folder.path().join("data")
    }

    /// The same binary, as a client of this server.
    pub fn client_command(&self) -> tokio::process::Command {
        let mut command = tokio::process::Command::new(self.binary());
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path))).kill_on_drop(true);
        command.env("ANTEROOM_URL", self.endpoint.url()).env("ANTEROOM_TOKEN", &self.admin_token);
        command.env("ANTEROOM_DATA", self.data());
        command
    }

    pub fn client(&self, token: &str) -> Result<anteroom_client::Client> {
        Ok(anteroom_client::Client::pinned(&self.endpoint.url(), token, Some(self.data().join("certificate.der")))?)
    }

    /// The size of its data folder.
    pub fn disk_bytes(&self) -> u64 {
        size_of(&self.data())
    }

    /// Runs a command of the same binary against this server, and gives what it prints.
    pub async fn run(&self, arguments: &[&str]) -> Result<String> {
        let output = self.client_command().args(arguments).output().await?;
        anyhow::ensure!(output.status.success(), "{arguments:?} failed: {}", String::from_utf8_lossy(&output.stderr));
        Ok(String::from_utf8(output.stdout)?.trim().to_owned())
    }

    /// How many records the default namespace holds.
    pub async fn records(&self) -> Result<u64> {
        let request = Request::new("GET /v1/namespaces/default", Some(&self.admin_token));
        self.connect().await?.json(&request, b"", 200).await?["records"].as_u64().context("no count of records")
    }

    pub async fn issue_token(&self, grants: &[&str]) -> Result<String> {
        let request = Request::new("POST /v1/tokens", Some(&self.admin_token));
        let body = json!({"user": "bench", "grants": grants}).to_string();
        let answer = self.connect().await?.json(&request, body.as_bytes(), 201).await?;
        Ok(answer["token"].as_str().context("no token was issued")?.to_owned())
    }
}

/// A file that goes away meanwhile counts as nothing.
fn size_of(path: &Path) -> u64 {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flatten().map(|entry| size_of(&entry.path())).sum(),
        Err(_) => path.metadata().map_or(0, |file| file.len()),
    }
}

async fn launch(command: &mut Command, folder: &Path) -> Result<(Process, SocketAddr, Endpoint, Duration)> {
    let address_file = folder.join("data/address");
    // The last run's port is no longer ours to call.
    if address_file.exists() {
        std::fs::remove_file(&address_file)?;
    }
    let start = Instant::now();
    let mut process = Process::spawn(command, folder)?;
    let probe = async || {
        let url = std::fs::read_to_string(&address_file)?;
        let (scheme, address) = url.trim().split_once("://").context("the address is no URL")?;
        let (address, certificate): (SocketAddr, _) = (address.parse()?, folder.join("data/certificate.der"));
        let endpoint = if scheme == "https" { Endpoint::secure(address, &certificate)? } else { address.into() };
        Connection::open(endpoint.clone()).await?.send(&Request::new("GET /readyz", None), b"", 200).await?;
        Ok((address, endpoint))
    };
    let (address, endpoint) = process.wait_until(probe).await?;
    Ok((process, address, endpoint, start.elapsed()))
}
