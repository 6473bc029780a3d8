//! The commands that move or check whole namespaces.

mod export;
mod folder;
mod import;
mod progress;

use anteroom_api::{Code, Problem};
use anteroom_server::transfer::Summary;
use anyhow::Result;
pub use export::{Backup, Export};
pub use folder::Command as FolderCommand;
pub use import::Import;

use crate::{exit::Exit, output};

/// A problem that no server sent.
fn local(problem: Problem) -> anyhow::Error {
    let exit = match problem.code {
        Code::Invalid => Exit::Invalid,
        Code::NotFound => Exit::NotFound,
        Code::WrongState => Exit::Conflict,
        _ => Exit::Failure,
    };
    exit.because(problem.detail)
}

/// Such as `default: 3 records and 1 file`.
fn contents(Summary { namespace, records, files, .. }: &Summary) -> String {
    let counted = |count: u64, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    format!("{namespace}: {} and {}", counted(*records, "record"), counted(*files, "file"))
}

fn warn_of_damage(Summary { namespace, damaged, damage, .. }: &Summary) {
    damage.iter().for_each(|what| output::say(&format!("damaged: {namespace}: {what}")));
    if *damaged > damage.len() as u64 {
        output::say(&format!("damaged: {namespace}: and {} more", damaged - damage.len() as u64));
    }
}

/// A line for each namespace and then `last`, or all as JSON.
fn report(out: output::Output, summaries: &[Summary], last: &str) -> Result<()> {
    summaries.iter().for_each(warn_of_damage);
    if out.json {
        return out.json_value(&summaries);
    }
    summaries.iter().try_for_each(|summary| out.line(contents(summary)))?;
    out.line(last)
}
