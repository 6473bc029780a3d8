//! The `anteroom` binary: the server, and commands that talk to one.

mod commands;
mod connection;
mod exit;
mod output;
mod put_lines;
mod serve;
mod signals;
mod values;
mod waiting;
mod work;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::{commands::Context, connection::Connection, output::Output};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const AFTER_HELP: &str = r#"First steps:
  anteroom serve
  anteroom job put hello '{"name":"Ada"}'
  anteroom work hello --until-empty -- cat
  anteroom job get ID

Commands use the token in ANTEROOM_TOKEN, or else the admin token of the server in the data folder."#;

/// One durable server for everything that has to wait.
#[derive(Parser)]
#[command(version, after_help = AFTER_HELP, after_long_help = format!("{AFTER_HELP}\n\n{}", exit::HELP))]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    connection: Connection,
    /// Print JSON, for scripts
    #[arg(long, global = true, help_heading = connection::HEADING)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    Serve(Box<serve::Serve>),
    #[command(flatten)]
    Client(commands::Command),
}

fn main() -> ExitCode {
    let Cli { command, connection, json } = Cli::parse();
    let outcome = match command {
        Command::Serve(serve) => serve.run(connection.data),
        Command::Client(command) => run_client(command, &connection, Output::new(json)),
    };
    exit::conclude(outcome)
}

fn run_client(command: commands::Command, connection: &Connection, out: Output) -> anyhow::Result<()> {
    let client = connection.open()?;
    let context = Context { client, out, connection };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(command.run(&context));
    // A name lookup or a write that is stuck must not keep the process alive.
    runtime.shutdown_background();
    outcome
}

#[test]
fn the_flags_of_all_commands_fit_together() {
    <Cli as clap::CommandFactory>::command().debug_assert();
}
