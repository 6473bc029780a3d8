//! One child process, as the server sees it. A file may have taken the child over, so nothing from it is trusted.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    os::{
        fd::OwnedFd,
        unix::{fs::OpenOptionsExt, net::UnixStream as StdStream, process::CommandExt},
    },
    path::Path,
    process::{Child, Command, Stdio},
    sync::Arc,
    time::Duration,
};

use rustix::fs::OFlags;
use tempfile::{NamedTempFile, TempDir, TempPath};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::UnixStream,
    sync::watch,
    time::Instant,
};

use crate::{
    Error, ErrorKind, Options,
    wire::{CHILD_COMMAND, INPUT, Order, Outline, Report, Setup},
};

/// A child gains some tens of megabytes at most in this time.
const MEMORY_CHECK: Duration = Duration::from_millis(20);
const LONGEST_REPORT: u64 = 4 << 20;
/// Of an error or a format's name, which are stored with the document and sent in its events.
const LONGEST_WORDS: usize = 1024;
/// The largest image or text that is read into the server's memory.
const LARGEST_ANSWER: u64 = 128 << 20;

/// Dropping it kills the child, reaps it and removes its folder.
pub struct Process {
    /// Taken only by `drop`.
    child: Option<Child>,
    socket: BufReader<UnixStream>,
    /// Shared with copies that are under way, so that it is removed after them.
    folder: Arc<TempDir>,
    memory: u64,
    /// Its sender learns that all children are gone when the last of these is dropped.
    closing: watch::Receiver<bool>,
}

impl Process {
    pub fn start(options: &Options, setup: &Setup, closing: watch::Receiver<bool>) -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix(setup.role.name()).tempdir_in(&options.scratch)?;
        let (mut ours, theirs) = StdStream::pair()?;
        ours.write_all(&line(setup)?)?;
        ours.set_nonblocking(true)?;
        let socket = BufReader::new(UnixStream::from_std(ours)?);
        let child = Command::new(&options.program)
            .arg0("anteroom")
            .args([CHILD_COMMAND, setup.role.name()])
            .env_clear()
            .envs(["HOME", "TMPDIR", "XDG_CONFIG_HOME"].map(|name| (name, folder.path())))
            .env("LC_ALL", "C.UTF-8")
            .current_dir(folder.path())
            // Ctrl-C is for the server. And should the server die while a child is stopped, the system ends the
            // orphaned group.
            .process_group(0)
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        tracing::debug!(pid = child.id(), role = setup.role.name(), "started a preview process");
        Ok(Self { child: Some(child), socket, folder: Arc::new(folder), memory: options.memory, closing })
    }

    pub fn is_alive(&mut self) -> bool {
        self.child.as_mut().is_some_and(|child| matches!(child.try_wait(), Ok(None)))
    }

    /// Bytes in memory, or 0 where the system does not tell.
    pub fn resident(&self) -> u64 {
        self.child.as_ref().and_then(|child| resident(child.id())).unwrap_or(0)
    }

    /// A copy, since a link would let the child change the original.
    pub async fn give(&self, input: &Path) -> Result<(), Error> {
        let input = input.to_owned();
        // `create_new` follows no link that the child may have left in its place.
        self.in_folder(move |folder| io::copy(&mut File::open(input)?, &mut File::create_new(folder.join(INPUT))?))
            .await
            .map(drop)
    }

    pub async fn send(&mut self, order: &Order) -> Result<(), Error> {
        // A child that has left may have said why, which `hear` finds out.
        let _ = self.socket.write_all(&line(order)?).await;
        Ok(())
    }

    /// Waits for the next report, and watches the child's memory meanwhile. `limit` is what led to the deadline.
    pub async fn hear(&mut self, deadline: Instant, limit: Duration) -> Result<Report, Error> {
        let (pid, cap) = (self.child.as_ref().map_or(0, Child::id), self.memory);
        let overgrown = async {
            // Twice in a row, since for an instant after its start a child shows the server's own memory.
            let mut excesses = 0;
            while excesses < 2 {
                tokio::time::sleep(MEMORY_CHECK).await;
                excesses = if resident(pid).unwrap_or(0) > cap { excesses + 1 } else { 0 };
            }
        };
        let mut line = Vec::new();
        let mut socket = (&mut self.socket).take(LONGEST_REPORT);
        tokio::select! {
            biased;
            _ = self.closing.wait_for(|closing| *closing) => Err(stopping()),
            () = overgrown => {
                Err(ErrorKind::TooLarge.because(format!("The file needs more than {} MiB of memory.", cap >> 20)))
            }
            _ = socket.read_until(b'\n', &mut line) => read_report(&line),
            () = tokio::time::sleep_until(deadline) => {
                let limit = Duration::from_millis(limit.as_millis() as u64);
                Err(ErrorKind::Timeout.because(format!("The converter was stopped at its time limit of {limit:?}.")))
            }
        }
    }

    /// Moves an output to where the child cannot change it any more.
    pub async fn take_file(&self, name: &'static str) -> Result<TempPath, Error> {
        self.in_folder(move |folder| {
            let mut copy = NamedTempFile::with_suffix_in(".pdf", folder.parent().unwrap_or(folder))?;
            io::copy(&mut take(&folder.join(name))?, copy.as_file_mut())?;
            Ok(copy.into_temp_path())
        })
        .await
    }

    pub async fn take_bytes(&self, name: &'static str) -> Result<Vec<u8>, Error> {
        let read = move |folder: &Path| {
            let mut bytes = Vec::new();
            take(&folder.join(name))?.take(LARGEST_ANSWER + 1).read_to_end(&mut bytes)?;
            Ok(bytes)
        };
        let bytes = self.in_folder(read).await?;
        if bytes.len() as u64 > LARGEST_ANSWER {
            return Err(ErrorKind::TooLarge.because(format!("The result is over {} MiB.", LARGEST_ANSWER >> 20)));
        }
        Ok(bytes)
    }

    async fn in_folder<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Path) -> io::Result<T> + Send + 'static,
    ) -> Result<T, Error> {
        let folder = self.folder.clone();
        Ok(tokio::task::spawn_blocking(move || work(folder.path())).await.map_err(io::Error::from)??)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let Some(mut child) = self.child.take() else { return };
        // Fails only if it is gone already.
        let _ = child.kill();
        let (folder, closing) = (self.folder.clone(), self.closing.clone());
        // Not a task, since the runtime may be ending.
        std::thread::spawn(move || {
            let status = child.wait();
            tracing::debug!(pid = child.id(), ?status, "a preview process ended");
            drop(folder);
            drop(closing);
        });
    }
}

