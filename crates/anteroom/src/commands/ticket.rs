//! `anteroom ticket`

use anteroom_api::{
    Batch, Duration, Id, Name, Paging, Tag, Time, TimeZone, Wait, Watch,
    pools::{
        ConfirmTicket, EndTicket, GetTicket, JoinPool, ListTickets, NewTicket, Parting, RenewTicket, Ticket,
        TicketFilter, TicketState, history_csv,
    },
};
use anyhow::Result;

use crate::{
    context::{Context, Limit, only},
    exit::Exit,
    signals::{StopSignals, interrupted},
    values,
    waiting::{WaitFlag, ran_out},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Join a pool's line and print the ticket's id
    #[command(mut_arg("wait", |wait| wait.help("Wait for a resource. Giving up leaves the line, unless there is a --key")))]
    Join {
        pool: Name,
        #[command(flatten)]
        ticket: TicketFlags,
        /// Rejoin the user's live ticket with this key, if there is one
        #[arg(long)]
        key: Option<Tag>,
        #[command(flatten)]
        wait: WaitFlag,
    },
    /// Show a ticket, with its place in line or what it holds
    #[command(visible_aliases = ["show", "view"])]
    Get { id: Id },
    /// List a pool's line and history, oldest first
    #[command(visible_alias = "ls")]
    List {
        pool: Name,
        /// waiting, offered, holding or ended
        #[arg(long, value_parser = values::word::<TicketState>)]
        state: Option<TicketState>,
        /// Only this user's tickets
        #[arg(long)]
        user: Option<Tag>,
        /// Only tickets that have or had this resource
        #[arg(long, value_name = "NAME")]
        resource: Option<Name>,
        /// Only tickets that joined at or after this time
        #[arg(long, value_name = "TIME")]
        since: Option<Time>,
        /// Only tickets that joined before this time
        #[arg(long, value_name = "TIME")]
        until: Option<Time>,
        /// For a time without an offset, such as Asia/Shanghai
        #[arg(long, value_name = "ZONE")]
        time_zone: Option<TimeZone>,
        /// Print all of them as CSV, for a spreadsheet
        #[arg(long, conflicts_with = "limit")]
        csv: bool,
        #[command(flatten)]
        limit: Limit,
    },
    /// Show that the ticket's owner is alive
    Heartbeat {
        id: Id,
        #[command(flatten)]
        wait: WaitFlag,
    },
    /// Take an offer, or answer "still there?"
    Confirm { id: Id },
    /// End somebody's ticket, as the pool's manager
    Revoke { id: Id },
    /// Give the resource back, or leave the line
    #[command(visible_alias = "leave")]
    Release { id: Id },
}

/// What a ticket asks for.
#[derive(clap::Args)]
pub struct TicketFlags {
    /// Take only a resource with this label; may be repeated. `name=NAME` asks for one by name
    #[arg(long = "label", value_name = "NAME=VALUE", value_parser = values::label)]
    labels: Vec<(Tag, Tag)>,
    /// How many resources, all at once [default: 1]
    #[arg(long, value_name = "N")]
    count: Option<u32>,
    /// Who waits, if not the token's own user
    #[arg(long)]
    user: Option<Tag>,
    /// Higher goes first [default: 0]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    priority: Option<i32>,
    /// End the ticket if it has waited this long
    #[arg(long, value_name = "DURATION")]
    max_wait: Option<Duration>,
}

impl TicketFlags {
    pub fn request(&self) -> Result<NewTicket> {
        let Self { count, priority, max_wait, .. } = *self;
        let (user, labels) = (self.user.clone(), values::labels(&self.labels)?);
        Ok(NewTicket { user, labels, count, priority, max_wait, ..NewTicket::default() })
    }
}

