//! `anteroom doctor`: tries out what the server needs from the machine.

use std::{fs, path::Path, time::Duration};

use anteroom_preview::{Options, Previews, Reach, Request, missing_fonts};
use anyhow::Result;
use bytesize::ByteSize;
use rustix::{
    fs::{Access, access, statvfs},
    process::{Resource, getrlimit},
};
use serde::Serialize;
use serde_json::json;

use crate::{converters::ConverterFlags, exit::ExitWith, output::Output};

const WORD: &str = "Anteroom";
const ROOMY_DISK: ByteSize = ByteSize::gib(1);
/// The server's default for `--min-free-disk`.
const FULL_DISK: ByteSize = ByteSize::mib(64);
const ENOUGH_FILES: u64 = 10_000;

/// Check this machine: converter, fonts, sandbox, disk and file limits
///
/// Run it as the server's user and with the server's flags. The server need not be running. The exit code is 1 if there
/// is a problem.
#[derive(clap::Args)]
pub struct Doctor {
    #[command(flatten)]
    flags: ConverterFlags,
}

#[derive(Serialize)]
struct Finding {
    check: &'static str,
    verdict: Verdict,
    detail: String,
    fix: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Ok,
    Warning,
    Problem,
}

impl Verdict {
    fn on(self, check: &'static str, detail: impl ToString) -> Finding {
        Finding { check, verdict: self, detail: detail.to_string(), fix: None }
    }
}

impl Finding {
    fn fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }
}

impl Doctor {
    pub fn run(self, data: &Path, out: Output) -> Result<()> {
        // In the data folder, as the server's is, if there is one yet.
        let folder = tempfile::tempdir_in(data).or_else(|_| tempfile::tempdir())?;
        let mut options = Options::new(folder.path().join("scratch"));
        self.flags.apply(&mut options);
        let sample = folder.path().join("sample");
        fs::write(&sample, WORD)?;
        let previews = Previews::new(options.clone())?;
        let mut findings = tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            let findings =
                vec![sandbox(&previews, &options, &sample).await, converter(&previews, &options, &sample).await];
            previews.shutdown().await;
            findings
        });
        findings.extend(fonts());
        findings.extend([disk(data)?, open_files()]);
        findings.extend(file_size());

        if out.json {
            out.json_value(&json!({"checks": findings}))?;
        } else {
            findings.iter().try_for_each(|finding| print(finding, out))?;
        }
        if findings.iter().any(|finding| finding.verdict == Verdict::Problem) {
            Err(ExitWith(1).into())
        } else {
            Ok(())
        }
    }
}

fn print(Finding { check, verdict, detail, fix }: &Finding, out: Output) -> Result<()> {
    let verdict = match verdict {
        Verdict::Ok => "ok",
        Verdict::Warning => "warning",
        Verdict::Problem => "PROBLEM",
    };
    out.line(format!("{verdict:8} {check:11} {detail}"))?;
    fix.iter().try_for_each(|fix| out.line(format!("{:20} Fix: {fix}", "")))
}

async fn sandbox(previews: &Previews, options: &Options, outside: &Path) -> Finding {
    if !options.sandbox {
        let warning = Verdict::Warning.on("sandbox", "It is off, so a crafted file could take over the server.");
        return warning.fix("leave out --no-sandbox and ANTEROOM_NO_SANDBOX");
    }
    match previews.probe(outside).await {
        Ok(reach) if reach == Reach::default() => {
            Verdict::Ok.on("sandbox", "A converter could not reach other files, the network or other processes.")
        }
        Ok(reach) => Verdict::Problem
            .on("sandbox", format!("The kernel accepts the sandbox but does not enforce it: {reach:?}"))
            .fix("run the server on an ordinary Linux kernel, 5.13 or later"),
        Err(error) => Verdict::Problem.on("sandbox", error),
    }
}

async fn converter(previews: &Previews, options: &Options, input: &Path) -> Finding {
    // The same word as prose and as a table tries both Writer and Calc.
    for name in ["sample.txt", "sample.csv"] {
        let request = Request { namespace: "", input, name, password: None, limit: Duration::from_secs(60) };
        let text = async { previews.text("", &previews.turn().await.convert(request, drop).await?.pdf).await };
        match text.await {
            Ok(text) if text.contains(WORD) => {}
            Ok(_) => return Verdict::Problem.on("converter", "A sample lost its text.").fix("install the fonts"),
            Err(error) => return Verdict::Problem.on("converter", error),
        }
    }
    match options.missing_office_parts().join(" ") {
        missing if missing.is_empty() => {
            let folder = options.find_office().unwrap_or_default();
            Verdict::Ok.on("converter", format!("LibreOffice in {} converted two samples.", folder.display()))
        }
        missing => Verdict::Problem
            .on("converter", "A part of LibreOffice is missing.")
            .fix(format!("apt-get install {missing}")),
    }
}

fn fonts() -> Vec<Finding> {
    let missing = missing_fonts();
    if missing.is_empty() {
        return vec![
            Verdict::Ok.on("fonts", "Chinese, Japanese, Korean and stand-ins for Office's fonts are installed."),
        ];
    }
    let warn =
        |effect, package| Verdict::Warning.on("fonts", format!("{effect}.")).fix(format!("apt-get install {package}"));
    missing.into_iter().map(|font| warn(font.effect, font.package)).collect()
}

fn disk(data: &Path) -> Result<Finding> {
    let data = std::path::absolute(data)?;
    // The server makes the folder if it must.
    let existing = data.ancestors().find(|folder| folder.exists()).unwrap_or(&data);
    if !existing.is_dir() || access(existing, Access::WRITE_OK | Access::EXEC_OK).is_err() {
        let problem = Verdict::Problem.on("disk", format!("This user cannot make files in {}.", existing.display()));
        return Ok(problem.fix("give the folder to the server's user, or choose another with --data"));
    }
    let room = statvfs(existing)?;
    let free = ByteSize::b(room.f_bavail.saturating_mul(room.f_frsize));
    let detail = format!("{free} is free for {}.", data.display());
    let verdict = if free < FULL_DISK { Verdict::Problem } else { Verdict::Warning };
    Ok(if free >= ROOMY_DISK {
        Verdict::Ok.on("disk", detail)
    } else {
        verdict.on("disk", detail).fix("make room, or choose another disk with --data")
    })
}

fn open_files() -> Finding {
    // The server raises its own limit as far as this.
    match getrlimit(Resource::Nofile).maximum {
        Some(most) if most < ENOUGH_FILES => Verdict::Warning
            .on("open files", format!("The limit of {most} allows fewer connections than that."))
            .fix("set LimitNOFILE=65536 in the systemd unit, or --ulimit nofile=65536 for a container"),
        Some(most) => Verdict::Ok.on("open files", format!("The limit is {most}.")),
        None => Verdict::Ok.on("open files", "There is no limit."),
    }
}

fn file_size() -> Option<Finding> {
    let most = ByteSize::b(getrlimit(Resource::Fsize).current?);
    let warning = Verdict::Warning.on("file size", format!("No file may grow past {most}, the database included."));
    Some(warning.fix("set LimitFSIZE=infinity in the systemd unit, or run `ulimit -f unlimited`"))
}
