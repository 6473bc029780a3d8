//! The calls on documents that need more than the core: those that carry a file, and deletion.

mod form;

mod reading;
mod receiving;
mod upload;

use std::{sync::Arc, time::Duration};

use anteroom_api::{Call, Code, Problem, documents::DeleteDocument};
use anteroom_core::Credential;
use bytes::Bytes;
use futures_util::{Stream, StreamExt};
pub use reading::{Download, FreshPreviews, handle as download};
pub use upload::{Uploads, serve as upload};

use super::request::{self, Admitted, Answering};
use crate::engine::Engine;

/// How long a deletion's answer waits for its files to go. A backup may keep them for longer.
const CLEARING: Duration = Duration::from_secs(2);

/// Ends a transfer at the first chunk after its token has ended. A namespace that is being reloaded ends none.
fn while_valid<S: Stream<Item = Result<Bytes, Problem>>>(
    chunks: S,
    engine: &Arc<Engine>,
    credential: Credential,
) -> impl Stream<Item = Result<Bytes, Problem>> + use<S> {
    let engine = Arc::clone(engine);
    chunks.map(move |chunk| match engine.authenticate(&credential) {
        Err(refusal) if refusal.code == Code::Unauthorized => Err(refusal),
        _ => chunk,
    })
}

pub fn delete(request: &Admitted<'_>) -> Result<Answering, Problem> {
    let DeleteDocument { id } = Call::assemble(request.params, Default::default(), Default::default())?;
    let answering = request::submit::<DeleteDocument>(request)?;
    let (app, engine) = (Arc::clone(request.app), Arc::clone(request.engine));
    Ok(Box::pin(async move {
        let response = answering.await?;
        // The namespace's own task removes them in any case, and reports a failure.
        let _ = tokio::time::timeout(CLEARING, app.engines.documents.clear(&engine, id)).await;
        Ok(response)
    }))
}
