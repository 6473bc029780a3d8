//! The calls that the server makes.

use std::{
    fs::{self, DirBuilder},
    io,
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use tempfile::TempPath;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::Instant,
};

use crate::{
    Error, ErrorKind, Options, PageSize, PageText, Reach,
    options::{NO_OFFICE, cores},
    pool::{Member, Pool},
    process::crashed,
    sandbox,
    wire::{EARLY_OUTPUT, OUTPUT, Order, Outline, Question, Report, Role, Setup},
};

/// LibreOffice starts in about a second on an idle machine.
const START_LIMIT: Duration = Duration::from_secs(60);
const PAGE_LIMIT: Duration = Duration::from_secs(30);
const TEXT_LIMIT: Duration = Duration::from_secs(120);

/// All the children of one server. It starts none until it is used.
#[derive(Clone)]
pub struct Previews(Arc<Shared>);

struct Shared {
    options: Options,
    office: Option<PathBuf>,
    no_sandbox: Option<String>,
    converters: Arc<Pool>,
    /// Apart from the converters, so that a page never waits for a conversion.
    readers: Arc<Pool>,
    /// Whole texts are read one at a time, which leaves a reader for pages.
    whole_texts: Semaphore,
}

/// The right to convert one file now.
pub struct Turn {
    previews: Previews,
    _permit: OwnedSemaphorePermit,
}

/// One file to convert.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// A converter that has served one namespace never serves another.
    pub namespace: &'a str,
    pub input: &'a Path,
    /// The content decides the format. The name only settles whether plain text is a table.
    pub name: &'a str,
    pub password: Option<&'a str>,
    /// Does not include the time that LibreOffice takes to start.
    pub limit: Duration,
}

/// A file's preview.
#[derive(Debug)]
pub struct Converted {
    /// In the scratch folder, and not synced. It opens without a password.
    pub pdf: TempPath,
    /// Never empty.
    pub pages: Vec<PageSize>,
    /// What the content was, as its usual extension.
    pub format: String,
}

impl Previews {
    /// Removes what an earlier run left in the scratch folder.
    pub fn new(mut options: Options) -> io::Result<Self> {
        // The children of a killed server may still be clearing their own folders.
        let _ = fs::remove_dir_all(&options.scratch);
        DirBuilder::new().recursive(true).mode(0o700).create(&options.scratch)?;
        options.scratch = options.scratch.canonicalize()?;
        options.converters = options.converters.max(1);
        let office = options.find_office();
        let mut private = std::iter::once(&options.scratch).chain(&options.storage);
        let exposure = |folder: &PathBuf| sandbox::check(folder, office.as_deref()).err();
        let no_sandbox = options.sandbox.then(|| private.find_map(exposure)).flatten();
        let pool = |role, office, size| {
            let setup = Setup { role, office, sandbox: options.sandbox, memory: options.memory, warm: false };
            Pool::new(options.clone(), setup, size)
        };
        let converters = pool(Role::Convert, office.clone(), options.converters);
        let readers = pool(Role::Read, None, cores().max(2));
        Ok(Self(Arc::new(Shared { options, office, no_sandbox, converters, readers, whole_texts: Semaphore::new(1) })))
    }

    /// Why some files cannot be converted here, and how to mend that.
    pub fn obstacle(&self) -> Option<String> {
        self.0.no_sandbox.clone().or_else(|| self.0.office.is_none().then(|| NO_OFFICE.to_owned()))
    }

    /// Waits for a free converter. The first to ask is served first.
    pub async fn turn(&self) -> Turn {
        Turn { previews: self.clone(), _permit: self.0.converters.turn().await }
    }

    /// The JPEG image of a page, counted from 1, at the size that [`PageSize::pixels`] gives.
    ///
    /// The parsed PDF is kept for the next call, so a path must never come to hold another one.
    pub async fn draw(&self, namespace: &str, pdf: &Path, page: u32, width: u32) -> Result<Vec<u8>, Error> {
        self.read(namespace, pdf, Question::Image { page, width }, PAGE_LIMIT).await
    }

    /// The text of a page with its positions.
    pub async fn page_text(&self, namespace: &str, pdf: &Path, page: u32) -> Result<PageText, Error> {
        let json = self.read(namespace, pdf, Question::PageText { page }, PAGE_LIMIT).await?;
        serde_json::from_slice(&json).map_err(|_| crashed())
    }

    /// The whole text. Each line ends with a line feed, and each page with a form feed.
    pub async fn text(&self, namespace: &str, pdf: &Path) -> Result<String, Error> {
        let _alone = self.0.whole_texts.acquire().await;
        String::from_utf8(self.read(namespace, pdf, Question::Text, TEXT_LIMIT).await?).map_err(|_| crashed())
    }

