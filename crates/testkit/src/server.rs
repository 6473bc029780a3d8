//! A server process with a folder of its own.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{Seek, SeekFrom},
    path::{Path, PathBuf},
    process::{Child, Command, ExitStatus, Stdio},
};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::{Client, Database, Port, eventually, programs::KillOnDrop};

const ADMIN_TOKEN: &str = "ANTEROOM_ADMIN_TOKEN";
const DATABASE_URL: &str = "ANTEROOM_DATABASE_URL";

/// How to start a server, for tests that need more than [`Server::start`].
#[derive(Clone, Debug)]
pub struct Launch {
    binary: PathBuf,
    flags: Vec<String>,
    env: BTreeMap<String, String>,
    /// Whether it gets a PostgreSQL database of its own.
    needs_database: bool,
    /// A command that becomes the server, whose own command line it is given.
    wrapper: Vec<String>,
    data: Option<PathBuf>,
    log: Option<PathBuf>,
}

/// How a server ended that never came to serve.
#[derive(Debug)]
pub struct Refusal {
    pub status: ExitStatus,
    /// What it wrote in this attempt.
    pub log: String,
}

impl Launch {
    /// A server on the store that `ANTEROOM_TEST_STORE` names: `sqlite`, the default, or `postgres`.
    pub fn new(binary: impl Into<PathBuf>) -> Self {
        let needs_database = match std::env::var("ANTEROOM_TEST_STORE").as_deref() {
            Err(_) | Ok("" | "sqlite") => false,
            Ok("postgres") => true,
            Ok(other) => panic!("ANTEROOM_TEST_STORE is sqlite or postgres, not {other}"),
        };
        let (flags, env, wrapper, data, log) = Default::default();
        let launch = Self { binary: binary.into(), flags, env, needs_database, wrapper, data, log };
        launch.env(ADMIN_TOKEN, &format!("admin-{:032x}", rand::random::<u128>()))
    }

    pub fn flags(mut self, flags: &[&str]) -> Self {
        self.flags.extend(flags.iter().map(|flag| flag.to_string()));
        self
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.env.insert(name.to_owned(), value.to_owned());
        self
    }

    pub fn env_unless_set(self, name: &str, value: &str) -> Self {
        if self.env.contains_key(name) { self } else { self.env(name, value) }
    }

    /// Leaves it to the server to make its admin token.
    pub fn without_admin_token(mut self) -> Self {
        self.env.remove(ADMIN_TOKEN);
        self.on_sqlite()
    }

    /// For a test of what only SQLite has, whichever store the others run on.
    pub fn on_sqlite(self) -> Self {
        Self { needs_database: false, ..self }
    }

    /// Keeps its data in this folder, and so on SQLite.
    pub fn data_at(self, folder: PathBuf) -> Self {
        Self { data: Some(folder), ..self.on_sqlite() }
    }

    pub fn log_at(self, file: PathBuf) -> Self {
        Self { log: Some(file), ..self }
    }

    /// Makes it a node on this database.
    pub fn on_database(self, url: &str) -> Self {
        Self { needs_database: false, ..self }.env(DATABASE_URL, url)
    }

    /// Starts the server on a free loopback port and a new folder, and waits until it serves.
    #[track_caller]
    pub fn start(self) -> Server {
        self.try_start().expect("the server did not start")
    }

    /// Expects the server to give up as it starts.
    #[track_caller]
    pub fn refusal(self) -> Refusal {
        self.try_start().err().expect("it started")
    }

    fn try_start(mut self) -> Result<Server, Refusal> {
        let folder = tempfile::Builder::new().prefix("anteroom-test-").tempdir().unwrap();
        let port = Port::reserve();
        let url = format!("http://{}", port.address());
        let _database = self.needs_database.then(Database::new);
        if let Some(database) = &_database {
            // A lone node has no rival to fear, and must not lose its lease to a busy machine.
            self = self.on_database(&database.url()).env("ANTEROOM_NODE_LEASE", "1m");
        }
        if self.env.contains_key(DATABASE_URL) {
            self = self.env_unless_set("ANTEROOM_FILES", folder.path().join("data/files").to_str().unwrap());
        }
        let mut server = Server { launch: self, child: None, client: Client::new(&url), url, port, folder, _database };
        server.try_restart().map(|()| server)
    }

    fn spawn(&self, listen: &str, data: &Path, log: &Path) -> Child {
        let log = File::options().create(true).append(true).open(log).unwrap();
        let mut words = self.wrapper.iter().map(Path::new).chain([&*self.binary]);
        let mut command = Command::new(words.next().unwrap());
        command.args(words);
        forget_own_settings(&mut command);
        command.args(["serve", "--listen", listen, "--data"]).arg(data).args(&self.flags).envs(&self.env);
        command.stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap()
    }
}

/// A developer's own settings must not reach the server under test.
pub(crate) fn forget_own_settings(command: &mut Command) {
    for (name, _) in std::env::vars_os() {
        let upper = name.to_string_lossy().to_uppercase();
        if upper.starts_with("ANTEROOM_") || upper.starts_with("AWS_") || upper.ends_with("_PROXY") {
            command.env_remove(name);
        }
    }
}

/// A running `anteroom serve`. Dropping it kills the process and removes its folder.
pub struct Server {
    launch: Launch,
    child: Option<Child>,
    url: String,
    port: Port,
    client: Client,
    folder: TempDir,
    _database: Option<Database>,
}

impl Server {
    /// Starts `binary` with extra flags. Pass `env!("CARGO_BIN_EXE_anteroom")`.
    #[track_caller]
    pub fn start(binary: impl Into<PathBuf>, flags: &[&str]) -> Self {
        Launch::new(binary).flags(flags).start()
    }

