//! Measures Anteroom beside its peers, in Markdown. `scripts/bench` installs the peers and runs this.

mod chart;
mod compare;
mod documents;
mod findings;
mod jobs;
mod ledger;
mod mailboxes;
mod net;
mod options;
mod process;
mod publishing;
mod report;
mod sample;
mod series;
mod servers;
mod stage;
mod summary;
mod tenfold;
mod units;
mod workloads;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use tokio::signal::unix::{SignalKind, signal};

use crate::options::{Options, Program};

// One thread, because the driver shares the machine's cores with the server that it measures.
#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<ExitCode> {
    let options = Options::parse();
    if options.needs {
        print_needs(&options);
        return Ok(ExitCode::SUCCESS);
    }
    process::raise_file_limit()?;
    let mut terminate = signal(SignalKind::terminate())?;
    // Dropping the run stops its servers and deletes their data, which may be gigabytes.
    tokio::select! {
        outcome = run(&options) => outcome,
        _ = tokio::signal::ctrl_c() => Ok(ExitCode::from(130)),
        _ = terminate.recv() => Ok(ExitCode::from(143)),
    }
}

async fn run(options: &Options) -> Result<ExitCode> {
    let (Some(workload), Some(file)) = (options.child, &options.findings) else { return series::run(options).await };
    workload.run(options).await?;
    findings::save(file)?;
    Ok(ExitCode::SUCCESS)
}

fn print_needs(options: &Options) {
    for program in Program::value_variants() {
        let used = options.workloads().iter().any(|workload| workload.programs().contains(program));
        let supplied = *program == Program::Anteroom && options.server.is_some();
        if used && options.includes(*program) && !supplied {
            println!("{}", options::name_of(program));
        }
    }
}
