//! The conversion worker: an ordinary worker, inside the process, for each namespace's queue of documents.

use std::{io, path::Path, sync::Arc};

use anteroom_api::{
    Id, Problem,
    documents::{ConversionError, ConversionErrorCode, Password},
};
use anteroom_core::{
    AwaitConversion, AwaitLeaseEnd, Conversion, ConversionReport, ReportConversion, ResumeUnconverted, TakeConversion,
};
use anteroom_preview::{Converted, ErrorKind, Request, Turn};
use futures_util::TryStreamExt;
use tokio::{sync::oneshot, time::sleep};
use tokio_util::io::ReaderStream;

use super::{Documents, PAUSE, STORAGE_PAUSE, storage_problem};
use crate::{
    engine::Engine,
    files::{Key, Part, is_damage},
};

const READ_BYTES: usize = 128 << 10;

impl Documents {
    /// Never returns.
    pub(super) async fn convert_all(self: &Arc<Self>, engine: &Arc<Engine>) {
        resume_unconverted(engine, self.previews.obstacle().is_none()).await;
        loop {
            if engine.call(AwaitConversion).await != Ok(true) {
                sleep(PAUSE).await;
                continue;
            }
            // Whose turn it is gets decided only now that a converter is free. Namespaces wait here one by one.
            let turn = self.previews.turn().await;
            if let Ok(Some(conversion)) = engine.call(TakeConversion).await {
                engine.shared.tasks.spawn(Arc::clone(self).attempt(Arc::clone(engine), conversion, turn));
            }
        }
    }

    async fn attempt(self: Arc<Self>, engine: Arc<Engine>, conversion: Conversion, turn: Turn) {
        let (namespace, id, lease) = (&engine.name, conversion.id, conversion.lease);
        let lease_ends = async { while engine.call(AwaitLeaseEnd(lease)).await == Ok(false) {} };
        let was_cramped = self.is_cramped();
        // Dropping the work kills the converter. The core knows of a deletion or timeout, and a start releases the job.
        let outcome = tokio::select! {
            biased;
            () = engine.closing.cancelled() => return,
            () = lease_ends => return,
            outcome = self.convert(&engine, &conversion, turn) => outcome,
        };
        let (report, storage_failed) = match outcome {
            Ok(ready @ ConversionReport::Ready { .. }) => (ready, false),
            // A converter that cannot write mostly blames the file.
            _ if was_cramped || self.is_cramped() => {
                tracing::warn!(%namespace, document = %id, "a conversion waits for disk space or file descriptors");
                (ConversionReport::Postponed, true)
            }
            Ok(failure) => (failure, false),
            Err(problem) => (ConversionReport::Setback(storage_error(problem.detail)), true),
        };
        if let Err(problem) = engine.call(ReportConversion { lease, report }).await {
            tracing::debug!(%namespace, document = %id, code = problem.code.as_str(), "a conversion ended too late");
        }
        if storage_failed {
            // A converter rests, or an outage of a few seconds would cost every document in line an attempt.
            let rest = async {
                let _turn = self.previews.turn().await;
                sleep(STORAGE_PAUSE).await;
            };
            engine.closing.run_until_cancelled(rest).await;
        }
    }

    /// A problem is the server's own, and no fault of the document.
    async fn convert(
        self: &Arc<Self>,
        engine: &Arc<Engine>,
        conversion: &Conversion,
        turn: Turn,
    ) -> Result<ConversionReport, Problem> {
        let &Conversion { id, lease, ref name, ref sha256, ref password, limit } = conversion;
        let original = match self.files.local(&Key::new(engine.home(), id, Part::Original), sha256).await {
            Ok(original) => original,
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                let detail = "the uploaded file is missing from the server's storage (see --files)".to_owned();
                return Ok(ConversionReport::Hopeless(storage_error(detail)));
            }
            Err(error) if is_damage(&error) => return Ok(ConversionReport::Hopeless(storage_error(error.to_string()))),
            Err(error) => return Err(storage_problem(&error)),
        };
        let password = password.as_ref().map(Password::reveal);
        let request = Request { namespace: &engine.name, input: original.path(), name, password, limit: limit.into() };

