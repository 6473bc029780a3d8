//! Messages and mailboxes as callers see them.

use anteroom_api::{
    Id, Pattern,
    mailboxes::{Mailbox, Message},
};

use super::{presence, settings, waiting_for::waiting_for};
use crate::{
    base::{Caller, Draft, Step, draft::Items, made_at},
    state::State,
};

/// A message without its payload, reply or error.
pub fn message(state: &State, id: Id, step: &Step) -> Option<Message> {
    let (message, version) = state.messages.versioned(id)?;
    Some(Message {
        id,
        state: message.state,
        version,
        mailbox: message.mailbox.clone(),
        key: message.key.clone(),
        deliveries: message.deliveries,
        expires_at: message.expires_at.map(|at| step.clock.shown(at)),
        ended_at: message.ended_at.map(|at| at.wall),
        sent_at: None,
        waiting_for: None,
        user: message.user.clone(),
        source: message.source.clone(),
        payload: None,
        reply: None,
        error: None,
    })
}

/// A message with since when and why it waits. The answers to sending go without, since they come by the thousand.
pub fn explained(state: &State, message: Message, caller: &Caller, step: &Step) -> Message {
    Message { sent_at: Some(made_at(message.id)), waiting_for: waiting_for(state, message.id, caller, step), ..message }
}

/// Adds the reply and error of the message in this place, if it has them and the answer has room.
pub fn load_outcome<A: Items<Message>>(state: &State, place: usize, draft: &mut Draft<A>, step: &Step) {
    let id = draft.answer.at(place).id;
    let message = &state.messages[id];
    if let Some(reply) = message.reply.filter(|reply| draft.has_room(*reply, step.limits.answer)) {
        draft.load::<super::Message>(id, reply, place, |answer, place, reply| answer.at(place).reply = Some(reply));
    }
    if let Some(error) = message.error.filter(|error| draft.has_room(*error, step.limits.answer)) {
        draft.load::<super::Message>(id, error, place, |answer, place, error| {
            answer.at(place).error = error.read().ok()
        });
    }
}

pub fn mailbox(state: &State, names: Pattern, step: &Step) -> Mailbox {
    let (settings, depth, presence) = match &names {
        Pattern::Exact(name) => {
            (settings::of(state, name), state.messages.index().depth(name), presence::of(state, name))
        }
        Pattern::Prefix(prefix) => (settings::under(state, prefix), 0, None),
    };
    let presence = presence.map(|id| &state.presences[id]);
    Mailbox {
        name: names,
        depth,
        online: presence.is_some_and(|presence| presence.is_online()),
        last_seen: presence.map(|presence| presence.last_seen(&step.clock)),
        max_depth: settings.max_depth,
        when_full: settings.when_full,
        offline_after: settings.offline_after,
        keep_done: settings.keep_done,
        notify: settings.notify,
    }
}
