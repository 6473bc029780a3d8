//! The user's command, which must never outlive its hold.

use std::{
    ffi::OsString,
    io::{self, IsTerminal},
    path::Path,
    process::{ExitStatus, Stdio},
};

use anteroom_api::pools::Ticket;
use tokio::{
    process::{Child, Command},
    signal::unix::SignalKind,
};

use crate::process_group::Group;

/// Leads the command's process group, and kills it when its input ends. That happens however this process dies, even
/// by the SIGKILL with which CI systems cancel a job.
const GUARD: &str = "trap '' HUP INT TERM; read -r _; kill -s KILL 0";

pub struct Running {
    guard: Group,
    command: Child,
}

impl Running {
    pub fn start(
        program: &Path,
        arguments: &[OsString],
        variables: Vec<(&str, OsString)>,
        ticket: &Ticket,
    ) -> io::Result<Self> {
        let mut guard = Command::new("/bin/sh");
        guard.args(["-c", GUARD]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let guard = Group::spawn(guard)?;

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
        crate::process_group::set_facts(&mut command, facts);
        // Outside the foreground group, reading from the terminal would stop the command for good.
        if io::stdin().is_terminal() {
            command.stdin(Stdio::null());
        }
        let command = command.process_group(guard.id().expect("it was just started") as i32).spawn()?;
        Ok(Self { guard, command })
    }

    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.command.wait().await
    }

    pub fn ask_to_stop(&self) {
        // This fails when all of them have exited.
        let _ = self.guard.signal(SignalKind::terminate().as_raw_value());
    }

    /// Kills what is left of the group, and the command even if it has moved to a group of its own.
    pub async fn kill(mut self) {
        drop(self.guard);
        let _ = self.command.kill().await;
    }
}
