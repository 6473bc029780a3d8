//! `anteroom import`

use std::{
    io::{self, Read},
    path::{Path, PathBuf},
};

use anteroom_api::{
    Code, Name, Problem,
    namespaces::{DEFAULT, DeleteNamespace, GetNamespace, SetNamespace, require_empty},
};
use anteroom_client::{Client, Error};
use anteroom_server::transfer::{Backup, Reader, Summary, read_all};
use anyhow::{Context as _, Result};
use tokio::sync::{mpsc, oneshot};

use super::{folder::check_backup, local, progress::Progress, report};
use crate::{context::Context, exit::Exit, output, values};

const CHUNKS_AHEAD: usize = 8;

#[derive(clap::Args)]
pub struct Import {
    /// An export, - for standard input, or a backup's folder for all its namespaces
    source: PathBuf,
}

impl Import {
    pub async fn run(self, cx: &Context<'_>) -> Result<()> {
        // Calls on namespaces must not name one that has yet to be made.
        let client = cx.client.clone().in_namespace(&DEFAULT.parse().expect("it is a name"))?;
        let wanted = cx.connection.namespace()?;
        let summaries = match self.source.is_dir() {
            true if wanted.is_some() => {
                return Err(Exit::Invalid.because("a backup keeps its namespaces' names: for one, name its file"));
            }
            true => import_backup(&client, &self.source).await?,
            false => vec![import(&client, &self.source, wanted).await?],
        };
        report(cx.out, &summaries, &format!("Imported to {}", client.url()))
    }
}

/// Everything that can be known beforehand is checked before the first namespace is sent.
async fn import_backup(client: &Client, folder: &Path) -> Result<Vec<Summary>> {
    let entries = Backup::open(folder).map_err(local)?.namespaces;
    for entry in &entries {
        is_present_and_empty(client, &entry.name).await?;
    }
    check_backup(folder)?;
    let mut summaries = Vec::new();
    for entry in &entries {
        let imported = import(client, &folder.join(&entry.file), None).await;
        summaries.push(imported.inspect_err(|_| {
            let (done, left) = entries.split_at(summaries.len());
            done.iter().for_each(|entry| output::say(&format!("Imported: {}", entry.file)));
            left.iter().for_each(|entry| output::say(&format!("Still to import: {}", entry.file)));
        })?);
    }
    Ok(summaries)
}

/// Refuses a namespace that has records.
async fn is_present_and_empty(client: &Client, name: &Name) -> Result<bool> {
    match client.call(GetNamespace { name: name.clone() }).await {
        Ok(namespace) => require_empty(name, namespace.records).map(|()| true).map_err(local),
        Err(error) if error.code() == Some(Code::NotFound) => Ok(false),
        Err(error) => Err(error.into()),
    }
}

async fn import(client: &Client, path: &Path, wanted: Option<Name>) -> Result<Summary> {
    let input = values::open_text(path)
        .map_err(|error| Exit::Invalid.because(format!("cannot open {}: {error}", path.display())))?;
    let (sender, mut chunks) = mpsc::channel(CHUNKS_AHEAD);
    let (tell_name, name) = oneshot::channel();
    let reading = tokio::task::spawn_blocking(move || read(input, tell_name, &sender));
    let in_file = || format!("nothing was imported from {}", path.display());
    let Ok(own_name) = name.await else { return reading.await?.map_err(local).with_context(in_file) };

    let name = wanted.unwrap_or(own_name.clone());
    let was_present = is_present_and_empty(client, &name).await?;
    client.call(SetNamespace { name: name.clone() }).await?;
    let chunks = futures_util::stream::poll_fn(move |cx| chunks.poll_recv(cx));
    if let Err(error) = client.clone().in_namespace(&name)?.import(chunks).await {
        if matches!(error, Error::OutcomeUnknown(_)) {
            return Err(error).context(format!("see with `anteroom namespace get` whether {name} has records"));
        }
        // Any other refusal may mean that somebody else has come to use the namespace.
        let was_undone = matches!(error.code(), Some(Code::Invalid | Code::MemoryFull | Code::DiskFull));
        if !was_present && was_undone && is_present_and_empty(client, &name).await.is_ok() {
            let _ = client.call(DeleteNamespace { name }).await;
        }
        return Err(error).with_context(in_file);
    }
    if name != own_name {
        output::say(&format!("warning: tokens and passes of {own_name} name it, and so do not work in {name}"));
    }
    Ok(Summary { namespace: name, ..reading.await?.map_err(local)? })
}

/// Sends the input on, up to and including its first fault. The server then finds the same, and says so.
fn read(
    input: impl Read,
    tell_name: oneshot::Sender<Name>,
    sender: &mpsc::Sender<io::Result<Vec<u8>>>,
) -> Result<Summary, Problem> {
    let (mut reader, mut progress) = (Reader::default(), Progress::new("Importing"));
    let (mut tell_name, mut unsent) = (Some(tell_name), Vec::new());
    read_all(input, |bytes| {
        let checked = reader.check(bytes);
        unsent.extend_from_slice(bytes);
        // Nothing takes chunks until the namespace is known.
        if let Some(summary) = reader.summary() {
            let _ = tell_name.take().map(|tell| tell.send(summary.namespace.clone()));
            let sent = sender.blocking_send(Ok(std::mem::take(&mut unsent)));
            sent.map_err(|_| Problem::new(Code::Unavailable, "the server stopped reading"))?;
            progress.show(summary);
        }
        checked
    })?;
    reader.finish()
}
