//! `anteroom export` and `anteroom backup`

use std::{
    fs::File,
    io::Write,
    path::{Path, PathBuf},
};

use anteroom_api::{
    Code,
    namespaces::{ListNamespaces, Namespace},
};
use anteroom_client::{Client, Error};
use anteroom_server::transfer::{self, Entry, NewFolder, Reader, Summary};
use anyhow::{Context as _, Result};

use super::{contents, local, progress::Progress, report, warn_of_damage};
use crate::{context::Context, exit::Exit, output, signals::until_stopped};

#[derive(clap::Args)]
pub struct Export {
    /// A file that does not exist yet [default: standard output]
    file: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Backup {
    /// A new or empty folder
    dir: PathBuf,
}

impl Export {
    pub async fn run(self, cx: &Context<'_>) -> Result<()> {
        let Some(path) = self.file.filter(|path| path != "-") else {
            if cx.out.is_terminal {
                return Err(
                    Exit::Invalid.because("an export holds secrets and may be long: name a file, or use a pipe")
                );
            }
            return download(&cx.client, |bytes| output::write(bytes)).await.map(|summary| warn_of_damage(&summary));
        };
        let taken = || Exit::Conflict.because(format!("{} exists, and is never overwritten", path.display()));
        if path.symlink_metadata().is_ok() {
            return Err(taken());
        }
        let folder = std::path::absolute(&path)?.parent().map(Path::to_owned).unwrap_or_default();
        let draft = tempfile::Builder::new().prefix(".anteroom-export-").tempfile_in(&folder);
        let draft = draft.with_context(|| format!("cannot write to {}", folder.display()))?;
        let summary = until_stopped(save(&cx.client, draft.as_file(), &path)).await?;
        draft.persist_noclobber(&path).map_err(|error| if path.exists() { taken() } else { error.error.into() })?;
        File::open(&folder)?.sync_all()?;
        warn_of_damage(&summary);
        cx.out.outcome(&summary, format!("Exported {} to {}", contents(&summary), path.display()))
    }
}

impl Backup {
    pub async fn run(self, cx: &Context<'_>) -> Result<()> {
        if let Some(name) = cx.connection.namespace()? {
            output::say(&format!("warning: a backup holds every namespace; `anteroom export` saves {name} alone"));
        }
        let summaries = until_stopped(self.take(cx)).await?;
        report(cx.out, &summaries, &format!("Backed up to {}", self.dir.display()))
    }

    async fn take(&self, cx: &Context<'_>) -> Result<Vec<Summary>> {
        let mut names = Vec::new();
        let note = |page: Vec<Namespace>| {
            names.extend(page.into_iter().map(|namespace| namespace.name));
            Ok(())
        };
        cx.each_page(u64::MAX, |query| ListNamespaces { query }, note).await?;
        let (folder, mut entries, mut summaries) =
            (NewFolder::claim(&self.dir).map_err(local)?, Vec::new(), Vec::new());
        for name in names {
            let (client, file) = (cx.client.clone().in_namespace(&name)?, Entry::file_name(&name));
            let path = self.dir.join(&file);
            match save(&client, &folder.create(&file).map_err(local)?, &path).await {
                Ok(summary) => {
                    entries.push(Entry { name, file, sha256: summary.sha256.clone() });
                    summaries.push(summary);
                }
                // It has been deleted since it was listed.
                Err(error) if error.downcast_ref().and_then(Error::code) == Some(Code::NotFound) => {
                    std::fs::remove_file(path)?;
                }
                Err(error) => return Err(error.context(format!("no backup was made; namespace {name}"))),
            }
        }
        transfer::Backup::finish(folder, entries).map_err(local)?;
        Ok(summaries)
    }
}

async fn save(client: &Client, mut file: &File, path: &Path) -> Result<Summary> {
    let failed = || format!("cannot write {}", path.display());
    let mut unsynced = 0;
    let summary = download(client, |bytes| {
        unsynced += bytes.len();
        // One sync of gigabytes at the end would hold up a server's own syncs on the same disk.
        if unsynced >= 16 << 20 {
            unsynced = 0;
            file.sync_data().with_context(failed)?;
        }
        file.write_all(bytes).with_context(failed)
    });
    let summary = summary.await?;
    file.sync_all().with_context(failed)?;
    Ok(summary)
}

/// Succeeds only if the export is whole.
async fn download(client: &Client, mut write: impl FnMut(&[u8]) -> Result<()>) -> Result<Summary> {
    let (mut export, mut reader) = (client.export().await?, Reader::default());
    let mut progress = Progress::new("Exporting");
    let spoiled = |problem: anteroom_api::Problem| Exit::Failure.because(problem.detail);
    while let Some(chunk) = export.chunk().await.context("the export broke off, and the server's log may say why")? {
        reader.check(&chunk).map_err(spoiled)?;
        write(&chunk)?;
        reader.summary().into_iter().for_each(|summary| progress.show(summary));
    }
    reader.finish().map_err(spoiled)
}