    /// Has a converter try what the sandbox forbids, such as opening `file`. It changes nothing.
    pub async fn probe(&self, file: &Path) -> Result<Reach, Error> {
        let _turn = self.turn().await;
        let mut member = self.take(&self.0.converters, "", |_| true)?;
        member.process.send(&Order::Probe { file: std::path::absolute(file)? }).await?;
        let deadline = Instant::now() + START_LIMIT;
        loop {
            match member.process.hear(deadline, START_LIMIT).await? {
                Report::OfficeStarting | Report::OfficeStarted => {}
                Report::Probed(reach) => return Ok(reach),
                Report::Failed { error, .. } => return Err(error),
                _ => return Err(crashed()),
            }
        }
    }

    /// Kills all children, waits for them, and removes the scratch folder.
    pub async fn shutdown(&self) {
        tokio::join!(self.0.converters.close(), self.0.readers.close());
        // The next start removes whatever stays.
        let _ = tokio::fs::remove_dir_all(&self.0.options.scratch).await;
    }

    fn take(&self, pool: &Arc<Pool>, namespace: &str, suits: impl Fn(&Member) -> bool) -> Result<Member, Error> {
        match &self.0.no_sandbox {
            Some(why) => Err(ErrorKind::NoConverter.because(why)),
            None => pool.take(namespace, suits),
        }
    }

    async fn read(&self, namespace: &str, pdf: &Path, question: Question, limit: Duration) -> Result<Vec<u8>, Error> {
        let pool = &self.0.readers;
        let _turn = pool.turn().await;
        let has_it = |member: &Member| member.document.as_deref() == Some(pdf);
        let mut member = self.take(pool, namespace, has_it)?;
        let fresh = !has_it(&member);
        if fresh {
            member.process.give(pdf).await?;
            member.document = Some(pdf.to_owned());
            member.files += 1;
        }
        member.process.send(&Order::Read { fresh, question }).await?;
        let answer = match member.process.hear(Instant::now() + limit, limit).await? {
            Report::Answered => Ok(member.process.take_bytes(OUTPUT).await?),
            Report::Failed { error, spoiled: false } => Err(error),
            Report::Failed { error, .. } => return Err(error),
            _ => return Err(crashed()),
        };
        pool.give_back(member);
        answer
    }
}

impl Turn {
    /// For a large document, `early` gets a PDF of the first page while the rest is being made.
    ///
    /// Dropping the future kills the converter.
    pub async fn convert(self, request: Request<'_>, early: impl FnOnce(Converted) + Send) -> Result<Converted, Error> {
        let pool = &self.previews.0.converters;
        let mut member = self.previews.take(pool, request.namespace, |member| member.has_office)?;
        member.files += 1;
        match converse(&mut member, request, early).await {
            Ok(outcome) => {
                pool.give_back(member);
                outcome
            }
            Err(error) => {
                pool.replace(member);
                Err(error)
            }
        }
    }
}

/// The outer error is one after which the child must go.
async fn converse(
    member: &mut Member,
    request: Request<'_>,
    early: impl FnOnce(Converted),
) -> Result<Result<Converted, Error>, Error> {
    let process = &mut member.process;
    process.give(request.input).await?;
    process.send(&Order::Convert { name: request.name.into(), password: request.password.map(Into::into) }).await?;
    // Keeps a deadline within what a clock can hold.
    let whole = request.limit.min(Duration::from_secs(u32::MAX.into()));
    let (mut limit, mut since) = (whole, Instant::now());
    // Each may come once only, or a child could put its deadline off for ever.
    let (mut starting, mut started, mut early) = (false, false, Some(early));
    loop {
        match process.hear(since + limit, limit).await? {
            Report::OfficeStarting if !starting => {
                (member.has_office, starting) = (true, true);
                (limit, since) = (START_LIMIT, Instant::now());
            }
            Report::OfficeStarted if !started => {
                started = true;
                (limit, since) = (whole, Instant::now());
            }
            Report::Early(Outline { format, pages }) if !pages.is_empty() => {
                let early = early.take().ok_or_else(crashed)?;
                early(Converted { pdf: process.take_file(EARLY_OUTPUT).await?, pages, format });
            }
            Report::Converted(Outline { format, pages }) if !pages.is_empty() => {
                return Ok(Ok(Converted { pdf: process.take_file(OUTPUT).await?, pages, format }));
            }
            Report::Failed { error, spoiled: false } => return Ok(Err(error)),
            Report::Failed { error, .. } => return Err(error),
            _ => return Err(crashed()),
        }
    }
}

#[tokio::test]
async fn nothing_is_converted_while_converters_could_read_the_stored_documents() {
    let folder = tempfile::tempdir().unwrap();
    let options =
        Options { storage: Some("/usr/share/documents".into()), ..Options::new(folder.path().join("scratch")) };
    let obstacle = Previews::new(options).unwrap().obstacle().unwrap();
    // A kernel without Landlock converts nothing anyway.
    assert!(obstacle.contains("/usr/share/documents is inside") || obstacle.contains("Landlock"), "{obstacle}");
}
