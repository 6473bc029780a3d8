//! The changes in a message's life, apart from being handed out.

use anteroom_api::{
    Duration, Id, Json, Name,
    mailboxes::{MessageEvent, MessageState, Outcome, WhenFull},
};

use super::{Message, settings};
use crate::{
    base::{EndTime, News, Steady, Step},
    bulk::Stretch,
    log::Blob,
    state::State,
    targets::{self, Post},
};

const DEFAULT_MAX_DELIVERIES: u16 = 10;

/// A message that has just been sent.
pub fn queued(mailbox: &Name, payload: Blob, ttl: Option<Duration>, step: &Step) -> Message {
    Message {
        mailbox: mailbox.clone(),
        payload,
        state: MessageState::Queued,
        deliveries: 0,
        max_deliveries: DEFAULT_MAX_DELIVERIES,
        is_event: false,
        expires_at: ttl.map(|ttl| step.now() + ttl),
        user: None,
        ended_at: None,
        owner: None,
        source: None,
        key: None,
        reply: None,
        error: None,
        is_answered: false,
        delivered_at: Steady::default(),
    }
}

/// Sends a message of the server's own. It cannot be refused, so it may fill the mailbox twice over, and then fails.
pub fn post(state: &mut State, mailbox: &Name, ttl: Option<Duration>, post: Post, step: &mut Step) -> Id {
    let settings = settings::of(state, mailbox);
    let overflows = settings.when_full == WhenFull::Refuse
        && state.messages.index().depth(mailbox) >= 2 * u64::from(settings.max_depth);
    let Post { is_event, owner, source, .. } = post;
    let message = Message { is_event, owner, source, ..queued(mailbox, post.payload, ttl, step) };
    let id = state.messages.insert(message, step);
    if overflows {
        fail(state, id, "the mailbox held twice its `max_depth`", step);
    }
    id
}

pub fn end(state: &mut State, id: Id, ending: MessageState, step: &mut Step) {
    end_with(state, id, ending, |_| (), step);
}

pub fn fail(state: &mut State, id: Id, error: &str, step: &mut Step) {
    if !state.messages[id].state.has_ended() {
        let error = keep_error(error, step);
        end_with(state, id, MessageState::Failed, |message| message.error = Some(error), step);
    }
}

/// Takes the reader's word. Its first reply or error is kept even if the message has ended, whose state then stays.
pub fn answer(state: &mut State, id: Id, outcome: &Outcome, step: &mut Step) {
    if outcome.reply.is_none() && outcome.error.is_none() {
        return end(state, id, MessageState::Acked, step);
    }
    if state.messages[id].is_answered {
        return;
    }
    let reply = outcome.reply.as_ref().map(|reply| step.keep(reply));
    let error = outcome.error.as_ref().map(|error| keep_error(error, step));
    let note = |message: &mut Message| {
        (message.reply, message.error, message.is_answered) = (reply, error.or(message.error), true);
    };
    if state.messages[id].state.has_ended() {
        state.messages.update(id, step, note);
    } else {
        end_with(state, id, if error.is_some() { MessageState::Failed } else { MessageState::Acked }, note, step);
    }
}

fn keep_error(error: &str, step: &mut Step) -> Blob {
    step.keep(&Json::of(error).expect("text is JSON"))
}

/// The one way in which a message ends. One that has ended stays as it is.
fn end_with(state: &mut State, id: Id, ending: MessageState, note: impl FnOnce(&mut Message), step: &mut Step) {
    let message = &state.messages[id];
    if message.state.has_ended() {
        return;
    }
    let notify = if message.is_event { None } else { settings::of(state, &message.mailbox).notify };
    let at = EndTime::now(&step.clock);
    let owner = state.messages.update(id, step, |message| {
        (message.state, message.ended_at) = (ending, Some(at));
        note(message);
        message.owner
    });
    if let Some(target) = notify {
        let Message { mailbox, deliveries, key, .. } = &state.messages[id];
        let data =
            MessageEvent { id, mailbox: mailbox.clone(), state: ending, deliveries: *deliveries, key: key.clone() };
        targets::notify(state, &target, format!("message.{ending}"), data, step);
    }
    if let Some(owner) = owner {
        let handed_out = state.messages[id].was_handed_out();
        state.tell(owner, News { of: id, succeeded: ending == MessageState::Acked, handed_out }, step);
    }
}

/// One stretch of the deletion of a mailbox's messages. Returns them.
pub fn delete_some(state: &mut State, mailbox: &Name, stretch: Stretch, step: &mut Step) -> Vec<Id> {
    let ids = stretch.of(state.messages.index().in_state(mailbox, None, stretch.after));
    for &id in &ids {
        let unfinished = state.messages.remove(id, step).filter(|message| !message.state.has_ended());
        if let Some(message) = unfinished
            && let Some(owner) = message.owner
        {
            state.tell(owner, News { of: id, succeeded: false, handed_out: message.was_handed_out() }, step);
        }
    }
    ids
}
