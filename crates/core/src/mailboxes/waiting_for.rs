//! Why a message is not yet acknowledged.

use anteroom_api::{Id, WaitCode, WaitingFor, mailboxes::MessageState};

use super::{access::may_handle, delivery::redelivery_at, presence};
use crate::{
    base::{Caller, Step, wording::counted},
    state::State,
};

/// Names no message that the caller could not read.
pub fn waiting_for(state: &State, id: Id, caller: &Caller, step: &Step) -> Option<Box<WaitingFor>> {
    let message = state.messages.get(id).filter(|message| !message.state.has_ended())?;
    let reader = presence::of(state, &message.mailbox).map(|id| &state.presences[id]);
    if reader.is_none_or(|reader| !reader.is_online()) {
        let sentence = match reader {
            Some(reader) => format!("The reader has been offline since {}.", reader.last_seen(&step.clock)),
            None => "No reader is connected, and none has been seen lately.".to_owned(),
        };
        return Some(WaitingFor::new(WaitCode::ReaderOffline, sentence));
    }
    let first = state.messages.index().in_state(&message.mailbox, Some(MessageState::Delivered), None).next();
    // Repeats go out one at a time.
    let is_behind_repeat = first.is_some_and(|first| first != id && state.messages[first].deliveries > 1);
    if message.state == MessageState::Delivered && !is_behind_repeat {
        if redelivery_at(message) <= step.now() {
            return Some(WaitingFor::new(WaitCode::Acknowledgement, "The reader has not acknowledged it yet."));
        }
        let (times, again_at) = (counted(message.deliveries.into(), "time"), step.clock.shown(redelivery_at(message)));
        let sentence = format!("It went out {times} without an acknowledgement, so it backs off until {again_at}.");
        return Some(WaitingFor::new(WaitCode::Backoff, sentence).until(again_at));
    }
    Some(match first {
        Some(other) if !may_handle(&state.messages[other], caller) => WaitingFor::new(
            WaitCode::EarlierMessage,
            "It is behind another user's message, which the reader has not acknowledged.",
        ),
        Some(other) => {
            let sentence = format!("It is behind message {other}, which the reader has not acknowledged.");
            WaitingFor::new(WaitCode::EarlierMessage, sentence).behind(other)
        }
        None => WaitingFor::new(WaitCode::NextPoll, "The reader is online, and has not asked for it yet."),
    })
}
