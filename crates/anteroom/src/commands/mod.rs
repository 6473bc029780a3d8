//! The commands that talk to a server, one module to a noun or a larger command.

mod api;
mod apply;
mod document;
mod hold;
mod invite;
mod job;
mod listen;
mod mailbox;
mod message;
mod namespace;
mod node;
mod pool;
mod put_lines;
mod queue;
mod schedule;
mod ticket;
mod token;
pub mod transfer;
mod upload;
mod work;

use anyhow::Result;

use crate::{context::Context, output::Output};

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
    /// Set, fire and cancel timers that have a name
    #[command(subcommand)]
    Schedule(schedule::Command),
    /// Send a message to a mailbox
    Send(message::Send),
    /// Print a mailbox's messages as they come
    Listen(listen::Listen),
    /// Read, acknowledge and cancel messages
    #[command(subcommand)]
    Message(message::Command),
    /// Read, list, set up and delete mailboxes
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
    /// Issue, list and revoke tokens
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