    /// Such as `http://127.0.0.1:40000`. It stays the same across restarts.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Such as `127.0.0.1:40000`.
    pub fn address(&self) -> &str {
        self.url.trim_start_matches("http://")
    }

    /// The `--data` folder.
    pub fn data(&self) -> PathBuf {
        self.launch.data.clone().unwrap_or_else(|| self.folder.path().join("data"))
    }

    /// Everything written to standard output and standard error, over all restarts.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.log_path()).unwrap_or_default()).into_owned()
    }

    /// Reads the log from its present end onwards, as it is written.
    pub fn follow_log(&self) -> File {
        let mut log = File::open(self.log_path()).unwrap();
        log.seek(SeekFrom::End(0)).unwrap();
        log
    }

    /// The most bytes that the process has had resident.
    #[cfg(target_os = "linux")]
    pub fn peak_memory(&self) -> usize {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.as_ref().unwrap().id())).unwrap();
        let kib = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next());
        kib.unwrap().parse::<usize>().unwrap() << 10
    }

    /// From now on, the process dies if it maps more than this much memory or computes for longer.
    #[cfg(target_os = "linux")]
    pub fn cap(&self, bytes: u64, seconds: u64) {
        use rustix::process::{Resource, Rlimit, prlimit};
        for (resource, most) in [(Resource::Data, Some(bytes)), (Resource::Cpu, Some(seconds))] {
            prlimit(self.child.as_ref().map(Pid::from_child), resource, Rlimit { current: most, maximum: most })
                .unwrap();
        }
    }

    pub fn admin_token(&self) -> String {
        let given = self.launch.env.get(ADMIN_TOKEN).cloned();
        given.unwrap_or_else(|| fs::read_to_string(self.data().join("admin-token")).unwrap().trim().to_owned())
    }

    /// A client with the admin token.
    pub fn admin(&self) -> Client {
        self.client.with_token(&self.admin_token())
    }

    /// A client without a token.
    pub fn anonymous(&self) -> Client {
        self.client.clone()
    }

    /// Sends SIGKILL, and waits until the process is gone.
    #[track_caller]
    pub fn kill(&mut self) {
        self.stop(Signal::KILL);
    }

    /// Sends SIGTERM, and waits until the process is gone.
    #[track_caller]
    pub fn terminate(&mut self) -> ExitStatus {
        self.stop(Signal::TERM)
    }

    /// Sends SIGSTOP.
    pub fn freeze(&self) {
        self.signal(Signal::STOP);
    }

    /// Sends SIGCONT.
    pub fn thaw(&self) {
        self.signal(Signal::CONT);
    }

    pub fn pid(&self) -> Pid {
        Pid::from_child(self.child.as_ref().expect("the server is not running"))
    }

    fn signal(&self, signal: Signal) {
        kill_process(self.pid(), signal).unwrap();
    }

    /// Starts again on the same folder and port, after a SIGKILL if the server still runs.
    #[track_caller]
    pub fn restart(&mut self) {
        self.try_restart().expect("the server did not start again");
    }

    /// Restarts with these flags in place of the earlier extra ones.
    #[track_caller]
    pub fn restart_with(&mut self, flags: &[&str]) {
        self.launch.flags = flags.iter().map(|flag| flag.to_string()).collect();
        self.restart();
    }

    /// Restarts through a command that becomes the server, such as `nice`, or with none directly again.
    #[track_caller]
    pub fn restart_under(&mut self, wrapper: &[&str]) {
        self.launch.wrapper = wrapper.iter().map(|word| word.to_string()).collect();
        self.restart();
    }

    pub fn try_restart(&mut self) -> Result<(), Refusal> {
        if self.child.is_some() {
            self.kill();
        }
        let (announcement, logged) = (self.data().join("address"), self.log().len());
        // One left by the last run would pass for the new one.
        let _ = fs::remove_file(&announcement);
        let child = self.launch.spawn(&self.port.address(), &self.data(), &self.log_path());
        let child = self.child.insert(child);
        let outcome = eventually("the server serves or exits", || {
            let url = fs::read_to_string(&announcement).ok().filter(|url| !url.is_empty());
            url.map(Ok).or_else(|| child.try_wait().unwrap().map(Err))
        });
        self.url = match outcome {
            Ok(url) => url.trim().to_owned(),
            Err(status) => {
                self.child = None;
                return Err(Refusal { status, log: self.log().split_off(logged) });
            }
        };
        self.client = Client::new(&self.url);
        Ok(())
    }

    /// Starts a second process on this server's folder, and waits for it to give up.
    pub fn start_rival(&self) -> Refusal {
        let log = self.folder.path().join("rival.log");
        let mut rival = KillOnDrop(self.launch.spawn("127.0.0.1:0", &self.data(), &log));
        let status = eventually("the second server exits", || rival.0.try_wait().unwrap());
        Refusal { status, log: fs::read_to_string(log).unwrap() }
    }

    #[track_caller]
    fn stop(&mut self, signal: Signal) -> ExitStatus {
        let mut child = KillOnDrop(self.child.take().expect("the server is not running"));
        assert_eq!(child.0.try_wait().unwrap(), None, "the server had exited by itself");
        kill_process(Pid::from_child(&child.0), signal).unwrap();
        eventually("the server exits", || child.0.try_wait().unwrap())
    }

    fn log_path(&self) -> PathBuf {
        self.launch.log.clone().unwrap_or_else(|| self.folder.path().join("server.log"))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        drop(self.child.take().map(KillOnDrop));
        if std::thread::panicking() {
            let log = self.log();
            let lines: Vec<_> = log.lines().collect();
            eprintln!("--- the end of the server's log ---\n{}", lines[lines.len().saturating_sub(30)..].join("\n"));
        }
    }
}
