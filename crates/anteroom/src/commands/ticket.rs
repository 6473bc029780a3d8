//! `anteroom ticket`

use anteroom_api::{
    Batch, Duration, Id, Name, Paging, Tag, Wait, Watch,
    pools::{EndTicket, GetTicket, JoinPool, ListTickets, NewTicket, RenewTicket, Ticket, TicketFilter, TicketState},
};
use anyhow::{Context as _, Result};

use super::{Context, Limit};
use crate::{exit::Exit, signals::StopSignals, values, waiting::WaitFlag};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Join a pool's line and print the ticket's id
    #[command(mut_arg("wait", |wait| wait.help("Wait for a resource. Giving up leaves the line")))]
    Join {
        pool: Name,
        /// Who waits, if not the token's own user
        #[arg(long)]
        user: Option<Tag>,
        /// Higher goes first [default: 0]
        #[arg(long, value_name = "N", allow_negative_numbers = true)]
        priority: Option<i32>,
        /// End the ticket if it has waited this long
        #[arg(long, value_name = "DURATION")]
        max_wait: Option<Duration>,
        #[command(flatten)]
        wait: WaitFlag,
    },
    /// Show a ticket, with its place in line or what it holds
    #[command(visible_alias = "view")]
    Get { id: Id },
    /// List a pool's line and history, oldest first
    #[command(visible_alias = "ls")]
    List {
        pool: Name,
        /// waiting, holding or ended
        #[arg(long, value_parser = values::word::<TicketState>)]
        state: Option<TicketState>,
        /// Only this user's tickets
        #[arg(long)]
        user: Option<Tag>,
        #[command(flatten)]
        limit: Limit,
    },
    /// Show that the ticket's owner is alive
    Heartbeat {
        id: Id,
        #[command(flatten)]
        wait: WaitFlag,
    },
    /// Give the resource back, or leave the line
    #[command(visible_alias = "leave")]
    Release { id: Id },
}

impl Command {
    pub async fn run(self, cx: &Context<'_>) -> Result<()> {
        match self {
            Self::Join { pool, user, priority, max_wait, wait } => {
                let body = Batch::one(NewTicket { user, priority, max_wait });
                join(cx, JoinPool { pool, query: Wait::default(), body }, wait).await
            }
            Self::Get { id } => cx.show(GetTicket { id, query: Watch::default() }).await,
            Self::List { pool, state, user, limit } => {
                let page = |Paging { cursor, limit }| ListTickets {
                    pool: pool.clone(),
                    query: TicketFilter { state, user: user.clone(), cursor, limit },
                };
                cx.list(limit, &["id", "state", "user", "ahead", "resources", "joined_at", "reason"], page).await
            }
            Self::Heartbeat { id, wait } => {
                let ticket = cx.client.call(RenewTicket { id, query: Watch::default() }).await?;
                let ticket = wait_for(cx, ticket, wait).await?;
                let shown = cx.out.object(&ticket);
                verdict(&ticket, wait).and(shown)
            }
            Self::Release { id } => {
                cx.change(EndTicket { id }, |ticket| format!("Ticket {id} {}", ending(ticket))).await
            }
        }
    }
}

async fn join(cx: &Context<'_>, call: JoinPool, wait: WaitFlag) -> Result<()> {
    let mut signals = StopSignals::listen()?;
    let ticket = cx.client.call(call).await?.items.pop().context("the server's answer has no ticket")?;
    let id = ticket.id;
    if let Some(ahead) = ticket.ahead {
        cx.out.hint(format!("In line, with {ahead} ahead."));
    }
    let waited = tokio::select! {
        ticket = wait_for(cx, ticket, wait) => {
            ticket.map_err(|why| Exit::Failure.because(format!("ticket {id} was made, but then: {why}")))
        }
        () = signals.next() => Err(Exit::Interrupted.because("interrupted")),
    };
    match waited.and_then(|ticket| verdict(&ticket, wait).map(|()| ticket)) {
        Ok(ticket) => {
            for resource in &ticket.resources {
                cx.out.hint(format!("Holding {}. Give it back with: anteroom ticket release {id}", resource.name));
            }
            cx.out.outcome(&ticket, id)
        }
        Err(error) => {
            // Left in line, the ticket would get a resource that nobody uses. If this fails, its silence ends it.
            let _ = cx.client.call(EndTicket { id }).await;
            Err(error)
        }
    }
}

async fn wait_for(cx: &Context<'_>, ticket: Ticket, wait: WaitFlag) -> Result<Ticket> {
    let client = cx.patient();
    let ask = async |ticket: &Ticket, watch: Watch| {
        client.call(RenewTicket { id: ticket.id, query: Watch { after: Some(ticket.version), ..watch } }).await
    };
    Ok(wait.until(ticket, |ticket| ticket.state != TicketState::Waiting, ask).await?)
}

fn verdict(ticket: &Ticket, wait: WaitFlag) -> Result<()> {
    match ticket.state {
        TicketState::Ended => Err(Exit::EndedBadly.because(format!("ticket {} {}", ticket.id, ending(ticket)))),
        TicketState::Waiting if wait.is_given() => Err(Exit::WaitRanOut.because("the wait ran out; nothing came free")),
        TicketState::Waiting | TicketState::Holding => Ok(()),
    }
}

fn ending(ticket: &Ticket) -> String {
    ticket.reason.map_or_else(|| format!("is {}", ticket.state), |reason| format!("has ended: {reason}"))
}
