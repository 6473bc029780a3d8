//! `anteroom apply`: pools, queues, mailboxes and schedules from a TOML file.

mod source;
mod whole;

use std::{io::Read, path::PathBuf};

use anteroom_api::{
    parse,
    setup::{ApplySetup, ObjectChange, Rehearsal, SettingChange, Setup, SetupChanges},
};
use anteroom_client::Error;
use anyhow::Result;

use self::source::Source;
use crate::{context::Context, exit::Exit, output::Output, values};

/// No server takes a longer request by default.
const MAX_BYTES: u64 = 16 << 20;

#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct Apply {
    /// The TOML file, or - for standard input
    file: PathBuf,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

const EXAMPLE: &str = r#"Example:
  [queues.emails]
  max_attempts = 5

  [mailboxes."home-*"]
  max_depth = 100

  [pools.boards]
  resources = [{ name = "esp32-1" }, { name = "esp32-2" }]

  [schedules.digest]
  cron = "0 8 * * MON"
  time_zone = "Europe/Berlin"
  target = { queue = "emails" }

Fields are those of the API. A setting that the file leaves out goes back to its default, except `paused`, `enabled`,
`resources` and a webhook's `secret`. Objects that the file does not name are left alone."#;

impl Apply {
    pub async fn run(self, cx: &Context<'_>) -> Result<()> {
        let text = self.read()?;
        let refuse =
            |exit: Exit, why: String| exit.because(format!("{}, {why}\nNothing was applied.", self.file.display()));
        let source = Source::parse(&text).map_err(|why| refuse(Exit::Invalid, why))?;
        let json = source.to_json().map_err(|why| refuse(Exit::Invalid, why))?;
        let setup: Setup = parse::body(json.as_bytes()).map_err(|why| refuse(Exit::Invalid, source.explain(&why)))?;

        let call = ApplySetup { query: Rehearsal { dry_run: Some(self.dry_run) }, body: whole::setup(setup) };
        let changes = cx.client.call(call).await.map_err(|error| match &error {
            Error::Refused(problem) if problem.field.as_deref().is_some_and(|field| field.contains('.')) => {
                let why = source.explain(problem);
                refuse(Exit::of(&error.into()), why)
            }
            _ => error.into(),
        })?;
        if cx.out.json { cx.out.json_value(&changes) } else { self.show(&changes, cx.out) }
    }

    fn read(&self) -> Result<String> {
        let (mut bytes, file) = (Vec::new(), self.file.display());
        values::open_text(&self.file)
            .and_then(|input| input.take(MAX_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|error| Exit::Invalid.because(format!("cannot read {file}: {error}")))?;
        if bytes.len() as u64 > MAX_BYTES {
            return Err(Exit::Invalid.because(format!("{file} is larger than {} MiB", MAX_BYTES >> 20)));
        }
        String::from_utf8(bytes).map_err(|error| {
            let line = source::line_at(error.as_bytes(), error.utf8_error().valid_up_to());
            Exit::Invalid.because(format!("{file}, line {line}: this is not UTF-8; save the file as UTF-8"))
        })
    }

    fn show(&self, SetupChanges { changes, unchanged }: &SetupChanges, out: Output) -> Result<()> {
        for ObjectChange { kind, name, created, settings, secret } in changes {
            out.line(format!("{} {kind}.{name}", if *created { '+' } else { '~' }))?;
            for SettingChange { field, from, to } in settings {
                out.line(match (from, to) {
                    (Some(from), Some(to)) => format!("    ~ {field} = {from} -> {to}"),
                    (Some(from), None) => format!("    - {field} = {from}"),
                    (None, to) => format!("    + {field} = {}", to.as_deref().unwrap_or_default()),
                })?;
            }
            if let Some(secret) = secret {
                out.line(format!("    The webhook's secret, shown only now: {secret}"))?;
            }
        }
        let created = changes.iter().filter(|change| change.created).count();
        let changed = changes.len() - created;
        out.line(match self.dry_run {
            _ if changes.is_empty() => format!("Nothing to change: {unchanged} unchanged."),
            true => format!("Dry run: {created} to create, {changed} to change, {unchanged} unchanged."),
            false => format!("Applied: {created} created, {changed} changed, {unchanged} unchanged."),
        })
    }
}
