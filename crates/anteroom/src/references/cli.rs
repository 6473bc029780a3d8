//! Every command and flag, from the declarations that `--help` prints.

use clap::{Arg, Command};

use super::table;

const INTRODUCTION: &str = "# Command reference

[The command line](cli.md) explains output, exit codes and the larger commands, and `--help` adds examples. These
options go with every command that talks to a server:
";

pub fn page(mut cli: Command) -> String {
    cli = cli.disable_help_subcommand(true);
    cli.build();
    let shared = table(["Option", "Variable", "Meaning"], cli.get_arguments().filter(|a| a.is_global_set()).map(row));
    let sections: String = cli.get_subcommands().map(|command| section("anteroom", command)).collect();
    format!("{INTRODUCTION}{shared}{sections}")
}

fn section(parent: &str, command: &Command) -> String {
    if command.is_hide_set() {
        return String::new();
    }
    let name = format!("{parent} {}", command.get_name());
    let level = "#".repeat(name.split(' ').count());
    let about = command.get_about().map(ToString::to_string).unwrap_or_default();
    let aliases: String = command.get_visible_aliases().map(|alias| format!(" Also `{alias}`.")).collect();
    let is_own = |argument: &&Arg| !argument.is_global_set() && !argument.is_hide_set() && argument.get_id() != "help";
    let arguments = table(["Argument", "Variable", "Meaning"], command.get_arguments().filter(is_own).map(row));
    let children: String = command.get_subcommands().map(|child| section(&name, child)).collect();
    format!("\n{level} {name}\n\n{about}.{aliases}\n{arguments}{children}")
}

fn row(argument: &Arg) -> [String; 3] {
    let mut meaning = argument.get_help().map(ToString::to_string).unwrap_or_default();
    if argument.get_action().takes_values() {
        let choices: Vec<_> = argument.get_possible_values().iter().map(|value| value.get_name().to_owned()).collect();
        if !choices.is_empty() {
            meaning += &format!(" [one of: {}]", choices.join(", "));
        }
        meaning.extend(argument.get_default_values().iter().map(|value| format!(" [default: {}]", value.display())));
    }
    let variable = argument.get_env().map(|name| format!("`{}`", name.display()));
    [format!("`{argument}`"), variable.unwrap_or_default(), meaning]
}
