//! Real PostgreSQL and PgBouncer on loopback.

use std::{
    env::temp_dir,
    fs,
    net::TcpStream,
    path::{Path, PathBuf},
    sync::{LazyLock, Mutex},
};

use tempfile::TempDir;

use crate::{
    Port, output_of,
    service::{self, Service},
};

const USER: &str = "anteroom";

/// A server with a folder of its own, and PostgreSQL's default settings. Dropping it removes both.
pub struct Postgres {
    service: Option<Service>,
    port: Port,
    folder: TempDir,
}

/// The newest of Debian's versions, or else whichever is on the PATH.
fn program(name: &str) -> PathBuf {
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let found = versions.map(|version| version.path().join("bin")).filter(|bin| bin.join("initdb").exists());
    found.max().unwrap_or_default().join(name)
}

impl Postgres {
    pub const PASSWORD: &str = "pw-5ecret-f0r-tests";

    pub fn start() -> Self {
        Self::start_in(&temp_dir())
    }

    pub fn start_in(parent: &Path) -> Self {
        Self::start_with(parent, "")
    }

    fn start_with(parent: &Path, setting: &str) -> Self {
        let folder = service::folder(parent);
        let mut postgres = Self { service: None, port: Port::reserve(), folder };
        postgres.shell(&format!(
            "echo {} >password; {} -D data -U {USER} --pwfile password -A scram-sha-256 -E UTF8 --no-locale --no-sync",
            Self::PASSWORD,
            program("initdb").display(),
        ));
        postgres.shell(&format!("echo '{setting}' >>data/postgresql.conf"));
        postgres.restart();
        postgres
    }

    /// Runs a script in the folder that holds `data`, as the server's user.
    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        output_of(service::command("sh", self.folder()).args(["-ec", script]))
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn port(&self) -> u16 {
        self.port.number()
    }

    /// Of the process that starts all the others.
    pub fn pid(&self) -> Option<u32> {
        self.pid_file().lines().next()?.parse().ok()
    }

    fn pid_file(&self) -> String {
        fs::read_to_string(self.folder().join("data/postmaster.pid")).unwrap_or_default()
    }

    /// Of its database `postgres`.
    pub fn url(&self) -> String {
        self.url_at(self.port())
    }

    /// The same, through a proxy or pooler on this port.
    pub fn url_at(&self, port: u16) -> String {
        url(port, "postgres")
    }

    /// Stops without a checkpoint, so that the next start must recover as after a crash.
    pub fn stop(&mut self) {
        self.service = None;
    }

    pub fn restart(&mut self) {
        self.stop();
        let (postgres, port) = (program("postgres"), self.port().to_string());
        let words = [postgres.to_str().unwrap(), "-D", "data", "-h", "127.0.0.1", "-p", &port, "-k", ""];
        self.service = Some(Service::start(self.folder(), "QUIT", &words, || self.pid_file().contains("\nready")));
    }

    /// Runs SQL in the database `postgres`, and returns the rows as lines.
    #[track_caller]
    pub fn sql(&self, sql: &str) -> String {
        self.sql_in("postgres", sql)
    }

    #[track_caller]
    fn sql_in(&self, database: &str, sql: &str) -> String {
        let mut psql = service::command(program("psql"), self.folder());
        output_of(psql.args(["-XAtq", "-d", &url(self.port(), database), "-c", sql]))
    }
}

fn url(port: u16, database: &str) -> String {
    format!("postgres://{USER}:{}@127.0.0.1:{port}/{database}", Postgres::PASSWORD)
}

/// Each test that runs at the time may have three nodes on it, with nine connections each.
static SHARED: LazyLock<Postgres> = LazyLock::new(|| Postgres::start_with(&temp_dir(), "max_connections = 1000"));
/// Making a database takes far longer than emptying one.
static UNUSED: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// An empty database in a server that the tests of one process share.
pub struct Database(String);

impl Database {
    #[expect(clippy::new_without_default, reason = "it may start a server")]
    pub fn new() -> Self {
        let unused = UNUSED.lock().unwrap().pop();
        let Some(name) = unused else {
            let name = format!("test_{:x}", rand::random::<u64>());
            SHARED.sql(&format!("CREATE DATABASE {name}"));
            return Self(name);
        };
        let database = Self(name);
        database.sql(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity
             WHERE datname = current_database() AND pid <> pg_backend_pid();
             DROP SCHEMA IF EXISTS anteroom CASCADE",
        );
        database
    }

    pub fn port(&self) -> u16 {
        SHARED.port()
    }

    pub fn url(&self) -> String {
        self.url_at(self.port())
    }

    /// Its URL through a proxy or pooler on this port.
    pub fn url_at(&self, port: u16) -> String {
        url(port, &self.0)
    }

    /// Runs SQL, and returns the rows as lines.
    #[track_caller]
    pub fn sql(&self, sql: &str) -> String {
        SHARED.sql_in(&self.0, sql)
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        UNUSED.lock().unwrap().push(std::mem::take(&mut self.0));
    }
}

/// A pooler in transaction mode, which hands each statement to another of its sessions.
pub struct PgBouncer {
    _service: Service,
    port: Port,
    _folder: TempDir,
}

impl PgBouncer {
    pub fn start(database_port: u16) -> Self {
        let (folder, port) = (service::folder(&temp_dir()), Port::reserve());
        let number = port.number();
        let settings = format!(
            "[databases]\n* = host=127.0.0.1 port={database_port}\n\
             [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {number}\nunix_socket_dir =\npool_mode = transaction\n\
             server_round_robin = 1\nserver_login_retry = 1\nauth_type = scram-sha-256\nauth_file = users\n"
        );
        let write = r#"printf %s "$1" >pgbouncer.ini; printf '"%s" "%s"\n' "$2" "$3" >users"#;
        output_of(service::command("sh", folder.path()).args([
            "-ec",
            write,
            "sh",
            &settings,
            USER,
            Postgres::PASSWORD,
        ]));
        let listens = || TcpStream::connect(port.address()).is_ok();
        let _service = Service::start(folder.path(), "KILL", &["pgbouncer", "pgbouncer.ini"], listens);
        Self { _service, port, _folder: folder }
    }

    pub fn port(&self) -> u16 {
        self.port.number()
    }
}
