//! `anteroom serve`: the server's flags, logs, runtime and signals.

mod documents;
mod logs;

use std::{
    io::{IsTerminal, stderr},
    path::PathBuf,
    time::Duration,
};

use anteroom_server::{AllowList, ClusterConfig, Config, Origins, Server, TlsFiles};
use bytesize::ByteSize;
use clap::value_parser;

use crate::{
    output::say,
    signals::StopSignals,
    values::{size_within, value_size},
};

const LIMITS: &str = "Limits";
const CLUSTER: &str = "Several nodes";

/// Run the server
///
/// The admin token is ANTEROOM_ADMIN_TOKEN, or else is made on first start and kept in the data folder. ANTEROOM_LOG
/// sets the log level: error, warn, info (the default), debug or trace.
#[derive(clap::Args)]
pub struct Serve {
    /// The address to serve on
    #[arg(long, env = "ANTEROOM_LISTEN", default_value = "127.0.0.1:7117", value_name = "HOST:PORT")]
    listen: String,
    /// Serve HTTPS with this certificate and its chain, in PEM form. Both files are read again when they change
    #[arg(long, env = "ANTEROOM_TLS_CERT", value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, in PEM form
    #[arg(long, env = "ANTEROOM_TLS_KEY", value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Hosts and networks that webhooks may reach though they are not public
    #[arg(long, env = "ANTEROOM_WEBHOOK_ALLOW", value_name = "HOST|CIDR,...")]
    webhook_allow: Option<AllowList>,
    /// Origins whose pages may call the API and frame the viewer, such as https://app.example, or * for any
    #[arg(long, env = "ANTEROOM_CORS_ORIGIN", value_name = "ORIGIN,...")]
    cors_origin: Option<Origins>,
    /// How log lines are written
    #[arg(long, env = "ANTEROOM_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    log_format: logs::Format,

    /// Keep everything in this PostgreSQL database, which other nodes may share: postgres://USER:PASSWORD@HOST/NAME
    #[arg(long, env = "ANTEROOM_DATABASE_URL", hide_env_values = true, value_name = "URL", help_heading = CLUSTER)]
    database_url: Option<String>,
    /// Where the other nodes reach this one [default: the address that it serves on]
    #[arg(long, env = "ANTEROOM_ADVERTISE", value_name = "URL", requires = "database_url", help_heading = CLUSTER)]
    advertise: Option<String>,
    /// The most connections to the database, besides one for heartbeats
    #[arg(long, env = "ANTEROOM_DATABASE_CONNECTIONS", default_value = "8", value_name = "N", value_parser = value_parser!(u16).range(3..=1000), help_heading = CLUSTER)]
    database_connections: u16,
    /// How long this node may be silent before the others take over its namespaces
    #[arg(long, env = "ANTEROOM_NODE_LEASE", default_value = "3s", value_name = "DURATION", value_parser = node_lease, help_heading = CLUSTER)]
    node_lease: Duration,

    #[command(flatten)]
    documents: documents::DocumentFlags,

    /// The largest payload, result or error [default: 1MiB]
    #[arg(long, env = "ANTEROOM_MAX_PAYLOAD", value_name = "SIZE", value_parser = value_size, help_heading = LIMITS)]
    max_payload: Option<usize>,
    /// The largest request body [default: 16MiB, or twice --max-payload if that is more]
    #[arg(long, env = "ANTEROOM_MAX_REQUEST", value_name = "SIZE", value_parser = value_size, help_heading = LIMITS)]
    max_request: Option<usize>,
    /// The most payloads in one answer [default: 16MiB]
    #[arg(long, env = "ANTEROOM_MAX_ANSWER", value_name = "SIZE", value_parser = value_size, help_heading = LIMITS)]
    max_answer: Option<usize>,
    /// The largest `progress`, `labels`, `headers` or `data` [default: 4KiB]
    #[arg(long, env = "ANTEROOM_MAX_FIELD", value_name = "SIZE", value_parser = value_size, help_heading = LIMITS)]
    max_field: Option<usize>,
    /// The deepest nesting of a payload [default: 128]
    #[arg(long, env = "ANTEROOM_MAX_NESTING", value_name = "N", help_heading = LIMITS)]
    max_nesting: Option<usize>,
    /// How many errors are kept per job [default: 10]
    #[arg(long, env = "ANTEROOM_MAX_ERRORS", value_name = "N", value_parser = value_parser!(u16).range(..=1000), help_heading = LIMITS)]
    max_errors: Option<u16>,
    /// The most open connections [default: a little under the limit on open files]
    #[arg(long, env = "ANTEROOM_MAX_CONNECTIONS", value_name = "N", value_parser = value_parser!(u32).range(2..), help_heading = LIMITS)]
    max_connections: Option<u32>,
    /// The most waiting requests and streams [default: a little under --max-connections]
    #[arg(long, env = "ANTEROOM_MAX_WAITING", value_name = "N", help_heading = LIMITS)]
    max_waiting: Option<usize>,
    /// The most waiting requests of one issued token [default: 90% of --max-waiting, up to 20000]
    #[arg(long, env = "ANTEROOM_MAX_WAITING_PER_TOKEN", value_name = "N", help_heading = LIMITS)]
    max_waiting_per_token: Option<usize>,
    /// The most webhooks under way [default: a share of the limit on open files, up to 2048]
    #[arg(long, env = "ANTEROOM_MAX_WEBHOOKS", value_name = "N", value_parser = value_parser!(u16).range(1..), help_heading = LIMITS)]
    max_webhooks: Option<u16>,
    /// How many done and cancelled jobs a namespace keeps [default: 1000000]
    #[arg(long, env = "ANTEROOM_KEEP_JOBS", value_name = "N", help_heading = LIMITS)]
    keep_jobs: Option<usize>,
    /// How many ended messages a namespace keeps [default: 1000000]
    #[arg(long, env = "ANTEROOM_KEEP_MESSAGES", value_name = "N", help_heading = LIMITS)]
    keep_messages: Option<usize>,
    /// How many ended and cancelled schedules a namespace remembers [default: 1000000]
    #[arg(long, env = "ANTEROOM_KEEP_SCHEDULES", value_name = "N", help_heading = LIMITS)]
    keep_schedules: Option<usize>,
    /// The memory budget for records [default: half of the machine's or container's]
    #[arg(long, env = "ANTEROOM_MEMORY", value_name = "SIZE", help_heading = LIMITS)]
    memory: Option<ByteSize>,
    /// Refuse new work with less free disk space than this [default: 64MiB]
    #[arg(long, env = "ANTEROOM_MIN_FREE_DISK", value_name = "SIZE", help_heading = LIMITS)]
    min_free_disk: Option<ByteSize>,
    /// How far a log may grow past twice its live data before it is cleaned [default: 4MiB]
    #[arg(long, env = "ANTEROOM_LOG_SLACK", value_name = "SIZE", value_parser = slack, help_heading = LIMITS)]
    log_slack: Option<usize>,
}

