//! Which server to talk to, and with which token.

use std::{
    fs, io,
    path::PathBuf,
    thread::sleep,
    time::{Duration, Instant},
};

use anteroom_api::{self as api, Name};
use anteroom_client::{Client, ConfigError, DEFAULT_URL, is_loopback};
use anyhow::{Context, Result};
use clap::builder::{PathBufValueParser, TypedValueParser};

use crate::exit::Exit;

pub const HEADING: &str = "Client options";

/// Lets `anteroom serve & anteroom job put ...` work, and still tells a person soon that no server runs.
const FIRST_CONTACT: Duration = Duration::from_secs(3);
/// Long enough for a restart with a large backlog.
const RESTART: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
#[command(next_help_heading = HEADING)]
pub struct Connection {
    /// The server, or several nodes with commas between them [default: the one in the data folder]. The token is ANTEROOM_TOKEN
    #[arg(long, global = true, env = "ANTEROOM_URL")]
    url: Option<String>,
    /// The namespace, for the admin token
    #[arg(long, global = true, env = "ANTEROOM_NAMESPACE", value_name = "NAME")]
    namespace: Option<String>,
    /// The local server's data folder
    #[arg(long, global = true, env = "ANTEROOM_DATA", default_value = "./anteroom-data", value_name = "DIR")]
    #[arg(value_parser = PathBufValueParser::new().try_map(folder))]
    pub data: PathBuf,
    /// How long to try again while the server is away or busy [default: 3s, or 60s in a long command]
    #[arg(long, global = true, env = "ANTEROOM_RETRY_FOR", value_name = "DURATION")]
    retry_for: Option<api::Duration>,
}

/// Resources and documents have a field `data`, for which this flag is easily taken.
fn folder(path: PathBuf) -> Result<PathBuf, &'static str> {
    let is_json = path.to_string_lossy().starts_with(['{', '[', '"', '@']) && !path.exists();
    if is_json { Err("this is the server's folder. For JSON, use --holder-data or --document-data") } else { Ok(path) }
}

impl Connection {
    pub fn open(&self) -> Result<Client> {
        let client = match (given(&self.url), variable("ANTEROOM_TOKEN")) {
            (Some(url), Some(token)) => self.client(url, &token)?,
            (None, Some(token)) => self.client(&self.nearby_url()?, &token)?,
            (url, None) => self.as_local_admin(url)?,
        };
        let client = client.retry_for(self.retry_for(FIRST_CONTACT));
        Ok(match self.namespace()? {
            Some(name) => client.in_namespace(&name)?,
            None => client,
        })
    }

    /// The namespace, if one is named.
    pub fn namespace(&self) -> Result<Option<Name>> {
        Ok(given(&self.namespace).map(str::parse).transpose().map_err(ConfigError::Namespace)?)
    }

    /// The client for the rest of a long command, once the server is known to exist.
    pub fn patient(&self, client: &Client) -> Client {
        client.clone().retry_for(self.retry_for(RESTART))
    }

    /// What lets a child's own `anteroom` commands reach the same server, from any folder.
    pub fn for_children(&self, client: &Client) -> Result<Vec<(&'static str, std::ffi::OsString)>> {
        let mut variables = vec![
            ("ANTEROOM_URL", client.urls().join(",").into()),
            ("ANTEROOM_DATA", std::path::absolute(&self.data)?.into()),
        ];
        variables.extend(given(&self.namespace).map(|name| ("ANTEROOM_NAMESPACE", name.into())));
        Ok(variables)
    }

    /// A certificate seldom names the address that the folder records, so the folder's own server is known by its copy.
    /// A folder that we merely happen to be in vouches for another machine only to the token that it holds itself.
    fn client(&self, url: &str, token: &str) -> Result<Client> {
        let holds = |name, line: &str| self.read(name).is_ok_and(|held| held.as_deref() == Some(line));
        let vouches = holds("address", url.trim_end_matches('/')) && (is_loopback(url) || holds("admin-token", token));
        Ok(Client::pinned(url, token, vouches.then(|| self.data.join("certificate.der")))?)
    }

    fn retry_for(&self, default: Duration) -> Duration {
        self.retry_for.map_or(default, Duration::from)
    }

    /// A folder that we merely happen to be in must not send the user's token to another machine.
    fn nearby_url(&self) -> Result<String> {
        match self.read("address") {
            Ok(Some(address)) if is_loopback(&address) => Ok(address),
            Ok(Some(address)) => Err(Exit::Invalid.because(format!(
                "{} names {address}, which is not a loopback address: set ANTEROOM_URL to send ANTEROOM_TOKEN there",
                self.data.display()
            ))),
            Ok(None) | Err(_) => Ok(DEFAULT_URL.to_owned()),
        }
    }

    fn as_local_admin(&self, url: Option<&str>) -> Result<Client> {
        let folder = self.data.display();
        let (began, may_start) = (Instant::now(), url.is_none() || self.data.exists());
        let address = loop {
            match self.read("address")? {
                Some(address) => break address,
                None if may_start && began.elapsed() < self.retry_for(FIRST_CONTACT) => {
                    sleep(Duration::from_millis(20))
                }
                None if url.is_some() => {
                    return Err(Exit::Denied.because(format!(
                        "there is no token for that server: set ANTEROOM_TOKEN. \
                         Without it, commands go only to a server in {folder}, and none runs there"
                    )));
                }
                None => {
                    return Err(Exit::Unavailable.because(format!(
                        "no server is running in {folder}\n\
                         Start one with `anteroom serve`, name its folder with --data, \
                         or set ANTEROOM_URL and ANTEROOM_TOKEN."
                    )));
                }
            }
        };
        let from_variable = variable("ANTEROOM_ADMIN_TOKEN").filter(|_| url.is_some() || is_loopback(&address));
        let Some(token) = from_variable.or(self.read("admin-token")?) else {
            return Err(Exit::Denied.because(format!("{folder} holds no admin token: set ANTEROOM_TOKEN")));
        };
        let local = self.client(&address, &token)?;
        match url {
            Some(url) if self.client(url, "unsent")?.url() != local.url() => Err(Exit::Denied.because(format!(
                "there is no token for {url}: set ANTEROOM_TOKEN. The admin token in {folder} goes only to {address}"
            ))),
            _ => Ok(local),
        }
    }

    /// The one line of a file in the data folder, if it is there.
    fn read(&self, name: &str) -> Result<Option<String>> {
        let path = self.data.join(name);
        match fs::read_to_string(&path) {
            Ok(text) => Ok(Some(text.trim().to_owned()).filter(|line| !line.is_empty())),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Exit::Denied.because(error.to_string()))
                .with_context(|| format!("ANTEROOM_TOKEN is not set, and {} cannot be read", path.display())),
        }
    }
}

/// An empty variable counts as unset, as scripts expect.
fn given(value: &Option<String>) -> Option<&str> {
    value.as_deref().filter(|value| !value.is_empty())
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
