//! The routes for the server's admin token that no JSON call could be: export, import, and replacing that token.

use std::{sync::Arc, time::Duration};

use anteroom_api::{
    Code, Nothing, Problem,
    namespaces::require_empty,
    operator::{AdminTokenReplaced, EXPORT_TYPE, Imported},
    parse,
};

use bytes::Bytes;
use futures_util::stream;
use http::StatusCode;
use http_body_util::BodyExt;

use tokio::{sync::mpsc, time::timeout};

use super::{
    App,
    answer::{self, Response},
    request::Arrived,
};
use crate::{
    blocking::blocking,
    engine::Engine,
    transfer::{self, Allowance, Import, Live, Shelf},
};

/// How many chunks wait between the connection and the thread that does the work.
const CHUNKS_AHEAD: usize = 4;
/// The namespace serves nobody during an import, so one whose sender has fallen silent is given up.
const SILENCE: Duration = Duration::from_secs(60);

fn admit(request: &Arrived<'_>) -> Result<Arc<Engine>, Problem> {
    request.require_admin("do this")?;
    let (engine, _) = request.enter()?;
    parse::query::<Nothing>(request.query())?;
    request.line.note_waiting();
    Ok(engine)
}

fn shelf(app: &App, engine: &Engine) -> Shelf {
    Shelf::new(Arc::clone(&app.engines.documents.files), engine.home())
}

pub async fn export(request: Arrived<'_>) -> Result<Response, Problem> {
    let (engine, app) = (admit(&request)?, request.app);
    // First, so that no file of the snapshot's moment can be gone by then.
    let pin = app.engines.documents.files.pin(&engine.name);
    let mut source = Live::begin(&engine).await?;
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

pub async fn import(request: Arrived<'_>) -> Result<Response, Problem> {
    let (engine, Arrived { app, body, .. }) = (admit(&request)?, request);
    require_empty(&engine.name, engine.records()? as u64)?;
    let (shelf, own) = (shelf(app, &engine), Arc::clone(&engine));
    let (sender, mut chunks) = mpsc::channel::<Bytes>(CHUNKS_AHEAD);
    let importing = blocking(move || {
        let feed = |import: &mut Import<'_>| {
            std::iter::from_fn(|| chunks.blocking_recv()).try_for_each(|chunk| import.feed(&chunk))
        };
        let outcome =
            own.refill(|log| Import::run(&own.name, log, Some(&shelf), Allowance::left_in(&own.shared), feed));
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
    if let Some(cluster) = app.namespaces.cluster() {
        cluster.remove_old_files(&app.engines.documents.files).await;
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

pub async fn replace_admin_token(request: Arrived<'_>) -> Result<Response, Problem> {
    admit(&request)?;
    let (app, line) = (Arc::clone(request.app), Arc::clone(request.line));
    // All on the other thread, so that a client that leaves cannot stop it halfway.
    let file = blocking(move || app.admin_token.replace().inspect(|_| app.lines.close_admins_but(&line))).await?;
    Ok(answer::json(StatusCode::OK, &AdminTokenReplaced { file: file.display().to_string() }))
}
