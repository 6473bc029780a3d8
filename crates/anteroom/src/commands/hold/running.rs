//! The user's command, which must never outlive its hold.

use std::{
    ffi::OsString,
    io::{self, IsTerminal},
    os::unix::process::ExitStatusExt,
    path::Path,
    process::{ExitStatus, Stdio},
};

use anteroom_api::pools::Ticket;
use rustix::process::Signal;
use tokio::{
    process::Command,
    signal::unix::{SignalKind, signal},
    time::Instant,
};

use crate::{
    guard::Guard,
    process_group::{Group, set_facts},
};

/// Dropping this kills the command's process group.
pub struct Running {
    group: Group,
    guard: Guard,
}

impl Running {
    pub fn start(
        program: &Path,
        arguments: &[OsString],
        variables: Vec<(&str, OsString)>,
        ticket: &Ticket,
    ) -> io::Result<Self> {
        // Ctrl-Z would stop the heartbeats, and not the command. The handler outlasts the listener that sets it.
        drop(signal(SignalKind::from_raw(Signal::TSTP.as_raw()))?);
        let mut guard = Guard::start()?;

        let mut command = Command::new(program);
        command.arg0(&arguments[0]).args(&arguments[1..]).envs(variables);
        let first = &ticket.resources[0];
        let facts = [
            ("ANTEROOM_TICKET", Some(ticket.id.to_string())),
            ("ANTEROOM_POOL", Some(ticket.pool.to_string())),
            ("ANTEROOM_PASS", ticket.pass.as_ref().map(ToString::to_string)),
            ("ANTEROOM_FENCE", ticket.fence.map(|fence| fence.to_string())),
            ("ANTEROOM_RESOURCE", Some(first.name.to_string())),
            ("ANTEROOM_RESOURCE_DATA", first.data.as_ref().map(ToString::to_string)),
            ("ANTEROOM_RESOURCE_LINK", first.link.clone()),
            ("ANTEROOM_RESOURCES", Some(serde_json::to_string(&ticket.resources)?)),
        ];
        set_facts(&mut command, facts);
        // Outside the foreground group, reading from the terminal would stop the command for good.
        if io::stdin().is_terminal() {
            command.stdin(Stdio::null());
        }
        // It leads its group, since programs such as `timeout` would otherwise leave for one of their own.
        let group = Group::spawn(command)?;
        guard.watch(group.pid)?;
        Ok(Self { group, guard })
    }

    /// `None` if it was killed at the time given to `kill_at`.
    pub async fn wait(&mut self) -> io::Result<Option<ExitStatus>> {
        let status = self.group.wait().await?;
        let was_overdue = status.signal() == Some(Signal::KILL.as_raw()) && self.guard.is_overdue();
        Ok((!was_overdue).then_some(status))
    }

    /// Has it killed then even if this process is stopped, unless another time is given first.
    pub fn kill_at(&mut self, due: Instant) -> io::Result<()> {
        self.guard.kill_at(self.group.pid, due)
    }

    pub fn ask_to_stop(&self) {
        // This fails when all of them have exited.
        let _ = self.group.signal(Signal::TERM.as_raw());
    }

    /// Kills what is left of the group, and the command even if it has moved to another.
    pub async fn kill(mut self) {
        let _ = self.group.start_kill();
        let _ = Box::into_pin(self.group.inner_mut().kill()).await;
    }
}
