//! Messages and mailboxes as callers see them.

use anteroom_api::{
    Id, Name,
    mailboxes::{Mailbox, Message},
};

use super::settings;
use crate::{base::Step, state::State};

/// A message without its payload.
pub fn message(state: &State, id: Id, step: &Step) -> Option<Message> {
    let (message, version) = state.messages.versioned(id)?;
    Some(Message {
        id,
        state: message.state,
        version,
        mailbox: message.mailbox.clone(),
        deliveries: message.deliveries,
        expires_at: message.expires_at.map(|at| step.clock.shown(at)),
        ended_at: message.ended_at.map(|at| at.wall),
        user: message.user.clone(),
        source: message.source.clone(),
        payload: None,
    })
}

pub fn mailbox(state: &State, name: &Name) -> Mailbox {
    let settings = settings::of(state, name);
    Mailbox {
        name: name.clone(),
        depth: state.messages.index().depth(name),
        max_depth: settings.max_depth,
        keep_done: settings.keep_done,
    }
}
