//! The delivery rule: in order, at least once, and after a failure one message at a time.

use anteroom_api::{
    Duration, Id, Json, Name,
    mailboxes::{DeliveredMessage, Delivery, MessageState},
};

use super::{Message, cursor, life, message::is_unacknowledged};
use crate::{
    base::{Draft, Steady, Step},
    bulk,
    state::State,
    subject::Subject,
};

const MAX_BACKOFF: Duration = Duration::secs(30);

/// When a message that was not acknowledged goes out again: at once the first time, then backing off from a second.
fn redelivery_at(message: &Message) -> Steady {
    let wait = message.deliveries.checked_sub(2).map(|doublings| Duration::secs(1 << doublings.min(16)));
    message.delivered_at + wait.unwrap_or_default().min(MAX_BACKOFF)
}

/// Adds up to `max` messages to the answer. Returns when to try again, if the next message is backing off.
pub fn hand_out(
    state: &mut State,
    mailbox: &Name,
    max: usize,
    draft: &mut Draft<Delivery>,
    step: &mut Step,
) -> Option<Steady> {
    // Messages that a deletion has yet to reach are as good as gone.
    let mut after = bulk::newest(state, &Subject::Mailbox(mailbox.clone()));
    while draft.answer.messages.len() < max {
        let id = state.messages.index().ids(mailbox, is_unacknowledged, after).next()?;
        let message = &state.messages[id];
        let is_repeat = message.state == MessageState::Delivered;
        after = Some(id);
        // Its alarm may be waiting behind many others.
        if message.expires_at.is_some_and(|at| at <= step.now()) {
            life::end(state, id, MessageState::Expired, step);
        } else if message.deliveries >= message.max_deliveries {
            life::end(state, id, MessageState::Failed, step);
        } else if is_repeat && redelivery_at(message) > step.now() {
            return Some(redelivery_at(message));
        } else if draft.has_room(message.payload, step.limits.answer) {
            deliver(state, id, draft, step);
            // It may be what crashed the reader, and must not use up its neighbours' deliveries.
            if is_repeat {
                break;
            }
        } else {
            break;
        }
    }
    None
}

fn deliver(state: &mut State, id: Id, draft: &mut Draft<Delivery>, step: &mut Step) {
    let now = step.now();
    state.messages.update(id, step, |message| {
        (message.state, message.delivered_at) = (MessageState::Delivered, now);
        message.deliveries += 1;
    });
    let (message, place) = (&state.messages[id], draft.answer.messages.len());
    draft.answer.cursor = cursor::at(&message.mailbox, id, step);
    let (deliveries, source) = (message.deliveries, message.source.clone());
    draft.answer.messages.push(DeliveredMessage { id, deliveries, source, payload: Json::default() });
    draft
        .load::<Message>(id, message.payload, place, |answer, place, payload| answer.messages[place].payload = payload);
}
