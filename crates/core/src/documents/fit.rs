//! What holds for every stored document, and for the queue that converts them.

use super::Document;
use crate::{
    base::{
        Owner,
        fit::{each, holds, unique},
    },
    prelude::*,
};

pub fn check(state: &State) -> Result<(), String> {
    unique(&state.document_settings, "purpose", |_| Some(()))?;
    let queue = state.document_settings.ids_after(None).next().map(|id| state.document_settings[id].queue);
    each(&state.queues, |id, found| {
        holds(found.is_own == (Some(id) == queue), "only the queue of `document_settings` is the server's own")
    })?;
    unique(&state.documents, "key in its group", |document| Some((&document.group, document.key.as_ref()?)))?;
    each(&state.documents, |id, document| {
        let is_digest = document.sha256.len() == 64 && document.sha256.bytes().all(|digit| digit.is_ascii_hexdigit());
        holds(is_digest, "its `sha256` is not 64 hexadecimal digits")?;
        holds(state.leftovers.get(id).is_none(), "a leftover has the same id, and would take its files")?;
        let is_own = |job| state.jobs[job].owner() == Some(Owner { kind: Document::KIND, id });
        holds(document.job().is_none_or(is_own), "its job is not its own")
    })?;
    each(&state.jobs, |id, job| {
        let owner = job.owner().filter(|owner| owner.kind == Document::KIND);
        holds(owner.is_some() == (Some(job.class.queue) == queue), "conversions alone are in the server's own queue")?;
        let is_awaited = |owner: Owner| state.documents.get(owner.id).and_then(Document::job) == Some(id);
        holds(owner.is_none_or(|owner| is_awaited(owner) && job.end().is_none()), "no document waits for it")
    })
}
