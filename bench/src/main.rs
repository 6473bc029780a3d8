//! Measures Anteroom beside its peers and prints Markdown. `scripts/bench` installs the peers and runs this.

mod compare;
mod documents;
mod jobs;
mod ledger;
mod mailboxes;
mod net;
mod options;
mod process;
mod report;
mod sample;
mod servers;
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
    let workloads = options.workloads();
    anyhow::ensure!(!workloads.is_empty(), "none of these workloads uses a program that --only names");
    report::preamble(options)?;
    let mut code = ExitCode::SUCCESS;
    for workload in workloads {
        println!("### {}\n", options::name_of(&workload));
        if let Err(error) = workload.run(options).await {
            println!("**Failed:** {error:#}\n");
            code = ExitCode::FAILURE;
        }
    }
    Ok(code)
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
