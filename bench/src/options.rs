//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};
use tempfile::TempDir;

use crate::workloads::Workload;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Program {
    Anteroom,
    Etcd,
    Redis,
    Bullmq,
    Beanstalkd,
    Nchan,
    Postgres,
    Unoserver,
}

/// Measure Anteroom beside its peers. Tables go to standard output as Markdown, progress to standard error.
#[derive(Parser)]
#[command(bin_name = "scripts/bench")]
pub struct Options {
    /// Workloads to run [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<Workload>,
    /// A trial run: the same as --rounds 1 --seconds 1 --shrink 50
    #[arg(long)]
    quick: bool,
    /// The Anteroom binary to measure [default: a fresh release build]
    #[arg(long, value_name = "PATH")]
    pub server: Option<PathBuf>,
    /// Run these programs alone
    #[arg(long, value_name = "PROGRAM", value_delimiter = ',')]
    only: Vec<Program>,
    /// Rounds for each side [default: 3]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    rounds: Option<u32>,
    /// Length of a timed round [default: 3]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=3600))]
    seconds: Option<u32>,
    /// Divide the sizes of backlogs and bursts by this [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1000))]
    shrink: Option<u32>,
    /// Where servers keep their data; it should be on a real disk [default: target/bench]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// A folder of documents to convert, and nothing else [default: generated ones]
    #[arg(long, value_name = "DIR")]
    pub samples: Option<PathBuf>,
    /// Print the programs that this run needs, and exit
    #[arg(long, hide = true)]
    pub needs: bool,
}

impl Options {
    pub fn workloads(&self) -> Vec<Workload> {
        let named = if self.names.is_empty() { Workload::value_variants() } else { &self.names };
        let has_a_side = |workload: &Workload| workload.programs().iter().any(|program| self.includes(*program));
        named.iter().copied().filter(has_a_side).collect()
    }

    pub fn includes(&self, program: Program) -> bool {
        self.only.is_empty() || self.only.contains(&program)
    }

    pub fn rounds(&self) -> u32 {
        self.rounds.unwrap_or(if self.quick { 1 } else { 3 })
    }

    pub fn round_length(&self) -> Duration {
        Duration::from_secs(self.seconds.unwrap_or(if self.quick { 1 } else { 3 }).into())
    }

    pub fn shrink(&self) -> usize {
        self.shrink.unwrap_or(if self.quick { 50 } else { 1 }) as usize
    }

    /// How many items stand for `full` in this run.
    pub fn sized(&self, full: usize) -> usize {
        full / self.shrink()
    }

    /// A fresh folder for one server. The default avoids `/tmp`, which is often memory, where syncs cost nothing.
    pub fn scratch(&self) -> Result<TempDir> {
        let parent = self.data.clone().map_or_else(|| in_target("bench"), Ok)?;
        std::fs::create_dir_all(&parent)
            .and_then(|()| TempDir::new_in(&parent))
            .with_context(|| format!("cannot make a data folder in {}", parent.display()))
    }
}

/// A path inside Cargo's target folder, wherever that is.
pub fn in_target(path: &str) -> Result<PathBuf> {
    let runner = std::env::current_exe()?;
    Ok(runner.ancestors().nth(2).context("the runner is not inside a target folder")?.join(path))
}

/// The name that the command line uses.
pub fn name_of(value: &impl ValueEnum) -> String {
    value.to_possible_value().expect("no value is skipped").get_name().to_owned()
}