/// Every commit has a header, so a log without any slack could be cleaned for ever.
fn slack(text: &str) -> Result<usize, String> {
    size_within(text, ByteSize::kib(4), ByteSize::gib(2))
}

/// A lease must outlast several heartbeats.
fn node_lease(text: &str) -> Result<Duration, String> {
    let lease = Duration::from(text.parse::<anteroom_api::Duration>()?);
    (1..=600).contains(&lease.as_secs()).then_some(lease).ok_or_else(|| "it must be from 1s to 10m".to_owned())
}

impl Serve {
    pub fn run(self, data: PathBuf) -> anyhow::Result<()> {
        let log_format = self.log_format;
        log_format.start()?;
        let config = self.config(data);
        // One core is left to the committer. Without that, threads spend more on waking each other than they gain.
        let threads = std::thread::available_parallelism().map_or(1, |cores| (cores.get() - 1).max(1));
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build()?;
        let outcome = runtime.block_on(async {
            let server = Server::start(config).await?;
            // Until here a signal ends the process at once, which loses nothing and spares a long load.
            let mut signals = StopSignals::listen()?;
            // Whatever is not a terminal may be a log that others read.
            if stderr().is_terminal() {
                say(&format!("Open the console: {}", server.console_link()));
            }
            Ok(server.run(signals.next()).await?)
        });
        // Everything is stored, so a name lookup that is stuck need not be waited for.
        runtime.shutdown_background();
        outcome.map_err(|error| log_format.last_words(error))
    }

    fn config(self, data: PathBuf) -> Config {
        fn set<T>(setting: &mut T, given: Option<T>) {
            if let Some(given) = given {
                *setting = given;
            }
        }

        let mut config = Config::for_this_machine(self.listen, data);
        self.documents.apply(&mut config);
        config.admin_token = std::env::var_os("ANTEROOM_ADMIN_TOKEN").map(|token| token.to_string_lossy().into_owned());
        config.tls = self.tls_cert.zip(self.tls_key).map(|(certificate, key)| TlsFiles { certificate, key });
        config.cluster = self.database_url.map(|database_url| ClusterConfig {
            database_url,
            advertise: self.advertise,
            connections: self.database_connections.into(),
            lease: self.node_lease,
        });
        if config.cluster.is_some() {
            // A request that is forwarded takes a second descriptor.
            config.max_connections /= 2;
        }
        set(&mut config.max_webhooks, self.max_webhooks.map(usize::from));
        // A larger payload is of no use unless a request can carry it.
        config.max_request = self.max_request.unwrap_or(config.max_request.max(2 * self.max_payload.unwrap_or(0)));
        set(&mut config.cors_origins, self.cors_origin);
        set(&mut config.max_connections, self.max_connections.map(|count| count as usize));
        config.max_waiting = self.max_waiting.unwrap_or(Config::waiting_share(config.max_connections));
        set(&mut config.memory, self.memory.map(|size| usize::try_from(size.as_u64()).unwrap_or(usize::MAX)));
        set(&mut config.min_free_disk, self.min_free_disk.map(|size| size.as_u64()));
        let limits = &mut config.limits;
        set(&mut limits.payload, self.max_payload);
        set(&mut limits.answer, self.max_answer);
        set(&mut limits.field, self.max_field);
        set(&mut limits.nesting, self.max_nesting);
        set(&mut limits.errors, self.max_errors.map(usize::from));
        limits.waiting_per_token = self.max_waiting_per_token.unwrap_or(Config::token_share(config.max_waiting));
        set(&mut limits.keep_jobs, self.keep_jobs);
        set(&mut limits.keep_messages, self.keep_messages);
        set(&mut limits.keep_schedules, self.keep_schedules);
        set(&mut limits.log_slack, self.log_slack.map(|bytes| bytes as u64));
        set(&mut limits.webhook_allow, self.webhook_allow);
        config
    }
}
