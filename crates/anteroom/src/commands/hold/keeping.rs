//! Keeping a ticket alive, and knowing for how long its hold is certain.

use std::time::Duration;

use anteroom_api::{
    WaitCode, Watch,
    pools::{ConfirmTicket, EndReason, RenewTicket, Ticket, TicketState},
};
use anteroom_client::{Client, Error, LONG_POLL};
use anyhow::Result;
use tokio::{
    sync::watch,
    time::{Instant, sleep, timeout_at},
};

use crate::{commands::ticket::ending, exit::Exit, output::say, waiting::ran_out};

const LONGEST_PAUSE: Duration = Duration::from_millis(500);

pub struct Kept {
    pub ticket: Ticket,
    /// When the request that `ticket` answered was sent. The server cannot have heard from us earlier than that.
    asked_at: Option<Instant>,
    answered_at: Instant,
    is_quiet: bool,
}

impl Kept {
    pub fn new(ticket: Ticket, is_quiet: bool) -> Self {
        Self { ticket, asked_at: None, answered_at: Instant::now(), is_quiet }
    }

    /// Short enough that the hold outlasts one request that is lost, and the try after it.
    fn beat(&self) -> Duration {
        (Duration::from(self.ticket.alive_timeout) / 5).min(LONG_POLL.into())
    }

    async fn renew(&mut self, client: &Client, may_wait: bool) -> Result<(), Error> {
        let (id, asked_at) = (self.ticket.id, Instant::now());
        let query = Watch { wait: may_wait.then(|| self.beat().into()), after: Some(self.ticket.version) };
        // A command that waits or runs is as good as a person who is there.
        self.ticket = match self.ticket.confirm_by {
            Some(_) => client.call(ConfirmTicket { id }).await?,
            None => client.call(RenewTicket { id, query }).await?,
        };
        (self.asked_at, self.answered_at) = (Some(asked_at), Instant::now());
        Ok(())
    }

    /// Returns once the ticket holds. Old news of that, as after a pause of this process, is first checked again.
    pub async fn await_turn(&mut self, client: &Client) -> Result<()> {
        let (mut shown, mut was_hopeless) = (None, false);
        loop {
            let Ticket { state, ahead, nothing_fits, pool, resources, waiting_for, .. } = &self.ticket;
            match state {
                TicketState::Ended if self.ticket.reason == Some(EndReason::WaitTimeout) => {
                    return Err(ran_out("nothing came free", None));
                }
                TicketState::Ended => return Err(Exit::EndedBadly.because(ending(&self.ticket))),
                TicketState::Holding if self.asked_at.is_some_and(|at| at.elapsed() < 2 * self.beat()) => {
                    let names: Vec<_> = resources.iter().map(|resource| &*resource.name).collect();
                    self.tell(&format!("Holding {} of {pool}.", names.join(", ")));
                    return Ok(());
                }
                _ => {}
            }
            if std::mem::replace(&mut was_hopeless, *nothing_fits) != *nothing_fits {
                shown = None;
                if *nothing_fits {
                    self.tell(&format!(
                        "Waiting for {pool}: nothing in service fits the request now. It keeps its place."
                    ));
                }
            }
            // That the resources are taken goes without saying.
            let cause = waiting_for.as_ref().filter(|cause| cause.code != WaitCode::ResourcesTaken);
            let news = ahead.filter(|_| !nothing_fits).map(|ahead| (ahead, cause.map(|cause| cause.code)));
            if let Some((ahead, _)) = news.filter(|news| shown.replace(*news) != Some(*news)) {
                let cause = cause.map(|cause| format!(" {}", cause.sentence)).unwrap_or_default();
                let left = self.ticket.estimated_start.zip(self.ticket.as_of).map(|(start, now)| start.since(now));
                let minutes = left.map(|left| format!(", about {} min", left.millis().div_ceil(60_000).max(1)));
                self.tell(&format!("Waiting for {pool}: {ahead} ahead{}.{cause}", minutes.unwrap_or_default()));
            }
            self.renew(client, self.ticket.state == TicketState::Waiting).await?;
        }
    }

    /// Sends heartbeats for as long as the hold is certain, and then says why it no longer is. `last_moment` is
    /// kept at a time by which this will have returned, unless the process is stopped.
    pub async fn until_lost(&mut self, client: &Client, last_moment: watch::Sender<Instant>) -> String {
        // Each try is made here, so that it is known when the one that got through was sent.
        let client = client.clone().retry_for(Duration::ZERO).timeout(self.beat());
        let mut failure = None;
        while self.ticket.state == TicketState::Holding {
            // A tenth is left for the kill, and for clocks that run at different rates.
            let silence_at =
                self.asked_at.expect("it was renewed") + Duration::from(self.ticket.alive_timeout) * 9 / 10;
            let (noticed, pause) = (self.ticket.ends_at, LONGEST_PAUSE.min(self.beat() / 4));
            let ends_at = noticed.zip(self.ticket.as_of).map(|(end, now)| self.answered_at + end.since(now).into());
            let deadline = ends_at.map_or(silence_at, |at| at.min(silence_at));
            last_moment.send_if_modified(|at| std::mem::replace(at, deadline + pause) != deadline + pause);
            let renewal = async {
                sleep(if failure.is_some() { pause } else { Duration::ZERO }).await;
                self.renew(&client, failure.is_none()).await
            };
            failure = match timeout_at(deadline, renewal).await {
                Ok(Ok(())) => None,
                Ok(Err(Error::Refused(problem))) => return format!("the hold is gone: {problem}"),
                Ok(Err(error)) => Some(error),
                Err(_) if deadline < silence_at => return "the hold has reached the pool's `max_hold`".to_owned(),
                Err(_) => {
                    let cause = failure.map_or_else(|| "no answer came".to_owned(), |error| error.to_string());
                    return format!("the server has been out of reach for nearly `alive_timeout` ({cause})");
                }
            };
            if let Some(end) = self.ticket.ends_at.filter(|end| Some(*end) != noticed) {
                self.tell(&format!("The hold is to end at {end}."));
            }
        }
        ending(&self.ticket)
    }

    fn tell(&self, line: &str) {
        if !self.is_quiet {
            say(line);
        }
    }
}
