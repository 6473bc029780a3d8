//! `anteroom work`: any program as the handler of the client's worker loop.

mod program;

use std::{ffi::OsString, io, num::NonZeroUsize, pin::pin, sync::Arc};

use anteroom_api::{Duration, Name, queues::GetQueue};
use anteroom_client::{Ending, Report, Summary};
use anyhow::Result;
use program::Program;
use serde_json::json;

use crate::{
    context::Context,
    exit::Exit,
    output::{Output, one_line, say},
    signals::{StopSignals, interrupted},
    values,
};

/// How much of a result or error the line about a job shows.
const GLIMPSE_CHARS: usize = 120;

#[derive(clap::Args)]
#[command(after_help = r#"The program gets the payload on its standard input, and these variables: ANTEROOM_JOB_ID,
_QUEUE, _ATTEMPT, _LEASE, _TIMEOUT_AT, _GROUP, _KEY, _ORDER_KEY and _SOURCE. Its output is
the job's result. A non-zero exit fails the attempt with the end of its standard error.

SIGTERM or Ctrl-C lets running jobs finish. A second one kills them and hands them back.

Examples:
  anteroom work hello --until-empty -- cat
  anteroom work thumbnails --concurrency 4 -- python3 thumbnail.py"#)]
pub struct Work {
    /// The queue to take jobs from
    queue: Name,
    /// How many jobs run at once
    #[arg(long, short, default_value = "1", value_name = "N")]
    concurrency: NonZeroUsize,
    /// Exit once no job is ready. Jobs due later, retries too, are not waited for
    #[arg(long)]
    until_empty: bool,
    /// How soon the jobs go to another worker if this one dies
    #[arg(long, default_value = "30s", value_name = "DURATION")]
    lease: Duration,
    /// Pass the program's output through, and keep no result
    #[arg(long, conflicts_with = "max_result")]
    no_result: bool,
    /// The most output that is taken as a result
    #[arg(long, default_value = "1MiB", value_name = "SIZE", value_parser = values::value_size)]
    max_result: usize,
    /// Print no line for a job that is done
    #[arg(long, short)]
    quiet: bool,
    /// The program and its arguments. No shell is involved
    #[arg(last = true, required = true, value_name = "CMD")]
    command: Vec<OsString>,
}

impl Work {
    pub async fn run(self, cx: &Context<'_>) -> Result<()> {
        let Self { queue, quiet, .. } = self;
        let out = cx.out;
        tracing_subscriber::fmt()
            .with_writer(io::stderr)
            .log_internal_errors(false)
            .with_ansi(false)
            .with_target(false)
            .with_level(false)
            .without_time()
            .init();
        let worker = cx
            .client
            .worker(queue.clone())
            .concurrency(self.concurrency.get())
            .lease(self.lease.into())
            .until_empty(self.until_empty)
            .on_report(move |report| {
                if !(quiet && matches!(report.ending, Ending::Done { .. })) {
                    show(out, report);
                }
            });
        let stopper = worker.stopper();
        let mut variables = cx.connection.for_children(&cx.client)?;
        variables.push(("ANTEROOM_JOB_QUEUE", queue.to_string().into()));
        let max_result = (!self.no_result).then_some(self.max_result);
        let program = Arc::new(Program::find(self.command, variables, max_result, stopper.clone())?);

        // A token that may only work cannot read the queue, and the worker waits out a server that is away by itself.
        let settings =
            cx.client.clone().retry_for(std::time::Duration::ZERO).call(GetQueue { queue: queue.clone() }).await;
        if settings.is_ok_and(|settings| settings.webhook.is_some()) {
            say(&format!("warning: the jobs of {queue} go to its webhook, and to no worker"));
        }

        let mut signals = StopSignals::listen()?;
        if !self.until_empty {
            out.hint(format!("Working on {queue}. Press Ctrl-C to stop."));
        }
        let handler = program.clone();
        let mut working = pin!(worker.run(move |task| handler.clone().run(task)));
        let mut signalled = 0;
        let Summary { done, failed, stopped } = loop {
            tokio::select! {
                summary = &mut working => break summary?,
                () = signals.next() => signalled += 1,
            }
            if signalled == 1 {
                say("Stopping once the running jobs have finished. Another signal kills them.");
                stopper.drain();
            } else {
                stopper.abort();
            }
        };
        if !out.json {
            say(&format!("{done} done, {failed} failed, {stopped} stopped"));
        }
        match program.broken() {
            Some(why) => Err(Exit::Failure.because(why)),
            None if signalled > 1 => Err(interrupted()),
            None => Ok(()),
        }
    }
}

fn show(out: Output, Report { id, attempt, took, ending }: &Report) {
    let (word, detail) = match ending {
        Ending::Done { result } => ("done", result.as_ref().map(|result| one_line(result.as_str()))),
        Ending::Failed { error, dead } => (if *dead { "dead" } else { "failed" }, error.lines().next().map(Into::into)),
        Ending::TimedOut => ("timed_out", None),
        Ending::Cancelled => ("cancelled", None),
        Ending::Lost => ("lease_lost", None),
        Ending::Released => ("released", None),
    };
    if out.json {
        let line = json!({"id": id, "attempt": attempt, "outcome": word, "seconds": took.as_secs_f64()});
        // The work goes on even if nobody reads about it.
        let _ = out.json_text(&line.to_string());
        return;
    }
    let mut line = format!("{id}  {word} after {}", Duration::from(*took).max(Duration::from_millis(1)));
    if *attempt > 1 {
        line += &format!(" (attempt {attempt})");
    }
    if let Some(detail) = detail {
        let cut = detail.char_indices().nth(GLIMPSE_CHARS).map(|(cut, _)| cut);
        line += &cut.map_or_else(|| format!("  {detail}"), |cut| format!("  {}…", &detail[..cut]));
    }
    say(&line);
}
