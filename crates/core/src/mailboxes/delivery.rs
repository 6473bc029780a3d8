//! The delivery rule: in order, at least once, and after a failure one message at a time.

use anteroom_api::{
    Duration, Id, Json, Name,
    mailboxes::{DeliveredMessage, Delivery, MessageState},
};

use super::{Message, cursor::Holder, life, message::is_unacknowledged};
use crate::{
    base::{Draft, Steady, Step},
    bulk,
    state::State,
    subject::Subject,
};

const MAX_BACKOFF: Duration = Duration::secs(30);

/// When a message that was not acknowledged goes out again: at once the first time, then backing off from a second.
pub fn redelivery_at(message: &Message) -> Steady {
    let wait = message.deliveries.checked_sub(2).map(|doublings| Duration::secs(1 << doublings.min(16)));
    message.delivered_at + wait.unwrap_or_default().min(MAX_BACKOFF)
}

/// How many more messages may go to a reader that still holds those up to `held_through`, and wants at most `max`.
fn window(state: &State, mailbox: &Name, held_through: Id, max: usize) -> usize {
    let messages = state.messages.index();
    match messages.in_state(mailbox, Some(MessageState::Delivered), None).next().filter(|id| *id <= held_through) {
        None => max,
        Some(held) if state.messages[held].deliveries > 1 => 0,
        Some(_) => max.saturating_sub(messages.count(mailbox, MessageState::Delivered) as usize),
    }
}

/// Adds the next messages to the answer. Returns when to try again, if the next one is backing off.
///
/// A stream holds what it was given, up to `held_through`. A poll holds nothing: whatever it did not acknowledge is lost.
pub fn hand_out<A: AsMut<Delivery>>(
    state: &mut State,
    mailbox: &Name,
    held_through: Option<Id>,
    max: usize,
    draft: &mut Draft<A>,
    step: &mut Step,
) -> Option<Steady> {
    let room = held_through.map_or(max, |through| window(state, mailbox, through, max));
    let mut after = deleted_through(state, mailbox).max(held_through);
    while draft.answer.as_mut().messages.len() < room {
        let id = state.messages.index().ids(mailbox, is_unacknowledged, after).next()?;
        let message = &state.messages[id];
        let is_repeat = message.state == MessageState::Delivered;
        after = Some(id);
        // Its alarm may be waiting behind many others.
        if message.expires_at.is_some_and(|at| at <= step.now()) {
            life::end(state, id, MessageState::Expired, step);
        } else if message.deliveries >= message.max_deliveries {
            life::fail(state, id, "it used up its `max_deliveries` without being acknowledged", step);
        } else if is_repeat && redelivery_at(message) > step.now() {
            return Some(redelivery_at(message));
        } else if draft.has_room(message.payload, step.limits.answer) {
            let now = step.now();
            state.messages.update(id, step, |message| {
                (message.state, message.delivered_at) = (MessageState::Delivered, now);
                message.deliveries += 1;
                show(id, message, Holder::Reader, draft);
            });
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

/// Messages that a deletion has yet to reach are as good as gone.
pub fn deleted_through(state: &State, mailbox: &Name) -> Option<Id> {
    bulk::newest(state, &Subject::Mailbox(mailbox.clone()))
}

/// Adds a message to the answer.
pub fn show<A: AsMut<Delivery>>(id: Id, message: &Message, holder: Holder, draft: &mut Draft<A>) {
    let delivery = draft.answer.as_mut();
    let place = delivery.messages.len();
    delivery.messages.push(DeliveredMessage {
        id,
        deliveries: message.deliveries,
        source: message.source.clone(),
        key: message.key.clone(),
        state: matches!(holder, Holder::Onlooker).then_some(message.state),
        cursor: None,
        payload: Json::default(),
    });
    draft.load::<Message>(id, message.payload, place, |answer, place, payload| {
        answer.as_mut().messages[place].payload = payload;
    });
}
