//! `anteroom restore`, `verify` and `compact`, which work on files and need no server.

use std::{
    io::Read,
    path::{Path, PathBuf},
};

use anteroom_api::Problem;
use anteroom_server::transfer::{self, Backup, Compacted, Finding, Reader, Summary, read_all};
use anyhow::{Context, Result};
use bytesize::ByteSize;

use super::{contents, local, progress::Progress, report, warn_of_damage};
use crate::{
    exit::Exit,
    output::{self, Output},
    values,
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a new data folder, named by --data, from a backup
    Restore {
        /// The backup's folder
        dir: PathBuf,
    },
    /// Check a data folder, a backup or an export, and change nothing
    Verify {
        /// What to check [default: the data folder]
        path: Option<PathBuf>,
        /// Where the server keeps documents' files [default: in the data folder]
        #[arg(long, env = "ANTEROOM_FILES", value_name = "DIR|URL")]
        files: Option<String>,
    },
    /// Rewrite a stopped server's data folder with live data alone
    Compact,
}

impl Command {
    pub fn run(self, data: &Path, out: Output) -> Result<()> {
        match self {
            Self::Restore { dir } => {
                let summaries = watched("Restoring", |progress| transfer::restore(&dir, data, progress));
                report(out, &summaries.context("nothing was restored")?, &format!("Restored to {}", data.display()))
            }
            Self::Verify { path, files } => verify(path.as_deref().unwrap_or(data), files.as_deref(), out),
            Self::Compact => {
                let all = watched("Compacting", |progress| transfer::compact(data, progress))?;
                all.iter().for_each(|compacted| warn_of_damage(&compacted.summary));
                if out.json {
                    return out.json_value(&all);
                }
                all.iter().try_for_each(|Compacted { summary, bytes_before, bytes_after }| {
                    let (before, after) = (ByteSize::b(*bytes_before), ByteSize::b(*bytes_after));
                    out.line(format!("{}: {} records, from {before} to {after}", summary.namespace, summary.records))
                })
            }
        }
    }
}

fn watched<T>(verb: &'static str, work: impl FnOnce(&mut transfer::Progress<'_>) -> Result<T, Problem>) -> Result<T> {
    let mut progress = Progress::new(verb);
    work(&mut |summary| progress.show(summary)).map_err(local)
}

fn verify(path: &Path, files: Option<&str>, out: Output) -> Result<()> {
    let (mut summaries, mut faults) = (Vec::new(), 0);
    if Backup::is_in(path) {
        summaries = check_backup(path)?;
    } else if (path.exists() && !path.is_dir()) || path == "-" {
        let checked = values::open_text(path).map_err(anyhow::Error::from);
        let checked = checked.and_then(|input| watched("Checking", |progress| check_export(input, progress)));
        summaries.push(checked.with_context(|| path.display().to_string())?);
    } else {
        for Finding { namespace, outcome } in watched("Checking", |progress| transfer::verify(path, files, progress))? {
            match outcome {
                Ok(summary) => summaries.push(summary),
                Err(problem) => {
                    faults += 1;
                    output::say(&format!("damaged: {namespace}: {}", problem.detail));
                }
            }
        }
    }
    faults += summaries.iter().map(|summary| summary.damaged).sum::<u64>();
    if faults == 0 {
        return report(out, &summaries, &format!("{} is sound", path.display()));
    }
    summaries.iter().for_each(warn_of_damage);
    if out.json {
        out.json_value(&summaries)?;
    } else {
        summaries.iter().try_for_each(|summary| out.line(contents(summary)))?;
    }
    Err(Exit::Failure.because(format!("{} is damaged; faults found: {faults}", path.display())))
}

pub fn check_backup(folder: &Path) -> Result<Vec<Summary>> {
    watched("Checking", |progress| {
        let entries = Backup::open(folder)?.namespaces;
        entries.iter().map(|entry| entry.read(folder, |file| check_export(file, progress))).collect()
    })
}

fn check_export(input: impl Read, progress: &mut transfer::Progress<'_>) -> Result<Summary, Problem> {
    let mut reader = Reader::default();
    read_all(input, |bytes| {
        reader.check(bytes)?;
        reader.summary().into_iter().for_each(&mut *progress);
        Ok(())
    })?;
    reader.finish()
}
