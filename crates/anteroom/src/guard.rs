//! Processes that kill a user's program when this one cannot, because it was killed or is stopped.

use std::{
    io::{self, PipeReader, PipeWriter, Write},
    process::Stdio,
};

use rustix::process::Pid;
use tokio::{
    process::{Child, Command},
    time::Instant,
};

use crate::process_group::Group;

/// Reads process groups' ids, and kills the last of them and its own group when its input ends. That happens however
/// this process dies, even by the SIGKILL with which CI systems cancel a job. An empty line names no group.
const WATCHER: &str = r#"trap '' HUP INT TERM; group=
while read -r line; do group=$line; done
[ -z "$group" ] || kill -s KILL -- "-$group"; kill -s KILL 0"#;
/// Its input comes from a `sleep`, and so ends with that.
const TIMER: &str = r#"read -r _; kill -s KILL -- "-$1""#;

pub struct Guard {
    timer: Option<Timer>,
    watcher: Group,
    lifeline: PipeWriter,
}

/// Dropping it calls it off. The shell must go first, or the end of the `sleep` would set it off.
struct Timer {
    _shell: Child,
    _sleep: Child,
    due: Instant,
}

fn shell(script: &str, input: PipeReader) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", script, "anteroom-guard"]).stdin(input).stdout(Stdio::null()).stderr(Stdio::null());
    shell
}

impl Guard {
    pub fn start() -> io::Result<Self> {
        let (input, lifeline) = io::pipe()?;
        Ok(Self { timer: None, watcher: Group::spawn(shell(WATCHER, input))?, lifeline })
    }

    pub fn watch(&mut self, group: Pid) -> io::Result<()> {
        self.lifeline.write_all(format!("{}\n", group.as_raw_nonzero()).as_bytes())
    }

    /// Forgets the group, whose id may pass to another now that it has been killed.
    pub fn stand_down(&mut self) -> io::Result<()> {
        self.lifeline.write_all(b"\n")
    }

    pub fn is_alive(&mut self) -> bool {
        matches!(self.watcher.try_wait(), Ok(None))
    }

    /// Takes the place of any earlier time.
    pub fn kill_at(&mut self, group: Pid, due: Instant) -> io::Result<()> {
        // In the watcher's group, so that no timer is left to kill a later group with the same id.
        let own_group = self.watcher.pid.as_raw_nonzero().get();
        let spawn = |command: &mut Command| command.process_group(own_group).kill_on_drop(true).spawn();
        let (input, output) = io::pipe()?;
        let seconds = format!("{:.3}", due.saturating_duration_since(Instant::now()).as_secs_f64() + 0.001);
        let _sleep = spawn(Command::new("sleep").arg(seconds).stdin(Stdio::null()).stdout(output))?;
        let _shell = spawn(shell(TIMER, input).arg(group.as_raw_nonzero().to_string()))?;
        self.timer = Some(Timer { _shell, _sleep, due });
        Ok(())
    }

    pub fn is_overdue(&self) -> bool {
        self.timer.as_ref().is_some_and(|timer| timer.due <= Instant::now())
    }
}
