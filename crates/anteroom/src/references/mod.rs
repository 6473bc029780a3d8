//! The manual's reference pages, as the code would write them. `scripts/references` does.

mod api;
mod cli;

use std::{env, fs};

use clap::CommandFactory;

const NOTICE: &str = "<!-- Written from the code by scripts/references. -->";

#[test]
fn the_api_reference_is_current() {
    keep_current("api-reference.md", &api::page(&anteroom_api::openapi()));
}

#[test]
fn the_command_reference_is_current() {
    keep_current("cli-reference.md", &cli::page(crate::Cli::command()));
}

fn keep_current(name: &str, page: &str) {
    let (path, page) = (format!("{}/../../docs/{name}", env!("CARGO_MANIFEST_DIR")), format!("{NOTICE}\n{page}"));
    if env::var_os("ANTEROOM_REWRITE").is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert!(fs::read_to_string(path).is_ok_and(|old| old == page), "docs/{name} is stale: run scripts/references");
}

/// Nothing, if there are no rows.
fn table<const COLUMNS: usize>(heading: [&str; COLUMNS], rows: impl IntoIterator<Item = [String; COLUMNS]>) -> String {
    let cell = |text: String| text.split_whitespace().collect::<Vec<_>>().join(" ").replace('|', "\\|");
    let rows: String = rows.into_iter().map(|row| format!("| {} |\n", row.map(cell).join(" | "))).collect();
    if rows.is_empty() { rows } else { format!("\n| {} |\n|{}\n{rows}", heading.join(" | "), "---|".repeat(COLUMNS)) }
}
