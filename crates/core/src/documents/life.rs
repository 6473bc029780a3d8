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
    base::{Caller, News, Owner, Step},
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

/// With a `reader`, the conversion takes that caller's turn and not the owner's, and its preview is for them alone.
pub fn retry(state: &mut State, id: Id, password: Option<Password>, reader: Option<&Caller>, step: &mut Step) {
    let turn = reader.map_or(state.documents[id].owner.as_ref(), Caller::user).cloned();
    let stage = enqueue(state, id, turn, step);
    state.documents.update(id, step, |document| {
        document.stage = stage;
        document.unlocking.password = password;
        document.unlocking.reader = reader.and_then(|reader| reader.token);
    });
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
    let (at, attempt) = (step.clock.wall(), job.map_or(0, |job| job.attempt));
    let reader = state.documents[id].unlocking.reader;
    state.documents.update(id, step, |document| {
        let unlocking = &mut document.unlocking;
        (unlocking.password, unlocking.reader) = (None, None);
        let outcome = match (outcome, reader) {
            (Outcome::Ready { pages, format }, Some(reader)) => {
                unlocking.admit(reader, pages, format, at);
                let detail = "The file is protected by a password.".to_owned();
                Outcome::Failed(ConversionError { code: ConversionErrorCode::Password, detail })
            }
            (ready @ Outcome::Ready { .. }, None) => {
                unlocking.private = None;
                ready
            }
            (failed @ Outcome::Failed(_), _) => failed,
        };
        document.stage = Stage::Ended { at, attempt, outcome };
    });

    let document = &state.documents[id];
    // A reader's password, right or wrong, leaves the document as its uploader last heard of it.
    let is_news = reader.is_none() || document.error().is_none_or(|error| error.code != ConversionErrorCode::Password);
    if let Some(target) = document.notify.clone().filter(|_| is_news) {
        let event = DocumentEvent {
            id,
            state: view::state_of(state, document),
            group: document.group.clone(),
            owner: document.owner.clone(),
            key: document.key.clone(),
            data: Some(document.data.clone()).filter(|data| !data.is_null()),
            pages: document.pages(),
            preview_url: document.pages().map(|_| view::preview_url(id, step)),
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
