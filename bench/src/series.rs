//! Runs the chosen workloads one after another, and puts each on the page as soon as it has ended.
//!
//! Each gets a process of its own, so that a panic costs no other and none inherits a driver's used heap. What it
//! prints is its section of the page.

use std::process::{ExitCode, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use crate::findings::Findings;
use crate::options::{Options, name_of};
use crate::workloads::Workload;
use crate::{publishing, report, summary};

pub async fn run(options: &Options) -> Result<ExitCode> {
    let workloads = options.workloads();
    ensure!(!workloads.is_empty(), "these options leave no workload to run");
    report::preamble(options)?;
    let (mut all, mut failed) = (Vec::new(), Vec::new());
    for workload in workloads {
        let (name, start) = (name_of(&workload), Instant::now());
        println!("### {name}\n");
        let outcome = measure(workload).await.and_then(|(text, findings)| {
            if let Some(project) = options.project_to_write() {
                publishing::publish(project, &name, &text, &findings)?;
            }
            Ok(findings)
        });
        eprintln!("  {name} took {} s", start.elapsed().as_secs());
        match outcome {
            Ok(findings) => all.push((workload, findings)),
            Err(error) => {
                println!("**Failed:** {error:#}\n");
                failed.push(name);
            }
        }
    }
    if all.len() > 1 {
        print!("### Summary\n\n{}{}", summary::races(&all), summary::limits(&all));
    }
    ensure!(failed.is_empty(), "these workloads failed: {}", failed.join(" "));
    Ok(ExitCode::SUCCESS)
}

async fn measure(workload: Workload) -> Result<(String, Findings)> {
    let file = tempfile::NamedTempFile::new()?;
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["--child", &name_of(&workload), "--findings"]).arg(file.path()).args(std::env::args_os().skip(1));
    let mut running = Running(command.stdout(Stdio::piped()).spawn().context("cannot start the workload")?);
    let (mut lines, mut text) = (BufReader::new(running.0.stdout.take().expect("it is piped")).lines(), String::new());
    while let Some(line) = lines.next_line().await? {
        println!("{line}");
        text += &(line + "\n");
    }
    let status = running.0.wait().await?;
    ensure!(status.success(), "the workload ended with {status}; its error is on standard error");
    Ok((text, serde_json::from_slice(&std::fs::read(file.path())?)?))
}

/// Is asked to stop when dropped. Killing it would leave its servers running.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(pid) = self.0.id().and_then(|id| Pid::from_raw(id as i32)) {
            let _ = kill_process(pid, Signal::TERM).and_then(|()| waitpid(Some(pid), WaitOptions::empty()));
        }
    }
}