impl Command {
    pub async fn run(self, cx: &Context<'_>) -> Result<()> {
        match self {
            Self::Join { pool, ticket, key, wait } => {
                let body = Batch::one(NewTicket { key, ..ticket.request()? });
                join(cx, JoinPool { pool, query: Wait::default(), body }, wait).await
            }
            Self::Get { id } => cx.show(GetTicket { id, query: Watch::default() }).await,
            Self::List { pool, state, user, resource, since, until, time_zone, csv, limit } => {
                let filter = TicketFilter { state, user, resource, since, until, time_zone, ..TicketFilter::default() };
                let page = |Paging { cursor, limit }| ListTickets {
                    pool: pool.clone(),
                    query: TicketFilter { cursor, limit, ..filter.clone() },
                };
                if csv {
                    let (mut is_first, zone) = (true, filter.time_zone.as_ref());
                    let write = |tickets: Vec<Ticket>| {
                        cx.out.answer(&history_csv(&tickets, std::mem::take(&mut is_first), zone))
                    };
                    return cx.each_page(u64::MAX, page, write).await.map(drop);
                }
                cx.list(
                    limit,
                    &[
                        "id",
                        "state",
                        "user",
                        "ahead",
                        "resources",
                        "joined_at",
                        "started_at",
                        "ended_at",
                        "reason",
                        "waiting_for",
                    ],
                    page,
                )
                .await
            }
            Self::Heartbeat { id, wait } => {
                let ticket = cx.client.call(RenewTicket { id, query: Watch::default() }).await?;
                let ticket = wait_for(cx, ticket, wait).await?;
                let shown = cx.out.object(&ticket);
                verdict(&ticket, wait.is_given()).and(shown)
            }
            Self::Confirm { id } => {
                let ticket = cx.client.call(ConfirmTicket { id }).await?;
                verdict(&ticket, false).and(cx.out.object(&ticket))
            }
            Self::Revoke { id } => cx.change(EndTicket { id, query: Parting { revoke: Some(true) } }, ending).await,
            Self::Release { id } => cx.change(EndTicket { id, query: Parting::default() }, ending).await,
        }
    }
}

async fn join(cx: &Context<'_>, call: JoinPool, wait: WaitFlag) -> Result<()> {
    let mut signals = StopSignals::listen()?;
    let may_rejoin = call.body.items[0].key.is_some();
    let ticket = only(cx.client.call(call).await?)?;
    let id = ticket.id;
    if let Some(ahead) = ticket.ahead {
        cx.out.hint(format!("In line, with {ahead} ahead."));
    }
    let waited = tokio::select! {
        ticket = wait_for(cx, ticket, wait) => {
            ticket.map_err(|why| Exit::Failure.because(format!("ticket {id} was made, but then: {why}")))
        }
        () = signals.next() => Err(interrupted()),
    };
    match waited.and_then(|ticket| verdict(&ticket, wait.is_given()).map(|()| ticket)) {
        Ok(ticket) => {
            for resource in &ticket.resources {
                cx.out.hint(format!("Holding {}. Give it back with: anteroom ticket release {id}", resource.name));
            }
            cx.out.outcome(&ticket, id)
        }
        // With a key, the place can be taken up again.
        Err(error) if may_rejoin => Err(error),
        Err(error) => {
            // Left in line, the ticket would get a resource that nobody uses. If this fails, its silence ends it.
            let _ = cx.client.call(EndTicket { id, query: Parting::default() }).await;
            Err(error)
        }
    }
}

async fn wait_for(cx: &Context<'_>, ticket: Ticket, wait: WaitFlag) -> Result<Ticket> {
    let client = cx.patient();
    let ask = async |ticket: &Ticket, watch: Watch| {
        if ticket.state == TicketState::Offered {
            return client.call(ConfirmTicket { id: ticket.id }).await;
        }
        client.call(RenewTicket { id: ticket.id, query: Watch { after: Some(ticket.version), ..watch } }).await
    };
    Ok(wait.until(ticket, |ticket| matches!(ticket.state, TicketState::Holding | TicketState::Ended), ask).await?)
}

fn verdict(ticket: &Ticket, has_waited: bool) -> Result<()> {
    match ticket.state {
        TicketState::Ended => Err(Exit::EndedBadly.because(ending(ticket))),
        TicketState::Waiting | TicketState::Offered if has_waited => {
            Err(ran_out("nothing came free", ticket.waiting_for.as_deref()))
        }
        _ => Ok(()),
    }
}

pub fn ending(Ticket { id, state, reason, .. }: &Ticket) -> String {
    reason.map_or_else(|| format!("ticket {id} is {state}"), |reason| format!("ticket {id} has ended: {reason}"))
}