        let (sender, first_pages) = oneshot::channel::<Converted>();
        let show_first_pages = async {
            let Converted { pdf, pages, .. } = first_pages.await.ok()?;
            self.store_pdf(engine, id, Part::FirstPdf, &pdf).await.ok()?;
            engine.call(ReportConversion { lease, report: ConversionReport::FirstPages(pages.len() as u32) }).await.ok()
        };
        let (outcome, _) = tokio::join!(turn.convert(request, |first| drop(sender.send(first))), show_first_pages);
        let Converted { pdf, pages, format } = match outcome {
            Ok(converted) => converted,
            Err(error) => {
                let report = failure(error);
                if let ConversionReport::Setback(error) | ConversionReport::Hopeless(error) = &report {
                    let code = serde_json::json!(error.code);
                    tracing::info!(namespace = %engine.name, document = %id, code = code.as_str(), "a conversion failed");
                }
                return Ok(report);
            }
        };
        let sizes = serde_json::json!({"pages": pages}).to_string();
        tokio::try_join!(
            self.store_pdf(engine, id, Part::Pdf, &pdf),
            self.store_bytes(engine, id, Part::Sizes, sizes.as_bytes()),
        )?;
        Ok(ConversionReport::Ready { pages: pages.len() as u32, format })
    }

    async fn store_pdf(self: &Arc<Self>, engine: &Arc<Engine>, id: Id, part: Part, pdf: &Path) -> Result<(), Problem> {
        let mut writer = self.files.writer(&Key::new(engine.home(), id, part));
        let copy = async {
            let mut chunks = ReaderStream::with_capacity(tokio::fs::File::open(pdf).await?, READ_BYTES);
            while let Some(chunk) = chunks.try_next().await? {
                writer.write(&chunk).await?;
            }
            Ok(())
        };
        copy.await.map_err(|error| storage_problem(&error))?;
        self.store(engine, id, writer).await
    }

    async fn store_bytes(
        self: &Arc<Self>,
        engine: &Arc<Engine>,
        id: Id,
        part: Part,
        bytes: &[u8],
    ) -> Result<(), Problem> {
        let mut writer = self.files.writer(&Key::new(engine.home(), id, part));
        writer.write(bytes).await.map_err(|error| storage_problem(&error))?;
        self.store(engine, id, writer).await
    }
}

async fn resume_unconverted(engine: &Arc<Engine>, has_converter: bool) {
    let mut after = None;
    loop {
        match engine.call(ResumeUnconverted { after, has_converter }).await {
            Ok(None) => return,
            Ok(last) => after = last,
            Err(_) => sleep(PAUSE).await,
        }
    }
}

fn storage_error(detail: String) -> ConversionError {
    ConversionError { code: ConversionErrorCode::Storage, detail }
}

fn failure(error: anteroom_preview::Error) -> ConversionReport {
    let code = match error.kind {
        ErrorKind::Unsupported => ConversionErrorCode::Unsupported,
        ErrorKind::Password => ConversionErrorCode::Password,
        ErrorKind::Timeout => ConversionErrorCode::Timeout,
        ErrorKind::TooLarge => ConversionErrorCode::TooLarge,
        ErrorKind::NoConverter => ConversionErrorCode::NoConverter,
        ErrorKind::Corrupt | ErrorKind::Crashed | ErrorKind::NoSuchPage => ConversionErrorCode::Corrupt,
    };
    let may_pass = matches!(error.kind, ErrorKind::Timeout | ErrorKind::Crashed);
    let error = ConversionError { code, detail: error.detail };
    if may_pass { ConversionReport::Setback(error) } else { ConversionReport::Hopeless(error) }
}
