//! `anteroom upload`

use std::path::{Path, PathBuf};

use anteroom_api::{
    Name, Tag,
    documents::{self as api, Document, FileName, JsonText, TargetText},
};
use anyhow::{Context as _, Result};
use indicatif::{ProgressBar, ProgressStyle};

use super::document;
use crate::{
    context::Context,
    exit::{Exit, ExitWith},
    output::{self, inert},
    values,
    waiting::WaitFlag,
};

#[derive(clap::Args)]
#[command(
    after_help = r#"Prints each document's id as soon as it is stored. A file that is refused does not stop the others.

Examples:
  anteroom upload report.docx --wait
  anteroom upload scans/*.pdf --group letters --owner ada --notify queue:previews"#
)]
pub struct Upload {
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Decides who may see them [default: default]
    #[arg(long)]
    group: Option<Name>,
    /// Owners share converter time equally [default: the token's user]
    #[arg(long)]
    owner: Option<Tag>,
    /// What to call the one file, if not by its own name
    #[arg(long)]
    name: Option<FileName>,
    /// For one file: uploading it again under this key gives the same document
    #[arg(long)]
    key: Option<Tag>,
    /// Any JSON value or @FILE, kept as each document's `data` and sent with its events
    #[arg(long, value_name = "JSON", value_parser = values::json)]
    document_data: Option<anteroom_api::Json>,
    /// Gets `document.ready` and `document.failed` events
    #[arg(long, value_name = "queue:NAME|mailbox:NAME")]
    notify: Option<TargetText>,
    #[command(flatten)]
    wait: WaitFlag,
}

/// Each failure is told as it happens, and the first decides the exit code.
#[derive(Default)]
struct Failures(Option<Exit>);

impl Failures {
    fn note(&mut self, error: &anyhow::Error) {
        output::say(&format!("error: {error:#}"));
        self.0.get_or_insert(Exit::of(error));
    }
}

impl Upload {
    pub async fn run(self, cx: &Context<'_>) -> Result<()> {
        let Self { files, group, owner, name, key, document_data: data, notify, wait } = self;
        if files.len() > 1 && (name.is_some() || key.is_some()) {
            return Err(Exit::Invalid.because("--name and --key are for one file, and several are given"));
        }
        let upload = api::Upload { name, group, owner, key, data: data.map(JsonText), notify, wait: None };
        let (mut client, mut failures, mut stored) = (cx.client.clone(), Failures::default(), Vec::new());
        let bar = progress_bar(&files)?;
        for (place, path) in files.iter().enumerate() {
            let (before, own_bar) = (bar.position(), bar.clone());
            bar.set_prefix(format!("{}/{}", place + 1, files.len()));
            bar.set_message(inert(&path.display().to_string()));
            let sent =
                client.upload_with_progress(path, upload.clone(), move |sent| own_bar.set_position(before + sent));
            match sent.await.with_context(|| path.display().to_string()) {
                Ok(document) => {
                    client = cx.patient();
                    if !wait.is_given() || !cx.out.json {
                        bar.suspend(|| announce(cx, &document, path))?;
                    }
                    stored.push((document, path));
                }
                // The next file would fare no better.
                Err(error) if matches!(Exit::of(&error), Exit::Denied | Exit::Unavailable | Exit::OutcomeUnknown) => {
                    bar.finish_and_clear();
                    return Err(error);
                }
                Err(error) => bar.suspend(|| failures.note(&error)),
            }
            bar.set_position(before + size_of_file(path));
        }
        bar.finish_and_clear();

        let (began, count) = (std::time::Instant::now(), stored.len());
        for (place, (document, path)) in stored.into_iter().enumerate().filter(|_| wait.is_given()) {
            let spinner = ProgressBar::new_spinner().with_message(format!("Converting: {place} of {count} done"));
            spinner.enable_steady_tick(std::time::Duration::from_millis(120));
            let ended = document::await_end(cx, document, wait.less(began.elapsed())).await;
            spinner.finish_and_clear();
            let document = ended?;
            if cx.out.json {
                cx.out.json_value(&document)?;
            }
            match document::verdict(&document).with_context(|| path.display().to_string()) {
                Ok(()) => cx.out.hint(format!("{}: {}", path.display(), document::describe_ready(&document))),
                Err(error) => failures.note(&error),
            }
        }
        failures.0.map_or(Ok(()), |exit| Err(ExitWith(exit as u8).into()))
    }
}

/// The id alone for a script, and beside its file for a person.
fn announce(cx: &Context<'_>, document: &Document, path: &Path) -> Result<()> {
    let id = document.id;
    cx.out.outcome(document, if cx.out.is_terminal { format!("{id}  {}", path.display()) } else { id.to_string() })
}

fn size_of_file(path: &Path) -> u64 {
    path.metadata().map_or(0, |file| file.len())
}

fn progress_bar(files: &[PathBuf]) -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("{prefix} {bar:24} {bytes}/{total_bytes}, {eta} left  {wide_msg}")?;
    Ok(ProgressBar::new(files.iter().map(|path| size_of_file(path)).sum()).with_style(style))
}