pub fn crashed() -> Error {
    ErrorKind::Crashed.because("The converter crashed on this file.")
}

pub fn stopping() -> Error {
    ErrorKind::Crashed.because("The server is stopping.")
}

fn read_report(line: &[u8]) -> Result<Report, Error> {
    let mut report = serde_json::from_slice(line).map_err(|_| crashed())?;
    if let Report::Failed { error: Error { detail: words, .. }, .. }
    | Report::Converted(Outline { format: words, .. }) = &mut report
    {
        words.truncate(words.floor_char_boundary(LONGEST_WORDS));
    }
    Ok(report)
}

fn line(message: &impl serde::Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    Ok(line)
}

fn resident(pid: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let kib = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next())?;
    Some(kib.parse::<u64>().ok()? << 10)
}

/// Opens and unlinks a plain file. A link could lead to the server's secrets, and a pipe could block for ever.
fn take(path: &Path) -> io::Result<File> {
    let file =
        File::options().read(true).custom_flags((OFlags::NOFOLLOW | OFlags::NONBLOCK).bits() as i32).open(path)?;
    if !file.metadata()?.is_file() {
        return Err(io::Error::other("its output is not a file"));
    }
    fs::remove_file(path)?;
    Ok(file)
}

#[test]
fn an_output_that_is_a_link_is_not_followed() {
    let folder = tempfile::tempdir().unwrap();
    let (secret, output) = (folder.path().join("secret"), folder.path().join("output"));
    fs::write(&secret, "token").unwrap();
    std::os::unix::fs::symlink(&secret, &output).unwrap();
    assert!(take(&output).is_err());
    assert!(take(&secret).is_ok());
}

#[test]
fn a_childs_words_are_cut_short() {
    let long = Report::Failed { error: ErrorKind::Corrupt.because("文".repeat(9999)), spoiled: false };
    let Ok(Report::Failed { error, .. }) = read_report(&line(&long).unwrap()) else { panic!("it is not read") };
    assert_eq!(error.detail, "文".repeat(LONGEST_WORDS / 3));
}
