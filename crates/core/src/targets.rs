//! Targets: how the server itself puts jobs and messages, and the events that it sends that way.

use anteroom_api::{
    Event, Id, Json, Target,
    tokens::{Action, Noun},
};
use serde::Serialize;

use crate::{
    base::{Owner, Result, Step},
    log::Blob,
    mailboxes, queues,
    state::State,
    tokens::Caller,
};

/// A job or message that no caller is waiting to hear about, so putting it never fails.
pub struct Post {
    pub payload: Blob,
    pub owner: Option<Owner>,
    /// An event raises no event of its own.
    pub is_event: bool,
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

/// Sends an event of a type such as `job.dead`.
pub fn notify(state: &mut State, target: &Target, r#type: String, data: impl Serialize, step: &mut Step) {
    let event = Json::of(&Event { r#type, timestamp: step.clock.wall(), data }).expect("events are plain data");
    post(state, target, Post { payload: step.keep(&event), owner: None, is_event: true }, step);
}
