//! The `anteroom` binary: the server, and commands that talk to one.

mod commands;
mod connection;
mod context;
mod converters;
mod demo;
mod doctor;
mod exit;
mod guard;
mod output;
mod process_group;
#[cfg(test)]
mod references;
mod serve;
mod signals;
mod values;
mod waiting;

use std::process::ExitCode;

use clap::{
    Arg, CommandFactory, FromArgMatches, Parser, Subcommand,
    error::{ContextKind, ErrorKind},
    parser::ValueSource,
};

use crate::{commands::transfer, connection::Connection, context::Context, output::Output};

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

/// The commands that talk to no server, with those of the client options that they take all the same.
const LOCAL_COMMANDS: [(&str, &[&str]); 7] = [
    ("serve", &["data"]),
    ("demo", &[]),
    ("doctor", &["data", "json"]),
    ("restore", &["data", "json"]),
    ("verify", &["data", "json"]),
    ("compact", &["data", "json"]),
    ("completions", &[]),
];

impl Cli {
    /// The client options may stand anywhere on the line. A command neither lists nor takes those that it would ignore.
    fn read() -> Self {
        let mut cli = Self::command();
        let shared: Vec<Arg> = cli.get_arguments().filter(|option| option.is_global_set()).cloned().collect();
        for (name, taken) in LOCAL_COMMANDS {
            let own = |option: &Arg| option.clone().hide(!taken.contains(&option.get_id().as_str())).help_heading(None);
            cli = cli.mut_subcommand(name, |command| command.args(shared.iter().map(own)));
        }
        let line = waiting::set_apart(std::env::args_os().collect());
        let matches = cli.try_get_matches_from_mut(line).unwrap_or_else(|error| {
            // A word that is left over may have been meant as the duration, which the line as it was typed shows.
            let is_word = error.get(ContextKind::InvalidArg).is_some_and(|word| !word.to_string().starts_with('-'));
            // Standard input cannot be read twice.
            let is_repeatable = std::env::args_os().all(|word| word != "@-");
            if error.kind() == ErrorKind::UnknownArgument && is_word && is_repeatable {
                cli.get_matches_mut()
            } else {
                error.exit()
            }
        });
        if let Some((name, taken)) = LOCAL_COMMANDS.iter().find(|(name, _)| matches.subcommand_name() == Some(name)) {
            let is_misplaced =
                |id: &str| !taken.contains(&id) && matches.value_source(id) == Some(ValueSource::CommandLine);
            if let Some(flag) =
                shared.iter().find(|option| is_misplaced(option.get_id().as_str())).and_then(Arg::get_long)
            {
                let why = format!("--{flag} is for commands that talk to a server, not for `{name}`");
                cli.error(ErrorKind::ArgumentConflict, why).exit();
            }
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
