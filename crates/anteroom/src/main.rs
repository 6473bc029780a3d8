//! The `anteroom` binary: the server, and commands that talk to one.

mod apply;
mod commands;
mod connection;
mod converters;
mod demo;
mod doctor;
mod exit;
mod guard;
mod hold;
mod invite;
mod logs;
mod output;
mod process_group;
mod put_lines;
#[cfg(test)]
mod references;
mod serve;
mod serve_documents;
mod signals;
mod transfer;
mod values;
mod waiting;
mod work;

use std::process::ExitCode;

use clap::{Arg, CommandFactory, FromArgMatches, Parser, Subcommand, error::ErrorKind, parser::ValueSource};

use crate::{commands::Context, connection::Connection, output::Output};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const AFTER_HELP: &str = r#"First steps:
  anteroom serve
  anteroom job put hello '{"name":"Ada"}'
  anteroom work hello --until-empty -- cat
  anteroom job get ID

Or look around first: anteroom demo

Commands use the token in ANTEROOM_TOKEN, or else the admin token of the server in the data folder."#;

const COMPLETIONS_HELP: &str = "Examples:
  anteroom completions bash > ~/.local/share/bash-completion/completions/anteroom
  anteroom completions zsh > ~/.zfunc/_anteroom      (a folder in $fpath)
  anteroom completions fish > ~/.config/fish/completions/anteroom.fish";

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
    Demo(demo::Demo),
    Doctor(doctor::Doctor),
    #[command(flatten)]
    Client(commands::Command),
    #[command(flatten)]
    Folder(transfer::FolderCommand),
    /// Print the script that lets a shell complete these commands
    #[command(after_help = COMPLETIONS_HELP)]
    Completions {
        shell: clap_complete::Shell,
    },
}

impl Cli {
    /// Of the options that may stand anywhere on the line, `serve` takes only `--data`.
    fn read() -> Self {
        let mut cli = Self::command();
        let shared = cli.get_arguments().filter(|option| option.is_global_set());
        let shared: Vec<Arg> =
            shared.map(|option| option.clone().hide(option.get_id() != "data").help_heading(None)).collect();
        cli = cli.mut_subcommand("serve", |serve| serve.args(&shared));
        let matches = cli.get_matches_mut();
        let is_given = |option: &&Arg| matches.value_source(option.get_id().as_str()) == Some(ValueSource::CommandLine);
        let misplaced = shared.iter().filter(|option| option.is_hide_set()).find(is_given).and_then(Arg::get_long);
        if let (Some("serve"), Some(flag)) = (matches.subcommand_name(), misplaced) {
            cli.error(
                ErrorKind::ArgumentConflict,
                format!("--{flag} is for commands that talk to a server, not for `serve`"),
            )
            .exit();
        }
        Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
    }
}

fn main() -> ExitCode {
    if std::env::args_os().nth(1).is_some_and(|word| word == anteroom_preview::CHILD_COMMAND) {
        return anteroom_preview::run_child();
    }
    let Cli { command, connection, json } = Cli::read();
    let outcome = match command {
        Command::Serve(serve) => serve.run(connection.data),
        Command::Demo(demo) => demo.run(Output::new(json)),
        Command::Doctor(doctor) => doctor.run(&connection.data, Output::new(json)),
        Command::Client(command) => run_client(command, &connection, Output::new(json)),
        Command::Folder(command) => command.run(&connection.data, Output::new(json)),
        Command::Completions { shell } => print_completions(shell),
    };
    exit::conclude(outcome)
}

fn print_completions(shell: clap_complete::Shell) -> anyhow::Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "anteroom", &mut script);
    output::write(script)
}

fn run_client(command: commands::Command, connection: &Connection, out: Output) -> anyhow::Result<()> {
    if let Some(outcome) = command.run_offline(out) {
        return outcome;
    }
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
    Cli::command().debug_assert();
}
