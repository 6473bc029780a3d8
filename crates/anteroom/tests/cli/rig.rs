//! A server, and commands that are pointed at it.

use std::{
    fs::{self, File},
    io::{Read, Write},
    path::PathBuf,
    process::{Child, Command, Stdio},
};

use anteroom_testkit::{Launch, Server, eventually, text, until};
use rustix::{
    fs::{Mode, OFlags},
    process::{Pid, Signal, kill_process},
    pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt},
};
use serde_json::{Value, json};
use tempfile::{NamedTempFile, TempDir};

pub const BINARY: &str = env!("CARGO_BIN_EXE_anteroom");

pub struct Rig {
    pub server: Server,
    /// Where commands run.
    folder: TempDir,
}

impl Rig {
    pub fn new() -> Self {
        Self::on(Launch::new(BINARY).without_admin_token().start())
    }

    pub fn on(server: Server) -> Self {
        Self { server, folder: tempfile::tempdir().unwrap() }
    }

    /// A command that knows nothing but the server's data folder.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(BINARY);
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("ANTEROOM_DATA", self.server.data());
        command.args(arguments).current_dir(self.folder.path()).stdin(Stdio::null());
        command
    }

    /// Runs a command whose arguments have no spaces.
    pub fn run(&self, line: &str) -> Ran {
        self.start(line).wait()
    }

    pub fn start(&self, line: &str) -> Running {
        Running::start(&mut self.command(&words(line)))
    }

    /// Starts `anteroom work FLAGS -- sh -c SCRIPT`.
    pub fn work(&self, flags: &str, script: &str) -> Running {
        Running::start(self.command(&["work"]).args(words(flags)).args(["--", "sh", "-c", script]))
    }

    /// What a command shows on a terminal.
    pub fn on_terminal(&self, line: &str) -> String {
        Self::screen_of(&mut self.command(&words(line)))
    }

    pub fn screen_of(command: &mut Command) -> String {
        let (mut screen, terminal) = terminal();
        let mut child = command.stdout(terminal.try_clone().unwrap()).stderr(terminal).spawn().unwrap();
        // Its copies of the terminal would keep that open.
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let mut shown = Vec::new();
        // A terminal whose other end has closed reports an error in place of its end.
        let _ = screen.read_to_end(&mut shown);
        child.wait().unwrap();
        String::from_utf8(shown).unwrap().replace("\r\n", "\n")
    }

    pub fn client(&self) -> anteroom_client::Client {
        anteroom_client::Client::new(self.server.url(), &self.server.admin_token()).unwrap()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    /// Waits until a program has written a whole line to a file.
    pub fn line_in(&self, name: &str) -> String {
        eventually(name, || Some(fs::read_to_string(self.path(name)).ok()?.strip_suffix('\n')?.to_owned()))
    }

    /// Puts a job in the queue `q`, and returns its id.
    pub fn put(&self, job: Value) -> String {
        text(&self.server.admin().post("/v1/queues/q/jobs", job).expect(201)["id"]).to_owned()
    }

    pub fn job(&self, id: &str) -> Value {
        self.server.admin().get(&format!("/v1/jobs/{id}")).expect(200)
    }

    pub fn job_when(&self, id: &str, state: &str) -> Value {
        eventually(&format!("job {id} is {state}"), || Some(self.job(id)).filter(|job| job["state"] == state))
    }

    /// How many jobs of the queue `q` are in `state`.
    pub fn count(&self, state: &str) -> u64 {
        self.server.admin().get("/v1/queues/q").json()["counts"][state].as_u64().unwrap_or(0)
    }

    /// How many records the namespace `default` has.
    pub fn records(&self) -> Value {
        self.run("namespace get default --json").json()["records"].take()
    }

    /// Claims all jobs of the queue `q`, and returns their payloads in order.
    pub fn take_payloads(&self) -> Vec<Value> {
        let claim = || self.server.admin().post("/v1/queues/q/claim", json!({"max": 1000})).expect(200);
        let batches = std::iter::repeat_with(|| claim()["jobs"].as_array().unwrap().clone());
        batches.take_while(|jobs| !jobs.is_empty()).flatten().map(|job| job["payload"].clone()).collect()
    }
}

/// What a terminal shows, and the end that a program writes to.
pub fn terminal() -> (File, File) {
    let screen = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    rustix::io::fcntl_setfd(&screen, rustix::io::FdFlags::CLOEXEC).unwrap();
    grantpt(&screen).and_then(|()| unlockpt(&screen)).unwrap();
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let terminal = rustix::fs::open(ptsname(&screen, Vec::new()).unwrap(), flags, Mode::empty()).unwrap();
    (screen.into(), terminal.into())
}

pub fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}

/// A command that is killed if the test ends first.
pub struct Running {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        let (stdout, stderr) = (NamedTempFile::new().unwrap(), NamedTempFile::new().unwrap());
        let child = command.stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap()).spawn().unwrap();
        Self { child, stdout, stderr }
    }

    pub fn feed(&mut self, text: &str) {
        self.child.stdin.as_mut().unwrap().write_all(text.as_bytes()).unwrap();
    }

    pub fn end_input(&mut self) {
        self.child.stdin.take();
    }

    pub fn terminate(&self) {
        kill_process(Pid::from_child(&self.child), Signal::TERM).unwrap();
    }

    pub fn until_it_says(&self, words: &str) {
        until(&format!("it says {words}"), || self.has_said(words));
    }

    /// Its standard output so far.
    pub fn output(&self) -> String {
        read(&self.stdout)
    }

    pub fn has_said(&self, words: &str) -> bool {
        read(&self.stderr).contains(words) || read(&self.stdout).contains(words)
    }

    pub fn wait(mut self) -> Ran {
        let status = eventually("the command exits", || self.child.try_wait().unwrap());
        Ran { code: status.code(), stdout: read(&self.stdout), stderr: read(&self.stderr) }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn read(file: &NamedTempFile) -> String {
    String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned()
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    /// The output of a command that succeeded, without the last line break.
    #[track_caller]
    pub fn ok(&self) -> String {
        assert_eq!(self.code, Some(0), "{self:?}");
        self.stdout.trim_end_matches('\n').to_owned()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    /// Checks that it succeeded, and that standard error has these words.
    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        self.fails(0, words)
    }

    /// Checks the exit code, and that standard error has these words.
    #[track_caller]
    pub fn fails(&self, code: i32, words: &str) -> &Self {
        assert!(self.code == Some(code) && self.stderr.contains(words), "expected {code} and {words:?}: {self:?}");
        self
    }
}
