//! What a mailbox does by itself.

use anteroom_api::Name;

use super::settings;
use crate::{
    base::{Alarms, Step, Topic, history::trim_aged},
    state::State,
    subject::Subject,
};

/// Wakes the reader, trims the history, and forgets a mailbox that has nothing left.
pub fn tend(state: &mut State, name: &Name, rung: bool, step: &mut Step) -> Alarms {
    let subject = Subject::Mailbox(name.clone());
    let keep = settings::of(state, name).keep_done;
    let trim_at = trim_aged(&mut state.messages, &subject, keep, rung, step);
    step.wake(Topic::Of(subject));

    let exists = state.messages.index_mut().retain(name) || settings::record_of(state, name).is_some();
    state.messages.index_mut().names.set(name.clone(), exists);
    Alarms::default().and(trim_at)
}
