//! The commands that talk to a server, one file to a noun.

mod api;
mod document;
mod job;
mod listen;
mod mailbox;
mod message;
mod namespace;
mod node;
mod pool;
mod queue;
mod schedule;
mod ticket;
mod token;
mod upload;

use std::io::{self, IsTerminal};

use anteroom_api::{Call, MAX_BATCH, Page, Paging};
use anteroom_client::Client;
use anyhow::Result;
use serde::Serialize;
pub use ticket::{TicketFlags, ending as ticket_ending};

use crate::{
    apply,
    connection::Connection,
    exit::Exit,
    hold,
    output::{self, Listing, Output},
    transfer, work,
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Put, read, cancel and retry jobs
    #[command(subcommand)]
    Job(Box<job::Command>),
    /// Run a program for each job of a queue
    Work(work::Work),
    /// List, set up, pause and delete queues
    #[command(subcommand)]
    Queue(Box<queue::Command>),
    /// Set, fire and delete timers that have a name
    #[command(subcommand)]
    Schedule(schedule::Command),
    /// Send a message to a mailbox
    Send(message::Send),
    /// Print a mailbox's messages as they come
    Listen(listen::Listen),
    /// Read, answer and withdraw messages
    #[command(subcommand)]
    Message(message::Command),
    /// Receive from, list, set up and delete mailboxes
    #[command(subcommand)]
    Mailbox(mailbox::Command),
    /// Wait for a resource, hold it and give it back
    #[command(subcommand)]
    Ticket(ticket::Command),
    /// Run a command while holding resources of a pool
    Hold(hold::Hold),
    /// List, set up and delete pools of resources
    #[command(subcommand)]
    Pool(Box<pool::Command>),
    /// Upload files, whose previews are then made in the background
    Upload(Box<upload::Upload>),
    /// List, read, retry and delete documents
    #[command(subcommand)]
    Document(Box<document::Command>),
    /// Make, list and revoke tokens
    #[command(subcommand)]
    Token(token::Command),
    /// Make, list and delete namespaces
    #[command(subcommand)]
    Namespace(namespace::Command),
    /// Set up pools, queues, mailboxes and schedules from a TOML file
    Apply(apply::Apply),
    /// List the nodes of a cluster
    #[command(subcommand)]
    Node(node::Command),
    /// Make any call of the HTTP API
    Api(api::Api),
    /// Write a namespace as JSON Lines, as of one moment
    Export(transfer::Export),
    /// Fill an empty namespace from an export, or a server from a backup
    Import(transfer::Import),
    /// Save all namespaces and their documents to a folder, while the server serves
    Backup(transfer::Backup),
}

impl Command {
    /// Runs the command if it is one that needs no server.
    pub fn run_offline(&self, out: Output) -> Option<Result<()>> {
        if let Self::Schedule(schedule::Command::Preview(preview)) = self { Some(preview.run(out)) } else { None }
    }

    pub async fn run(self, cx: &Context<'_>) -> Result<()> {
        match self {
            Self::Job(command) => command.run(cx).await,
            Self::Work(command) => command.run(cx).await,
            Self::Queue(command) => command.run(cx).await,
            Self::Schedule(command) => command.run(cx).await,
            Self::Send(command) => command.run(cx).await,
            Self::Listen(command) => command.run(cx).await,
            Self::Message(command) => command.run(cx).await,
            Self::Mailbox(command) => command.run(cx).await,
            Self::Ticket(command) => command.run(cx).await,
            Self::Hold(command) => command.run(cx).await,
            Self::Pool(command) => command.run(cx).await,
            Self::Upload(command) => command.run(cx).await,
            Self::Document(command) => command.run(cx).await,
            Self::Token(command) => command.run(cx).await,
            Self::Namespace(command) => command.run(cx).await,
            Self::Apply(command) => command.run(cx).await,
            Self::Node(command) => command.run(cx).await,
            Self::Api(command) => command.run(cx).await,
            Self::Export(command) => command.run(cx).await,
            Self::Import(command) => command.run(cx).await,
            Self::Backup(command) => command.run(cx).await,
        }
    }
}

/// What every command works with.
pub struct Context<'a> {
    pub client: Client,
    pub out: Output,
    pub connection: &'a Connection,
}

impl Context<'_> {
    /// A client that waits out a restart, for use after the first answer.
    pub fn patient(&self) -> Client {
        self.connection.patient(&self.client)
    }

    /// Makes a call and shows its answer in full.
    async fn show<C: Call>(&self, call: C) -> Result<()> {
        self.out.object(&self.client.call(call).await?)
    }

    /// Makes a call and says in one line what it did.
    async fn change<C: Call>(&self, call: C, brief: impl FnOnce(&C::Answer) -> String) -> Result<()> {
        let answer = self.client.call(call).await?;
        self.out.outcome(&answer, brief(&answer))
    }

    /// Shows the pages that `call` asks for.
    async fn list<T: Serialize, C: Call<Answer = Page<T>>>(
        &self,
        Limit { limit, all }: Limit,
        columns: &'static [&'static str],
        call: impl Fn(Paging) -> C,
    ) -> Result<()> {
        let mut listing = Listing::new(self.out, columns);
        let mut wanted = if all { u64::MAX } else { limit };
        let mut cursor = None;
        loop {
            let page =
                self.client.call(call(Paging { cursor, limit: Some(wanted.min(MAX_BATCH as u64) as u32) })).await?;
            listing.add(&page.items)?;
            wanted = wanted.saturating_sub(page.items.len() as u64);
            cursor = page.next;
            if cursor.is_none() || wanted == 0 {
                break;
            }
        }
        listing.finish()?;
        if cursor.is_some() {
            output::say(&format!("Stopped at {limit}; there may be more. Use --all or --limit."));
        }
        Ok(())
    }
}

#[derive(Clone, Copy, clap::Args)]
pub struct Limit {
    /// List at most this many
    #[arg(long, short = 'L', default_value_t = 100, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    limit: u64,
    /// List all
    #[arg(long, conflicts_with = "limit")]
    all: bool,
}

#[derive(Clone, Copy, clap::Args)]
pub struct Confirm {
    /// Do not ask first. Only a terminal is ever asked
    #[arg(long, short)]
    yes: bool,
}

impl Confirm {
    fn ask(self, question: &str) -> Result<()> {
        if self.yes || !io::stdin().is_terminal() || !io::stderr().is_terminal() {
            return Ok(());
        }
        output::say(&format!("{question} [y/N]"));
        let mut answer = String::new();
        io::stdin().read_line(&mut answer)?;
        match answer.trim().to_lowercase().as_str() {
            "y" | "yes" => Ok(()),
            _ => Err(Exit::Failure.because("nothing was deleted")),
        }
    }
}
