//! `anteroom document`

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use anteroom_api::{
    Duration, Id, Name, Paging, Patch, Tag, Wait, Watch,
    documents::{
        DeleteDocument, Document, DocumentFilter, DocumentRetry, DocumentSettingsChanges, DocumentState, GetDocument,
        GetDocumentSettings, ListDocuments, Password, RetryDocument, SetDocumentSettings,
        files::{Drawing, GetOriginal, GetPage, GetPdf, GetText, PageNumber},
    },
    tokens::{IssueToken, NewToken},
};
use anteroom_client::Download;
use anyhow::{Context as _, Result};

use crate::{
    context::{Confirm, Context, Limit, only},
    exit::Exit,
    output,
    values::{self, setting},
    waiting::{WaitFlag, ran_out},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List documents, oldest first
    #[command(visible_alias = "ls")]
    List {
        /// queued, converting, ready or failed
        #[arg(long, value_parser = values::word::<DocumentState>)]
        state: Option<DocumentState>,
        #[arg(long)]
        group: Option<Name>,
        #[arg(long)]
        owner: Option<Tag>,
        #[arg(long)]
        key: Option<Tag>,
        #[command(flatten)]
        limit: Limit,
    },
    /// Show a document
    #[command(visible_aliases = ["show", "view"])]
    Get {
        id: Id,
        #[command(flatten)]
        wait: WaitFlag,
    },
    /// Print a link to its viewer, with a new token that opens this document alone
    Link {
        id: Id,
        /// How long the link works
        #[arg(long, value_name = "DURATION", default_value = "24h")]
        expires_in: Duration,
        /// Also allow downloading the original
        #[arg(long)]
        download: bool,
    },
    /// Save the original, or its PDF or one page
    Download(Save),
    /// Print its text
    Text { id: Id },
    /// Convert a failed document again
    Retry {
        id: Id,
        /// Open it with the password on the first line of this file, or of standard input for `-`
        #[arg(long, value_name = "FILE", value_parser = password)]
        password_file: Option<Password>,
        #[command(flatten)]
        wait: WaitFlag,
    },
    /// Delete a document with all its files
    #[command(visible_alias = "rm")]
    Delete {
        id: Id,
        #[command(flatten)]
        confirm: Confirm,
    },
    /// Show or change how documents are converted. The value `default` resets a setting
    Settings(Settings),
    /// Start no more conversions. Uploads are still taken
    Pause,
    /// Start conversions again
    Resume,
}

#[derive(clap::Args)]
pub struct Settings {
    /// The time limit of one attempt, before the allowance for size [default: 60s]
    #[arg(long, value_name = "DURATION", value_parser = setting::<Duration>)]
    timeout: Option<Patch<Duration>>,
    /// Added to the limit for each MiB of the file [default: 10s]
    #[arg(long, value_name = "DURATION", value_parser = setting::<Duration>)]
    timeout_per_mib: Option<Patch<Duration>>,
    /// How often a conversion that crashes or runs out of time is tried [default: 3]
    #[arg(long, value_name = "N", value_parser = setting::<u16>)]
    max_attempts: Option<Patch<u16>>,
}

