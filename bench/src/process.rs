//! A child process that ends with its owner, and what it costs.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use procfs::Current;
use rustix::process::{Pid, Resource, Rlimit, Signal, getrlimit, setrlimit};

use crate::sample::{self, Sample};
use crate::units::MIB;

/// Far beyond any target, so that a slow start is measured rather than cut short.
const PATIENCE: Duration = Duration::from_secs(300);
const POLL: Duration = Duration::from_millis(1);

/// Lets this process and its children have as many connections as the system allows.
pub fn raise_file_limit() -> Result<()> {
    let limit = getrlimit(Resource::Nofile);
    Ok(setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit })?)
}

pub struct Process {
    child: Child,
    name: String,
    log: PathBuf,
    was_killed: bool,
    /// Its children do its work, and end with it. It must lead a group.
    pub has_workers: bool,
}

impl Process {
    /// Starts `command` with its output in a file in `folder`.
    pub fn spawn(command: &mut Command, folder: &Path) -> Result<Self> {
        let name = command.get_program().display().to_string();
        let log = folder.join("output.log");
        let file = File::create(&log)?;
        let child = command.stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file).spawn();
        Ok(Self {
            child: child.with_context(|| format!("cannot start {name}"))?,
            name,
            log,
            was_killed: false,
            has_workers: false,
        })
    }

    /// Repeats `probe` until it succeeds.
    pub async fn wait_until<T>(&mut self, probe: impl AsyncFn() -> Result<T>) -> Result<T> {
        let start = Instant::now();
        loop {
            let error = match probe().await {
                Ok(value) => return Ok(value),
                Err(error) => error,
            };
            if let Some(status) = self.child.try_wait()? {
                bail!("{} ended before it served ({status}): {}", self.name, self.output());
            }
            ensure!(start.elapsed() < PATIENCE, "{} is not serving after {PATIENCE:?}: {error:#}", self.name);
            tokio::time::sleep(POLL).await;
        }
    }

    /// Asks for a clean shutdown and waits for it.
    pub async fn stop(&mut self) -> Result<()> {
        rustix::process::kill_process(Pid::from_child(&self.child), Signal::TERM)?;
        let start = Instant::now();
        while self.child.try_wait()?.is_none() {
            ensure!(start.elapsed() < PATIENCE, "{} still runs {PATIENCE:?} after SIGTERM", self.name);
            tokio::time::sleep(POLL).await;
        }
        Ok(())
    }

    pub fn usage(&self) -> Result<Usage> {
        if self.has_workers { self.usage_with_children() } else { Usage::of(self.child.id()) }
    }

    /// For a process that was started as the leader of a group.
    pub fn kill_group(&mut self) {
        self.was_killed = rustix::process::kill_process_group(Pid::from_child(&self.child), Signal::KILL).is_ok();
    }

    /// Summed over the process and those of its descendants that still run.
    pub fn usage_with_children(&self) -> Result<Usage> {
        let all: Vec<_> = procfs::process::all_processes()?.filter_map(|process| process.ok()?.stat().ok()).collect();
        let (mut sum, mut parents) = (Usage::of(self.child.id())?, vec![self.child.id()]);
        while let Some(parent) = parents.pop() {
            for pid in all.iter().filter(|stat| stat.ppid as u32 == parent).map(|stat| stat.pid as u32) {
                let Ok(usage) = Usage::of(pid) else { continue };
                sum.cpu += usage.cpu;
                sum.resident += usage.resident;
                sum.peak_resident += usage.peak_resident;
                sum.written += usage.written;
                parents.push(pid);
            }
        }
        Ok(sum)
    }

    pub fn open_files(&self) -> Result<usize> {
        Ok(procfs::process::Process::new(self.child.id().try_into()?)?.fd_count()?)
    }

    fn output(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap_or_default().trim().to_owned()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if let Ok(Some(status)) = self.child.try_wait()
            && !status.success()
            && !self.was_killed
        {
            eprintln!("{} ended ({status}): {}", self.name, self.output());
        }
        if self.has_workers {
            self.kill_group();
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Seconds and bytes, since the process started.
pub struct Usage {
    pub cpu: f64,
    pub resident: f64,
    pub peak_resident: f64,
    pub written: f64,
}

impl Usage {
    pub fn of(pid: u32) -> Result<Self> {
        let process = procfs::process::Process::new(pid.try_into()?)?;
        let (stat, status) = (process.stat()?, process.status()?);
        let bytes = |kib: Option<u64>| kib.map(|kib| kib as f64 * 1024.0).context("the process has ended");
        Ok(Self {
            cpu: (stat.utime + stat.stime) as f64 / procfs::ticks_per_second() as f64,
            resident: bytes(status.vmrss)?,
            peak_resident: bytes(status.vmhwm)?,
            written: process.io()?.write_bytes as f64,
        })
    }
}

/// Measures a stretch of work: its rate, and what it cost the server and this driver.
pub struct Meter<'a> {
    server: &'a Process,
    server_cpu: f64,
    driver_cpu: f64,
    start: Instant,
}

impl<'a> Meter<'a> {
    pub fn start(server: &'a Process) -> Result<Self> {
        let driver_cpu = Usage::of(std::process::id())?.cpu;
        Ok(Self { server, server_cpu: server.usage()?.cpu, driver_cpu, start: Instant::now() })
    }

    pub fn finish(self, items: usize) -> Result<Sample> {
        let (items, elapsed) = (items as f64, self.start.elapsed().as_secs_f64());
        let server = self.server.usage()?;
        Ok(Sample::default()
            .with(sample::RATE, items / elapsed)
            .with(sample::SERVER_CPU, (server.cpu - self.server_cpu) / items)
            .with(sample::DRIVER_CPU, (Usage::of(std::process::id())?.cpu - self.driver_cpu) / items)
            .with(sample::PEAK_MEMORY, server.peak_resident))
    }
}

pub fn machine() -> Result<String> {
    Ok(format!(
        "{} cores ({}) with {:.0} GiB of memory",
        std::thread::available_parallelism()?,
        procfs::CpuInfo::current()?.model_name(0).unwrap_or("unknown model"),
        procfs::Meminfo::current()?.mem_total as f64 / MIB / 1024.0,
    ))
}
