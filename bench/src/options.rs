//! The command line.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};
use tempfile::TempDir;

use crate::workloads::{Group, Workload};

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
    Chromium,
}

/// Measure Anteroom beside its peers. Tables go to standard output as Markdown, progress to standard error.
///
/// A run at full size also writes its workloads' parts of docs/performance.md, and the README's headlines.
#[derive(Parser)]
#[command(bin_name = "scripts/bench")]
pub struct Options {
    /// Workloads to run [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<Workload>,
    /// Run only the workloads of these groups
    #[arg(long, value_name = "GROUP", value_delimiter = ',')]
    group: Vec<Group>,
    /// Leave these workloads out
    #[arg(long, value_name = "NAME", value_delimiter = ',', hide_possible_values = true)]
    skip: Vec<Workload>,
    /// Also run the set-ups of peers that have so far been slower than their best
    #[arg(long)]
    pub every_setup: bool,
    /// Leave the docs as they are, as --quick, --only, --rounds, --seconds, --shrink and --minutes do
    #[arg(long)]
    no_write: bool,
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
    /// Whole jobs a second in `churn`
    #[arg(long, value_name = "N", default_value_t = 30_000, value_parser = clap::value_parser!(u32).range(100..=50_000))]
    pub rate: u32,
    /// Length of `churn` [default: 30]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=10_000))]
    minutes: Option<u32>,
    /// Where servers keep their data; it should be on a real disk [default: target/bench]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// A folder of documents to convert, and nothing else [default: generated ones]
    #[arg(long, value_name = "DIR")]
    pub samples: Option<PathBuf>,
    /// Print the programs that this run needs, and exit
    #[arg(long, hide = true)]
    pub needs: bool,
    /// The project whose docs are written
    #[arg(long, hide = true)]
    project: Option<PathBuf>,
    /// Run this one workload in this process
    #[arg(long, hide = true, requires = "findings")]
    pub child: Option<Workload>,
    /// Where that workload leaves its findings
    #[arg(long, hide = true)]
    pub findings: Option<PathBuf>,
}

impl Options {
    pub fn workloads(&self) -> Vec<Workload> {
        let mut workloads = if self.names.is_empty() { Workload::in_order() } else { self.names.clone() };
        workloads.retain(|workload| {
            workload.programs().iter().any(|program| self.includes(*program))
                && (self.group.is_empty() || self.group.contains(&workload.group()))
                && !self.skip.contains(workload)
        });
        workloads
    }

    /// The docs get only what was measured as they say: with every side, at full size.
    pub fn project_to_write(&self) -> Option<&Path> {
        let is_resized = [self.rounds, self.seconds, self.shrink, self.minutes].iter().any(Option::is_some);
        self.project.as_deref().filter(|_| !(self.no_write || self.quick || is_resized) && self.only.is_empty())
    }

    pub fn churn_length(&self) -> Duration {
        let unless_given = if self.quick { 6 } else { 30 * 60 };
        Duration::from_secs(self.minutes.map_or(unless_given, |minutes| u64::from(minutes) * 60))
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

#[cfg(test)]
mod tests {
    use super::*;

    fn options(line: &str) -> Options {
        Options::parse_from(["bench", "--project", "."].into_iter().chain(line.split_whitespace()))
    }

    #[test]
    fn only_a_run_at_full_size_writes_the_docs() {
        assert!(options("batches").project_to_write().is_some());
        for line in ["--quick", "--no-write", "--only redis", "--rounds 1", "--seconds 1", "--shrink 2", "--minutes 1"]
        {
            assert!(options(line).project_to_write().is_none(), "{line}");
        }
    }

    #[test]
    fn workloads_with_peers_go_first_and_the_long_one_last() {
        let all = options("").workloads();
        assert!(all[0] == Workload::Batches && all.last() == Some(&Workload::Churn));
        assert!(options("--group long,limits --skip churn").workloads().iter().all(|one| one.group() == Group::Limits));
    }
}
