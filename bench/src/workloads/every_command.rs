use std::process::Stdio;

use anteroom_testkit::Calls;
use anteroom_testkit::routes::Objects;
use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, kill_process};
use tokio::io::AsyncReadExt;
use tokio::process::Command;

use crate::options::Options;
use crate::sample::{Figure, Sample};
use crate::servers::anteroom::Anteroom;
use crate::stage::previews::Previews;
use crate::stage::{self, GROUPED, SIZES, Stage};
use crate::tenfold::Times;
use crate::units::Unit;

/// A command and its arguments on each line. Words in capitals stand for objects, which are fresh each time.
const SMALL_COMMANDS: &str = include_str!("every_command.txt");
/// These work on all the data, and each needs what one before it has left.
const WHOLE_COMMANDS: &str = "export: export.jsonl
import: export.jsonl --namespace EMPTY
backup: backup
verify: backup
restore: backup --data restored
compact: --data restored";

pub async fn run(options: &Options) -> Result<()> {
    println!(
        "Each command that `--help` lists, from its start to its exit: the median of {} runs, and one run from `export` \
         on. `demo` and `serve` are timed until they are ready. {}\n",
        options.rounds(),
        stage::describe_large(options),
    );
    stage::tabulate(options, "Command", &SIZES, async |stage, is_first| measure(options, stage, is_first).await).await
}

async fn measure(options: &Options, mut stage: Stage, is_first: bool) -> Result<Sample> {
    Objects::fill(&stage.admin, "default", GROUPED);
    stage.admin.make_pool("free");
    stage.grow(options);
    let previews = Previews::make(&stage.admin)?;
    let roster: String = (0..100).map(|number| format!("s{number},Student {number}\n")).collect();
    std::fs::write(stage.folder.path().join("roster.csv"), format!("Student ID,Name\n{roster}"))?;
    std::fs::write(stage.folder.path().join("setup.toml"), "[queues.emails]\nmax_attempts = 5\n")?;

    let mut times = Times::default();
    let lines = (0..options.rounds()).flat_map(|_| SMALL_COMMANDS.lines()).chain(WHOLE_COMMANDS.lines());
    for (number, line) in lines.enumerate() {
        let (name, words) = line.split_once(':').context("a line names no command")?;
        let mut command = stage.server.client_command();
        command.args(name.split(' ')).args(arguments(words, &format!("fresh-{number}"), &stage, &previews)?);
        times.of(name, succeed(command.current_dir(&stage.folder))).await.context(name)?;
    }
    if is_first {
        // It exits with 1 on a machine that lacks something, which it has then looked at all the same.
        times.of("doctor", async { Ok(stage.server.client_command().arg("doctor").output().await?) }).await?;
        time_demo(&stage, &mut times).await?;
        let other = stage.server_with_own_token();
        let mut command = Command::new(stage.server.binary());
        command.env_clear().args(["token", "replace-admin", "--data"]).arg(other.data());
        times.of("token replace-admin", succeed(&mut command)).await?;
    }
    stage.server.restart().await?;
    times.of("serve, stopping", stage.server.process.stop()).await?;
    let sample = times.medians().with(Figure::new("serve", Unit::Seconds), stage.server.ready_after.as_secs_f64());
    if is_first {
        for command in commands(&stage.server).await? {
            ensure!(sample.figures().any(|(figure, _)| figure.name == command), "`{command}` has no timing");
        }
    }
    Ok(sample)
}

fn arguments(words: &str, fresh: &str, stage: &Stage, previews: &Previews) -> Result<Vec<String>> {
    let made = std::cell::LazyCell::new(|| Objects::fill(&stage.admin, "default", fresh));
    let argument = |word: &str| {
        Ok(match word {
            "NAME" => made.name.clone(),
            "JOB" => made.job.clone(),
            "DEAD" => made.dead_job.clone(),
            "LEASE" => made.lease.clone(),
            "MESSAGE" => made.message.clone(),
            "TICKET" => made.ticket.clone(),
            "DOCUMENT" => made.document.clone(),
            "TOKEN" => made.token.clone(),
            "READY" => previews.ready.clone(),
            "LOCKED" => previews.locked()?,
            "EMPTY" => {
                stage.admin.namespace(fresh);
                fresh.to_owned()
            }
            other => other.replace("FRESH", fresh),
        })
    };
    words.split_whitespace().map(argument).collect()
}

async fn time_demo(stage: &Stage, times: &mut Times) -> Result<()> {
    let mut command = stage.server.client_command();
    command.arg("demo").env("TMPDIR", stage.folder.path()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut demo = command.spawn()?;
    let mut output = demo.stdout.take().context("the demo has no output")?;
    times.of("demo", async { output.read_u8().await.context("the demo printed nothing") }).await?;
    kill_process(demo.id().and_then(|id| Pid::from_raw(id as i32)).context("the demo has ended")?, Signal::TERM)?;
    ensure!(demo.wait().await?.success(), "the demo failed");
    Ok(())
}

async fn succeed(command: &mut Command) -> Result<()> {
    let output = command.stdin(Stdio::null()).output().await?;
    ensure!(output.status.success(), "{}: {}", output.status, String::from_utf8_lossy(&output.stderr));
    Ok(())
}

/// Every command that has none under it, as the help lists them.
async fn commands(server: &Anteroom) -> Result<Vec<String>> {
    let (mut found, mut unasked) = (Vec::new(), vec![String::new()]);
    while let Some(command) = unasked.pop() {
        let help = server.run(&command.split_whitespace().chain(["-h"]).collect::<Vec<_>>()).await?;
        let Some((_, list)) = help.split_once("\nCommands:\n") else {
            found.push(command.trim().to_owned());
            continue;
        };
        let entries = list.lines().map_while(|line| line.strip_prefix("  ")).filter_map(|line| line.split(' ').next());
        unasked.extend(entries.filter(|name| !["", "help"].contains(name)).map(|name| format!("{command} {name}")));
    }
    ensure!(found.len() > 1, "the help lists no commands");
    Ok(found)
}
