//! `anteroom hold`: runs a command while it holds resources of a pool.

mod keeping;
mod running;

use std::{ffi::OsString, os::unix::process::ExitStatusExt, path::Path, pin::pin, process::ExitStatus};

use anteroom_api::{
    Batch, Code, Name, Wait,
    pools::{EndTicket, JoinPool, NewTicket, Parting},
};
use anyhow::{Context as _, Result};
use keeping::Kept;
use running::Running;
use tokio::{sync::watch, time::Instant};

use super::ticket::TicketFlags;
use crate::{
    context::{Context, only},
    exit::{Exit, ExitWith},
    output::say,
    process_group::find_program,
    signals::{StopSignals, interrupted},
};

/// The server's own advice is to rejoin a ticket, which `hold` never does.
const SIDE_BY_SIDE: &str = "this user has as many live tickets as the pool allows. Commands that run side by side need \
    a user each, or a pool with a higher --per-user";

#[derive(clap::Args)]
#[command(
    after_help = r#"The command gets these variables: ANTEROOM_RESOURCE, _RESOURCE_DATA and _RESOURCE_LINK for the
first resource, ANTEROOM_RESOURCES for all of them as JSON, and ANTEROOM_TICKET, _POOL, _PASS and _FENCE.

Its process group is killed as soon as the hold ends, and before the hold could pass on if the
server cannot be reached. The exit code is the command's own, 8 if the hold was lost, and 9 if
--max-wait ran out. SIGTERM or Ctrl-C is passed on as SIGTERM. A second one kills.
Ctrl-Z is ignored while the command runs.

Examples:
  anteroom hold boards -- make flash test
  anteroom hold boards --label chip=esp32 --count 2 --max-wait 30m -- ./test-the-link"#
)]
pub struct Hold {
    /// The pool to wait in
    pool: Name,
    #[command(flatten)]
    ticket: TicketFlags,
    /// Say nothing about the line and the hold
    #[arg(long, short)]
    quiet: bool,
    /// The program and its arguments. No shell is involved
    #[arg(last = true, required = true, value_name = "CMD")]
    command: Vec<OsString>,
}

impl Hold {
    pub async fn run(self, cx: &Context<'_>) -> Result<()> {
        // Before joining, so that a mistyped name is not found out after an hour in line.
        let program = find_program(&self.command[0])?;
        let mut signals = StopSignals::listen()?;
        // Without a key of its own, two commands of one user would share a ticket in an attended pool.
        let key = format!("hold-{:016x}", rand::random::<u64>()).parse().ok();
        let body = Batch::one(NewTicket { key, ..self.ticket.request()? });
        let joined = match cx.client.call(JoinPool { pool: self.pool.clone(), query: Wait::default(), body }).await {
            Err(error) if error.code() == Some(Code::TooManyTickets) => {
                return Err(Exit::Conflict.because(SIDE_BY_SIDE));
            }
            joined => joined?,
        };
        let mut kept = Kept::new(only(joined)?, self.quiet);

        let outcome = self.wait_and_run(cx, &program, &mut kept, &mut signals).await;
        let (id, client) = (kept.ticket.id, if outcome.is_ok() { cx.patient() } else { cx.client.clone() });
        let released = tokio::select! {
            released = client.call(EndTicket { id, query: Parting::default() }) => released.is_ok(),
            () = signals.next() => false,
        };
        if !released && kept.ticket.reason.is_none() {
            say(&format!("Ticket {id} could not be given back. The server ends it after its `alive_timeout`."));
        }
        let status = outcome?;
        // As shells report it.
        match status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) {
            0 => Ok(()),
            code => Err(ExitWith(code as u8).into()),
        }
    }

    async fn wait_and_run(
        &self,
        cx: &Context<'_>,
        program: &Path,
        kept: &mut Kept,
        signals: &mut StopSignals,
    ) -> Result<ExitStatus> {
        let patient = cx.patient();
        tokio::select! {
            turn = kept.await_turn(&patient) => turn?,
            () = signals.next() => return Err(interrupted()),
        }
        let running = Running::start(program, &self.command, cx.connection.for_children(&cx.client)?, &kept.ticket);
        let mut running = running.with_context(|| format!("cannot run {}", program.display()))?;
        let (renewals, mut last_moment) = watch::channel(Instant::now());
        let (mut loss, mut is_stopping) = (pin!(kept.until_lost(&cx.client, renewals)), false);
        let outcome = loop {
            tokio::select! {
                biased;
                status = running.wait() => break status?.ok_or_else(|| {
                    Exit::EndedBadly.because("the hold ran out while `hold` was stopped, so the command was killed")
                }),
                why = &mut loss => break Err(Exit::EndedBadly.because(format!("{why}, so the command was killed"))),
                Ok(()) = last_moment.changed() => {
                    running.kill_at(*last_moment.borrow()).context("cannot run `sleep` to guard the command")?;
                }
                () = signals.next() => match std::mem::replace(&mut is_stopping, true) {
                    false => running.ask_to_stop(),
                    true => break Err(interrupted()),
                }
            }
        };
        running.kill().await;
        outcome
    }
}
