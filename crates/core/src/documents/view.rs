//! Documents and their settings as callers see them.

use anteroom_api::{
    Json, Version, WaitCode, WaitingFor,
    documents::{self as api, DocumentCounts, DocumentState},
    queues::JobState,
};

use super::{
    Document, access,
    document::{Outcome, Pile, Stage},
    settings,
};
use crate::{
    prelude::*,
    queues::{self, own},
};

pub fn state_of(state: &State, document: &Document) -> DocumentState {
    match document.job() {
        Some(job) if state.jobs[job].run().is_some() => DocumentState::Converting,
        Some(_) => DocumentState::Queued,
        None if document.error().is_some() => DocumentState::Failed,
        None => DocumentState::Ready,
    }
}

pub fn preview_url(id: Id, step: &Step) -> String {
    format!("{}/view/{id}", step.limits.public_url)
}

/// All that may be shown of another user's document.
pub fn bare(id: Id, state: DocumentState) -> api::Document {
    api::Document {
        id,
        state,
        version: None,
        name: None,
        size: None,
        sha256: None,
        group: None,
        owner: None,
        user: None,
        key: None,
        data: Json::default(),
        attempt: None,
        ahead: None,
        estimated_start: None,
        waiting_for: None,
        format: None,
        pages: None,
        pages_ready: 0,
        preview_url: None,
        error: None,
        uploaded_at: None,
        ended_at: None,
        may_download: false,
        may_retry: false,
    }
}

/// A document with its place in line, which its version follows.
pub fn placed(state: &State, id: Id, caller: &Caller, step: &Step) -> api::Document {
    let (document, version) = state.documents.versioned(id).expect("a document is looked up before it is shown");
    let job = document.job().and_then(|job| state.jobs.versioned(job));
    let (ahead, estimated_start) = document.job().and_then(|job| own::place(state, job, step)).unwrap_or_default();
    // One that sits out a backoff will join the back of the line.
    let ahead = ahead.or_else(|| {
        let (job, _) = job.filter(|(job, _)| job.state() == JobState::Scheduled)?;
        Some(own::count(state, job.class.queue, JobState::Ready))
    });
    let stamp = job.map_or(version.stamp, |(_, of_job)| of_job.stamp.max(version.stamp));
    let (attempt, format) = match &document.stage {
        Stage::Pending { .. } => (job.map(|(job, _)| job.attempt), None),
        Stage::Ended { attempt, outcome: Outcome::Ready { format, .. }, .. } => (Some(*attempt), Some(format.clone())),
        Stage::Ended { attempt, .. } => (Some(*attempt), None),
    };
    let shown = api::Document {
        id,
        state: state_of(state, document),
        version: Some(Version { stamp, derived: ahead.unwrap_or(0) }),
        name: Some(document.name.clone()),
        size: Some(document.size),
        sha256: Some(document.sha256.clone()),
        group: Some(document.group.clone()),
        owner: document.owner.clone(),
        user: document.user.clone(),
        key: document.key.clone(),
        data: document.data.clone(),
        attempt,
        ahead,
        estimated_start,
        waiting_for: waiting_for(state, document, step),
        format,
        pages: document.pages(),
        pages_ready: document.pages_ready(),
        preview_url: document.pages().map(|_| preview_url(id, step)),
        error: document.error().cloned(),
        uploaded_at: Some(document.uploaded_at),
        ended_at: document.ended_at(),
        may_download: access::may(id, document, Action::Read, caller),
        may_retry: access::may_handle(document, caller),
    };
    let Some(private) = document.unlocking.preview_for(caller) else { return shown };
    api::Document {
        state: DocumentState::Ready,
        ahead: None,
        estimated_start: None,
        waiting_for: None,
        format: Some(private.format.clone()),
        pages: Some(private.pages),
        pages_ready: private.pages,
        preview_url: Some(preview_url(id, step)),
        error: None,
        ended_at: Some(private.made_at),
        ..shown
    }
}

/// Its job's cause, in words about documents.
pub fn waiting_for(state: &State, document: &Document, step: &Step) -> Option<Box<WaitingFor>> {
    let Stage::Pending { job, setback, .. } = &document.stage else { return None };
    let mut cause = queues::waiting_for(state, *job, step)?;
    match (cause.code, setback) {
        (WaitCode::Paused, _) => cause.sentence = "Conversions are paused.".to_owned(),
        (WaitCode::Backoff, Some(error)) => cause.sentence += &format!(" The error was: {}", error.detail),
        (WaitCode::Backoff, None) => {}
        _ => cause = WaitingFor::new(WaitCode::WorkersBusy, "It waits for a free converter."),
    }
    Some(cause)
}

/// A document as lists show it.
pub fn brief(state: &State, id: Id, caller: &Caller, step: &Step) -> api::Document {
    api::Document { ahead: None, estimated_start: None, ..placed(state, id, caller, step) }
}

/// Holds a call that made or retried a document until its conversion has ended.
pub fn await_end(state: &State, ran: &mut Ran) -> Option<Park> {
    ran.await_all(|id| state.documents.get(id).is_none_or(|document| document.job().is_none()))
}

pub fn counts(state: &State) -> DocumentCounts {
    let count = |pile: Pile| state.documents.index().roster.count(pile as usize);
    let converting = settings::find(state).map_or(0, |settings| own::count(state, settings.queue, JobState::Running));
    DocumentCounts {
        queued: count(Pile::Pending) - converting,
        converting,
        ready: count(Pile::Ready),
        failed: count(Pile::Failed),
    }
}

pub fn settings(state: &State) -> api::DocumentSettings {
    let stored = settings::find(state);
    let queue = stored.map(|stored| &state.queues[stored.queue].settings);
    api::DocumentSettings {
        timeout: queue.map_or(settings::TIMEOUT, own::Settings::timeout),
        timeout_per_mib: stored.and_then(|stored| stored.timeout_per_mib).unwrap_or(settings::TIMEOUT_PER_MIB),
        max_attempts: queue.map_or(settings::MAX_ATTEMPTS, own::Settings::max_attempts),
        paused: queue.is_some_and(own::Settings::is_paused),
        counts: counts(state),
    }
}
