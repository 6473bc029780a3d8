//! How a server is set up.

use std::{path::PathBuf, time::Duration};

use anteroom_core::Limits;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::{Origins, TlsFiles};

/// Everything that `anteroom serve` can be told. Start from [`Config::for_this_machine`].
#[derive(Clone)]
pub struct Config {
    /// A host and port. Port 0 picks a free one.
    pub listen: String,
    /// With these the server speaks HTTPS alone.
    pub tls: Option<TlsFiles>,
    /// The data folder, which is made if there is none.
    pub data: PathBuf,
    /// Where documents' files are kept, if not in the data folder.
    pub files: Option<String>,
    /// How documents are converted.
    pub previews: anteroom_preview::Options,
    /// With this the server is one node of a cluster, and `data` holds nothing that must last.
    pub cluster: Option<ClusterConfig>,
    /// Without one, a token is made and kept in the data folder.
    pub admin_token: Option<String>,
    /// The origins whose pages may call the API.
    pub cors_origins: Origins,
    /// The limits that the rules apply.
    pub limits: Limits,
    /// Bytes of a request's body.
    pub max_request: usize,
    /// Bytes of an uploaded file.
    pub max_upload: u64,
    /// Bytes of page images and texts that are kept for their next reader.
    pub page_cache: u64,
    /// Open connections. For one more, those that have been silent for longest are closed.
    pub max_connections: usize,
    /// Waiting requests, over all namespaces.
    pub max_waiting: usize,
    /// Webhooks under way, over all namespaces.
    pub max_webhooks: usize,
    /// Bytes that the records of all namespaces may take.
    pub memory: usize,
    /// New work is refused with fewer free bytes than this.
    pub min_free_disk: u64,
}

/// What makes a server one node of a cluster.
#[derive(Clone)]
pub struct ClusterConfig {
    /// As `postgres://USER:PASSWORD@HOST:PORT/DATABASE`.
    pub database_url: String,
    /// Where other nodes reach this one. By default, the address that it listens on.
    pub advertise: Option<String>,
    /// Connections to the database for commits and reads. One more renews the lease.
    pub connections: usize,
    /// How long a node may be silent before the others take its namespaces.
    pub lease: Duration,
}

impl Config {
    /// The defaults, some of which follow from this machine. Raises the process's limit on open files as far as allowed.
    pub fn for_this_machine(listen: String, data: PathBuf) -> Self {
        let files = raise_file_limit();
        // The store and webhooks must always find a free descriptor.
        let spare = (files / 4).min(512).max(files / 16);
        let max_connections = files - spare;
        let max_waiting = Self::waiting_share(max_connections);
        Self {
            listen,
            tls: None,
            files: None,
            previews: anteroom_preview::Options::new(data.join("previews.tmp")),
            data,
            cluster: None,
            admin_token: None,
            cors_origins: Origins::default(),
            limits: Limits { waiting_per_token: Self::token_share(max_waiting), ..Limits::default() },
            max_request: 16 << 20,
            max_upload: 200 << 20,
            page_cache: 1 << 30,
            max_connections,
            max_waiting,
            max_webhooks: (spare / 2).clamp(1, 2048),
            memory: installed_memory().and_then(|bytes| usize::try_from(bytes / 2).ok()).unwrap_or(usize::MAX),
            min_free_disk: 64 << 20,
        }
    }

    /// The place that `--files` names, or its default.
    pub(crate) fn files_place(&self) -> String {
        self.files.clone().unwrap_or_else(|| self.data.join(crate::data_folder::FILES).to_string_lossy().into_owned())
    }

    /// How many connections may wait by default: never all, so that calls which do not wait find a free one.
    pub fn waiting_share(max_connections: usize) -> usize {
        max_connections - max_connections.div_ceil(10).min(1000)
    }

    /// How many of the waiting requests one token may have by default: never all, so that it cannot shut others out.
    /// A server with room for many more gives no more to each, since a token may be on a stranger's device.
    pub fn token_share(max_waiting: usize) -> usize {
        (max_waiting - max_waiting / 10).min(Limits::default().waiting_per_token)
    }
}

fn raise_file_limit() -> usize {
    const ENOUGH: u64 = 1 << 20;
    let limit = getrlimit(Resource::Nofile);
    let wanted = limit.maximum.unwrap_or(ENOUGH).min(ENOUGH);
    // Where that is refused, the present limit serves.
    let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..limit });
    getrlimit(Resource::Nofile).current.unwrap_or(ENOUGH) as usize
}

/// The machine's memory, or its container's if that is less.
fn installed_memory() -> Option<u64> {
    let mut system = sysinfo::System::new().ok()?;
    system.refresh_memory();
    let own = sysinfo::get_current_pid().ok().and_then(|pid| {
        let nothing = sysinfo::ProcessRefreshKind::nothing();
        system.refresh_processes_specifics(sysinfo::ProcessesToUpdate::Some(&[pid]), false, nothing);
        system.process(pid)?.cgroup_limits()
    });
    let container = own.or_else(|| system.cgroup_limits()).map(|limits| limits.total_memory);
    container.into_iter().chain([system.total_memory()]).filter(|bytes| *bytes > 0).min()
}
