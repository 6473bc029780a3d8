//! Targets: how the server itself puts jobs and messages, and the events that it sends that way.

use anteroom_api::{
    Event, Id, Json, Target,
    mailboxes::MessageState,
    tokens::{Action, Noun},
};
use serde::Serialize;

use crate::{
    base::{Caller, Owner, Result, Step},
    log::Blob,
    mailboxes::{self, Message},
    queues::{self, Job},
    state::State,
};

/// A job or message that no caller is waiting to hear about, so putting it never fails.
pub struct Post {
    pub payload: Blob,
    pub owner: Option<Owner>,
    /// An event raises no event of its own.
    pub is_event: bool,
    /// Tells the worker or reader what put it.
    pub source: Option<Json>,
    /// A job that no worker gets until its owner lets go with `queues::hold`. A mailbox keeps its own order.
    pub is_held: bool,
    /// For a job, in place of its queue's.
    pub max_attempts: Option<u16>,
}

impl Post {
    pub fn of(payload: Blob) -> Self {
        Self { payload, owner: None, is_event: false, source: None, is_held: false, max_attempts: None }
    }
}

/// Naming a target needs the right to write to it.
pub fn authorize(caller: &Caller, field: &str, target: Option<&Target>) -> Result<()> {
    let allowed = match target {
        Some(Target::Queue(name)) => caller.require(Noun::Queues, name, Action::Put),
        Some(Target::Mailbox { name, .. }) => caller.require(Noun::Mailboxes, name, Action::Send),
        None => Ok(()),
    };
    allowed.map_err(|problem| problem.at(field))
}

/// Puts a job or message, in the same commit as the change behind it.
pub fn post(state: &mut State, target: &Target, post: Post, step: &mut Step) -> Id {
    match target {
        Target::Queue(name) => queues::post(state, name, post, step),
        Target::Mailbox { name, ttl } => mailboxes::post(state, name, *ttl, post, step),
    }
}

/// Cancels a job or message that was posted and has not ended. Its owner hears of that before this returns.
pub fn cancel(state: &mut State, id: Id, step: &mut Step) {
    if state.jobs.get(id).is_some() {
        queues::cancel(state, id, step);
    } else {
        mailboxes::end(state, id, MessageState::Cancelled, step);
    }
}

/// Whether a worker or reader has ever been given this job or message.
pub fn was_handed_out(state: &State, id: Id) -> bool {
    state.jobs.get(id).is_some_and(Job::was_handed_out) || state.messages.get(id).is_some_and(Message::was_handed_out)
}

/// Sends an event of a type such as `job.dead`.
pub fn notify(state: &mut State, target: &Target, r#type: String, data: impl Serialize, step: &mut Step) {
    let event = Json::of(&Event { r#type, timestamp: step.clock.wall(), data }).expect("events are plain data");
    post(state, target, Post { is_event: true, ..Post::of(step.keep(&event)) }, step);
}
