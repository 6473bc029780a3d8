//! The routes for the server's admin token that no JSON call could be: export, import, and replacing that token.

use std::{sync::Arc, time::Duration};

use anteroom_api::{
    Code, Nothing, Problem,
    namespaces::require_empty,
    operator::{ADMIN_TOKEN_PATH, AdminTokenReplaced, EXPORT_PATH, EXPORT_TYPE, IMPORT_PATH, Imported},
    parse,
};
use anteroom_core::Credential;
use bytes::Bytes;
use futures_util::stream;
use http::{
    HeaderValue, StatusCode,
    header::{ALLOW, CONNECTION},
    request::Parts,
};
use http_body_util::BodyExt;
use hyper::body::Body as _;
use tokio::{sync::mpsc, time::timeout};

use super::{
    App,
    answer::{self, Response},
    body::Incoming,
    credentials,
    line::Line,
};
use crate::{
    engine::{Engine, blocking},
    transfer::{self, Import, Shelf},
};

/// How many chunks wait between the connection and the thread that does the work.
const CHUNKS_AHEAD: usize = 4;
/// The namespace serves nobody during an import, so one whose sender has fallen silent is given up.
const SILENCE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
pub enum Route {
    Export,
    Import,
    ReplaceAdminToken,
}

impl Route {
    pub fn of(head: &Parts) -> Option<Self> {
        match head.uri.path() {
            EXPORT_PATH => Some(Self::Export),
            IMPORT_PATH => Some(Self::Import),
            ADMIN_TOKEN_PATH => Some(Self::ReplaceAdminToken),
            _ => None,
        }
    }

    fn method(self) -> &'static str {
        if matches!(self, Self::Export) { "GET" } else { "POST" }
    }

    pub async fn serve(self, app: &Arc<App>, head: &Parts, mut body: Incoming, line: &Arc<Line>) -> Response {
        self.answer(app, head, &mut body, line).await.unwrap_or_else(|problem| {
            let mut response = answer::problem(&problem);
            if problem.code == Code::MethodNotAllowed {
                response.headers_mut().insert(ALLOW, HeaderValue::from_static(self.method()));
            }
            if !body.is_end_stream() {
                response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
            }
            response
        })
    }

    async fn answer(self, app: &Arc<App>, head: &Parts, body: &mut Incoming, line: &Arc<Line>) -> Outcome {
        let (engine, credential) = credentials::read(app, head)?;
        line.note_credential(&credential);
        if !matches!(credential, Credential::Admin) {
            engine.authenticate(&credential)?;
            return Err(Problem::new(Code::Forbidden, "only the server's admin token can do this"));
        }
        if head.method != self.method() {
            let detail = format!("this path takes {}, not {}", self.method(), head.method);
            return Err(Problem::new(Code::MethodNotAllowed, detail));
        }
        parse::query::<Nothing>(head.uri.query().unwrap_or_default())?;
        line.note_waiting();
        match self {
            Self::Export => export(app, engine).await,
            Self::Import => import(app, engine, body).await,
            Self::ReplaceAdminToken => replace_admin_token(app, line).await,
        }
    }
}

type Outcome = Result<Response, Problem>;

fn shelf(app: &App, engine: &Engine) -> Shelf {
    Shelf::new(Arc::clone(&app.namespaces.documents.files), engine.home())
}

async fn export(app: &App, engine: Arc<Engine>) -> Outcome {
    // First, so that no file of the snapshot's moment can be gone by then.
    let pin = app.namespaces.documents.files.pin(&engine.name);
    let mut source = engine.snapshot().await?;
    let shelf = shelf(app, &engine);
    let (sender, mut chunks) = mpsc::channel(CHUNKS_AHEAD);
    tokio::task::spawn_blocking(move || {
        let left = |_| Problem::new(Code::Unavailable, "its reader has left");
        match transfer::export(&mut source, Some(&shelf), |chunk| sender.blocking_send(Ok(chunk.into())).map_err(left))
        {
            Ok(()) => tracing::info!(namespace = %engine.name, "exported"),
            Err(problem) => {
                tracing::warn!(namespace = %engine.name, cause = problem.detail, "an export was cut short");
                let _ = sender.blocking_send(Err(problem));
            }
        }
        drop(pin);
    });
    Ok(answer::streamed(EXPORT_TYPE, stream::poll_fn(move |cx| chunks.poll_recv(cx))))
}

async fn import(app: &App, engine: Arc<Engine>, body: &mut Incoming) -> Outcome {
    require_empty(&engine.name, engine.records()? as u64)?;
    let (shelf, own) = (shelf(app, &engine), Arc::clone(&engine));
    let (sender, mut chunks) = mpsc::channel::<Bytes>(CHUNKS_AHEAD);
    let importing = blocking(move || {
        let feed = |import: &mut Import<'_>| {
            std::iter::from_fn(|| chunks.blocking_recv()).try_for_each(|chunk| import.feed(&chunk))
        };
        let outcome = own.refill(|log| Import::run(&own.name, log, Some(&shelf), own.shared.allowance(), feed));
        match &outcome {
            Ok(summary) => tracing::info!(namespace = %own.name, summary.records, summary.files, "imported"),
            Err(problem) => tracing::warn!(namespace = %own.name, cause = problem.detail, "an import was refused"),
        }
        outcome
    });
    // A body that breaks off shows as an export that is cut short.
    let receiving = engine.closing.run_until_cancelled(async move {
        while let Ok(Some(Ok(frame))) = timeout(SILENCE, body.frame()).await {
            // After a refusal the rest is read and dropped: a client that is still sending would not hear the cause.
            if let Ok(chunk) = frame.into_data() {
                let _ = sender.send(chunk).await;
            }
        }
    });
    let outcome = tokio::join!(importing, receiving);
    if let Some(cluster) = &app.namespaces.cluster {
        cluster.remove_old_files(&app.namespaces.documents.files).await;
    }
    match outcome {
        (Ok(summary), _) => {
            Ok(answer::json(StatusCode::OK, &Imported { records: summary.records, files: summary.files }))
        }
        (Err(problem), None) if problem.code == Code::Invalid => {
            Err(Problem::new(Code::Unavailable, "the namespace was closed during the import"))
        }
        (Err(problem), _) => Err(problem),
    }
}

async fn replace_admin_token(app: &Arc<App>, line: &Arc<Line>) -> Outcome {
    let (app, line) = (Arc::clone(app), Arc::clone(line));
    // All on the other thread, so that a client that leaves cannot stop it halfway.
    let file = blocking(move || app.admin_token.replace().inspect(|_| app.lines.close_admins_but(&line))).await?;
    Ok(answer::json(StatusCode::OK, &AdminTokenReplaced { file: file.display().to_string() }))
}
