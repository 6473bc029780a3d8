//! Runs the user's program for one job.

use std::{
    ffi::OsString,
    io,
    path::PathBuf,
    pin::pin,
    process::{ExitStatus, Stdio},
    sync::{Arc, Mutex, MutexGuard, OnceLock},
    time::Duration,
};

use anteroom_api::Json;
use anteroom_client::{Done, Failed, Stopper, Task};
use anyhow::Result;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt},
    process::Command,
    select,
    time::timeout,
};

use crate::{
    guard::Guard,
    process_group::{Group, find_program, set_facts},
};

/// How much of the end of standard error a failed job keeps.
const ERROR_TAIL_BYTES: usize = 2048;
/// How long the program's own children may keep its pipes open after it has exited.
const LINGER: Duration = Duration::from_secs(1);

pub struct Program {
    path: PathBuf,
    /// With the program's name first.
    arguments: Vec<OsString>,
    variables: Vec<(&'static str, OsString)>,
    /// Without a limit, the output is passed through and there is no result.
    max_result: Option<usize>,
    stopper: Stopper,
    broken: OnceLock<String>,
    /// Kept between jobs, since starting one costs as much as a small program does.
    idle_guards: Mutex<Vec<Guard>>,
}

impl Program {
    /// Looks the program up before any job is claimed, so that a mistyped name costs no attempt.
    pub fn find(
        arguments: Vec<OsString>,
        variables: Vec<(&'static str, OsString)>,
        max_result: Option<usize>,
        stopper: Stopper,
    ) -> Result<Self> {
        let path = find_program(&arguments[0])?;
        Ok(Self {
            path,
            arguments,
            variables,
            max_result,
            stopper,
            broken: OnceLock::new(),
            idle_guards: Mutex::default(),
        })
    }

    /// Why the program could not be started, if that is what stopped the worker.
    pub fn broken(&self) -> Option<&str> {
        self.broken.get().map(String::as_str)
    }

    pub async fn run(self: Arc<Self>, task: Task<Json>) -> Result<Done, Failed> {
        let (mut guard, mut group) = self.spawn(&task).map_err(|error| {
            // Every other job would fail in the same way, and none of them is at fault.
            self.broken.get_or_init(|| format!("cannot run {}: {error}", self.path.display()));
            self.stopper.drain();
            Failed::release()
        })?;
        let (mut output, mut errors) = (Vec::new(), Vec::new());
        let limit = self.max_result.unwrap_or(0);
        let status = group.converse(task.payload.as_str().as_bytes(), limit, &mut output, &mut errors).await?;
        drop(group);
        if guard.stand_down().is_ok() {
            self.idle_guards().push(guard);
        }
        if !status.success() {
            let tail = String::from_utf8_lossy(&errors);
            let tail = tail[tail.ceil_char_boundary(tail.len().saturating_sub(ERROR_TAIL_BYTES))..].trim();
            return Err(Failed::new(format!("{status}\n{tail}").trim_end()));
        }
        if output.len() > limit {
            let why =
                format!("the program succeeded, but printed over {limit} bytes: see --max-result and --no-result");
            return Err(Failed::new(why).for_good());
        }
        match String::from_utf8_lossy(&output).trim_end_matches(['\r', '\n']) {
            "" => Ok(Done::default()),
            text => text.parse::<Json>().map(Done::from).or_else(|_| Done::with(text)),
        }
    }

    fn idle_guards(&self) -> MutexGuard<'_, Vec<Guard>> {
        self.idle_guards.lock().expect("nothing panics while it is held")
    }

    /// With its guard, or a killed worker's program would run on beside the job's next attempt.
    fn spawn(&self, task: &Task<Json>) -> io::Result<(Guard, Group)> {
        let idle = self.idle_guards().pop().and_then(|mut guard| guard.is_alive().then_some(guard));
        let mut guard = idle.map_or_else(Guard::start, Ok)?;
        let mut command = Command::new(&self.path);
        command.arg0(&self.arguments[0]).args(&self.arguments[1..]);
        command.envs(self.variables.iter().map(|(name, value)| (name, value)));
        let facts = [
            ("ANTEROOM_JOB_ID", Some(task.id.to_string())),
            ("ANTEROOM_JOB_ATTEMPT", Some(task.attempt.to_string())),
            ("ANTEROOM_JOB_LEASE", Some(task.lease.to_string())),
            ("ANTEROOM_JOB_TIMEOUT_AT", Some(task.timeout_at.to_string())),
            ("ANTEROOM_JOB_GROUP", task.group.as_deref().map(str::to_owned)),
            ("ANTEROOM_JOB_KEY", task.key.as_deref().map(str::to_owned)),
            ("ANTEROOM_JOB_ORDER_KEY", task.order_key.as_deref().map(str::to_owned)),
            ("ANTEROOM_JOB_SOURCE", task.source.as_ref().map(Json::to_string)),
        ];
        set_facts(&mut command, facts);
        let stdout = if self.max_result.is_some() { Stdio::piped() } else { Stdio::inherit() };
        command.stdin(Stdio::piped()).stdout(stdout).stderr(Stdio::piped());
        let group = Group::spawn(command)?;
        guard.watch(group.pid)?;
        Ok((guard, group))
    }
}

impl Group {
    /// Feeds and drains the program until it exits. `output` gets more than `limit` bytes only if there are more.
    async fn converse(
        &mut self,
        input: &[u8],
        limit: usize,
        output: &mut Vec<u8>,
        errors: &mut Vec<u8>,
    ) -> io::Result<ExitStatus> {
        let (stdin, stdout, stderr) = (self.stdin().take(), self.stdout().take(), self.stderr().take());
        let feed = async {
            if let Some(mut stdin) = stdin {
                // A program need not read its payload.
                let _ = stdin.write_all(input).await;
            }
            Ok(())
        };
        let mut pipes = pin!(async { tokio::try_join!(feed, keep_head(stdout, limit, output), relay(stderr, errors)) });
        select! {
            drained = &mut pipes => {
                drained?;
                self.wait().await
            }
            status = self.wait() => {
                timeout(LINGER, pipes).await.ok().transpose()?;
                status
            }
        }
    }
}

/// Reads to the end even past the limit, so that the program is never blocked halfway through its work.
async fn keep_head(pipe: Option<impl AsyncRead + Unpin>, limit: usize, head: &mut Vec<u8>) -> io::Result<()> {
    let Some(mut pipe) = pipe else { return Ok(()) };
    while head.len() <= limit {
        if pipe.read_buf(head).await? == 0 {
            return Ok(());
        }
    }
    tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await.map(drop)
}

/// Copies to our own standard error, and keeps the end.
async fn relay(pipe: Option<impl AsyncRead + Unpin>, tail: &mut Vec<u8>) -> io::Result<()> {
    let Some(mut pipe) = pipe else { return Ok(()) };
    let mut ours = tokio::io::stderr();
    loop {
        // A few bytes more than are shown, so that a character cut in half is never among them.
        tail.drain(..tail.len().saturating_sub(ERROR_TAIL_BYTES + 4));
        tail.reserve(8192);
        let kept = tail.len();
        if pipe.read_buf(tail).await? == 0 {
            return Ok(());
        }
        // A closed log must not fail the job.
        let _ = ours.write_all(&tail[kept..]).await;
        let _ = ours.flush().await;
    }
}
