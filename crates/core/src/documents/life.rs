//! The changes in a document's life. Its place in line, its attempts and its backoff are those of its job.

use anteroom_api::{
    Id, Tag,
    documents::{ConversionError, ConversionErrorCode, DocumentEvent, Password},
};

use super::{
    Document,
    document::{Outcome, Stage},
    leftovers, settings, view,
};
use crate::{
    base::{News, Owner, Step},
    queues::own,
    state::{HasKind, State},
    targets,
};

/// Puts the job that converts document `id`, at the back of its owner's line.
pub fn enqueue(state: &mut State, id: Id, owner: Option<Tag>, step: &mut Step) -> Stage {
    let settings = settings::ensure(state, step);
    let queue = state.document_settings[settings].queue;
    Document::pending(own::put(state, queue, owner, Owner { kind: Document::KIND, id }, step))
}

pub fn retry(state: &mut State, id: Id, password: Option<Password>, step: &mut Step) {
    let stage = enqueue(state, id, state.documents[id].owner.clone(), step);
    state.documents.update(id, step, |document| (document.stage, document.password) = (stage, password));
}

/// Hears that a document's job has ended. The document keeps the outcome, so the job is of no more use.
pub fn hear(state: &mut State, id: Id, news: News, step: &mut Step) {
    if let Some(Stage::Pending { job, setback, .. }) = state.documents.get(id).map(|document| &document.stage)
        && *job == news.of
    {
        // Without a report, it was the queue's own timeout that ended the attempt.
        let unreported = || ConversionError {
            code: ConversionErrorCode::Timeout,
            detail: "the conversion ran past its time limit".to_owned(),
        };
        end(state, id, Outcome::Failed(setback.clone().unwrap_or_else(unreported)), step);
    }
    own::discard(state, news.of, step);
}

/// The one way in which a conversion ends.
pub fn end(state: &mut State, id: Id, outcome: Outcome, step: &mut Step) {
    let job = state.documents[id].job().and_then(|job| state.jobs.get(job));
    let stage = Stage::Ended { at: step.clock.wall(), attempt: job.map_or(0, |job| job.attempt), outcome };
    state.documents.update(id, step, |document| (document.stage, document.password) = (stage, None));

    let document = &state.documents[id];
    if let Some(target) = document.notify.clone() {
        let event = DocumentEvent {
            id,
            state: view::state_of(state, document),
            group: document.group.clone(),
            owner: document.owner.clone(),
            key: document.key.clone(),
            data: Some(document.data.clone()).filter(|data| !data.is_null()),
            pages: document.pages(),
            preview_url: view::preview_url(id, document, step),
            error: document.error().cloned(),
        };
        targets::notify(state, &target, format!("document.{}", event.state), event, step);
    }
}

pub fn delete(state: &mut State, id: Id, step: &mut Step) {
    if let Some(job) = state.documents.remove(id, step).and_then(|document| document.job()) {
        own::discard(state, job, step);
    }
    leftovers::leave(state, id, step);
}