#[derive(clap::Args)]
pub struct Save {
    id: Id,
    /// The preview as a PDF
    #[arg(long, conflicts_with = "page")]
    pdf: bool,
    /// This page, as a JPEG image
    #[arg(long, value_name = "N")]
    page: Option<PageNumber>,
    /// Of the page's image [default: 1200]
    #[arg(long, value_name = "PIXELS", requires = "page")]
    width: Option<u32>,
    /// The file to write, or `-` for standard output [default: standard output, unless that is a terminal]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

/// Not an argument itself, which other users of the machine could see.
fn password(path: &str) -> Result<Password, String> {
    let mut line = String::new();
    let file = values::open_text(path.as_ref());
    file.and_then(|file| io::BufRead::read_line(&mut io::BufReader::new(file), &mut line))
        .map_err(|why| why.to_string())?;
    line.trim_end_matches(['\r', '\n']).parse()
}

impl Command {
    pub async fn run(self, cx: &Context<'_>) -> Result<()> {
        let pause = |paused| SetDocumentSettings {
            body: DocumentSettingsChanges { paused: Patch::Set(paused), ..Default::default() },
        };
        match self {
            Self::List { state, group, owner, key, limit } => {
                let filter = DocumentFilter { state, group, owner, key, ..DocumentFilter::default() };
                let page = |Paging { cursor, limit }| ListDocuments {
                    query: DocumentFilter { cursor, limit, ..filter.clone() },
                };
                cx.list(limit, &["id", "state", "name", "size", "pages", "group", "owner", "error/code"], page).await
            }
            Self::Get { id, wait } => {
                let document =
                    await_end(cx, cx.client.call(GetDocument { id, query: Watch::default() }).await?, wait).await?;
                let shown = cx.out.object(&document);
                if wait.is_given() { verdict(&document).and(shown) } else { shown }
            }
            Self::Link { id, expires_in, download } => link(cx, id, expires_in, download).await,
            Self::Download(save) => save.run(cx).await,
            Self::Text { id } => {
                let text = cx.client.download(GetText { id }).await?.bytes().await?;
                let text = String::from_utf8_lossy(&text);
                match cx.out {
                    out if out.json => out.json_value(&text),
                    out if out.is_terminal => text.replace('\x0c', "\n").lines().try_for_each(|line| out.line(line)),
                    _ => output::write(text.as_bytes()),
                }
            }
            Self::Retry { id, password_file: password, wait } => {
                let call = RetryDocument { id, query: Wait::default(), body: DocumentRetry { password } };
                let document = await_end(cx, cx.client.call(call).await?, wait).await?;
                if !wait.is_given() {
                    return cx.out.outcome(&document, format!("Document {id} is queued again"));
                }
                verdict(&document)?;
                cx.out.outcome(&document, format!("Document {id} is {}", describe_ready(&document)))
            }
            Self::Delete { id, confirm } => {
                confirm.ask(&format!("Delete document {id} with all its files?"))?;
                cx.change(DeleteDocument { id }, |_| format!("Deleted document {id}")).await
            }
            Self::Settings(Settings { timeout: None, timeout_per_mib: None, max_attempts: None }) => {
                cx.show(GetDocumentSettings {}).await
            }
            Self::Settings(Settings { timeout, timeout_per_mib, max_attempts }) => {
                let body = DocumentSettingsChanges {
                    timeout: timeout.unwrap_or_default(),
                    timeout_per_mib: timeout_per_mib.unwrap_or_default(),
                    max_attempts: max_attempts.unwrap_or_default(),
                    paused: Patch::Keep,
                };
                cx.show(SetDocumentSettings { body }).await
            }
            Self::Pause => cx.change(pause(true), |_| "Conversions are paused".to_owned()).await,
            Self::Resume => cx.change(pause(false), |_| "Conversions go on".to_owned()).await,
        }
    }
}

async fn link(cx: &Context<'_>, id: Id, expires_in: Duration, download: bool) -> Result<()> {
    let document = cx.client.call(GetDocument { id, query: Watch::default() }).await?;
    let grant =
        format!("document/{id}:{}", if download { "read" } else { "view" }).parse().map_err(anyhow::Error::msg)?;
    let new = NewToken { grants: Some(vec![grant]), expires_in: Some(expires_in), ..NewToken::default() };
    let issued = only(cx.client.call(IssueToken { body: anteroom_api::Batch::one(new) }).await?)?;
    let token = issued.token.context("the server's answer has no token")?;
    let public = document.preview_url.filter(|url| !url.starts_with('/'));
    let link = format!("{}#token={token}", public.unwrap_or_else(|| format!("{}/view/{id}", cx.client.url())));
    cx.out.outcome(&serde_json::json!({"link": link}), &link)
}

impl Save {
    async fn run(self, cx: &Context<'_>) -> Result<()> {
        let Self { id, pdf, page, width, output } = self;
        if output.is_none() && cx.out.is_terminal {
            return Err(Exit::Invalid.because("a file would garble the terminal: name where to save it with --output"));
        }
        let mut download = match page {
            Some(n) => cx.client.download(GetPage { id, n, query: Drawing { width } }).await?,
            None if pdf => cx.client.download(GetPdf { id }).await?,
            None => cx.client.download(GetOriginal { id }).await?,
        };
        if let Some(path) = output.filter(|path| path != "-") {
            return save(download, &path).await.with_context(|| format!("cannot save {}", path.display()));
        }
        while let Some(chunk) = download.chunk().await? {
            output::write(chunk)?;
        }
        Ok(())
    }
}

async fn save(mut download: Download, path: &Path) -> Result<()> {
    let mut file = std::fs::File::create(path)?;
    let copy = async {
        while let Some(chunk) = download.chunk().await? {
            file.write_all(&chunk)?;
        }
        Ok(())
    };
    // Part of a file would pass for the whole.
    copy.await.inspect_err(|_| drop(path.is_file().then(|| std::fs::remove_file(path))))
}

/// The document once it is ready or has failed, or once the wait has run out.
pub async fn await_end(cx: &Context<'_>, document: Document, wait: WaitFlag) -> Result<Document> {
    let client = cx.patient();
    let ask = async |document: &Document, query| client.call(GetDocument { id: document.id, query }).await;
    Ok(wait.until(document, |document| document.state.has_ended(), ask).await?)
}

/// Succeeds if a document that was waited for is ready.
pub fn verdict(Document { id, state, error, waiting_for, .. }: &Document) -> Result<()> {
    match (state, error) {
        (DocumentState::Ready, _) => Ok(()),
        (_, Some(error)) => {
            Err(Exit::EndedBadly.because(format!("document {id} failed ({}): {}", error.code, error.detail)))
        }
        (DocumentState::Failed, None) => Err(Exit::EndedBadly.because(format!("document {id} failed"))),
        _ => Err(ran_out(format!("document {id} is still {state}"), waiting_for.as_deref())),
    }
}

pub fn describe_ready(Document { id, pages_ready, .. }: &Document) -> String {
    let pages = if *pages_ready == 1 { "page" } else { "pages" };
    format!("ready, {pages_ready} {pages}. To view it: anteroom document link {id}")
}
