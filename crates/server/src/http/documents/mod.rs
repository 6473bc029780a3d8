//! The calls on documents that need more than the core: those that carry a file, and deletion.

mod form;
mod range;
mod reading;
mod receiving;
mod upload;

use std::{sync::Arc, time::Duration};

use anteroom_api::{Call, Problem, documents::DeleteDocument};
pub use reading::{Download, FreshPreviews, handle as download};
pub use upload::{Uploads, handle as upload};

use super::{
    Admitted,
    routes::{self, Answering},
};

/// How long a deletion's answer waits for its files to go. A backup may keep them for longer.
const CLEARING: Duration = Duration::from_secs(2);

pub fn delete(request: &Admitted<'_>) -> Result<Answering, Problem> {
    let DeleteDocument { id } = Call::assemble(request.params, Default::default(), Default::default())?;
    let answering = routes::submit::<DeleteDocument>(request)?;
    let (app, engine) = (Arc::clone(request.app), Arc::clone(request.engine));
    Ok(Box::pin(async move {
        let response = answering.await?;
        // The namespace's own task removes them in any case, and reports a failure.
        let _ = tokio::time::timeout(CLEARING, app.namespaces.documents.clear(&engine, id)).await;
        Ok(response)
    }))
}
