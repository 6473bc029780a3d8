//! What a mailbox does by itself.

use anteroom_api::{Name, mailboxes::WhenFull};

use super::{
    life,
    message::{Tidied, is_unacknowledged},
    onlookers, presence,
    settings::{self, Settings},
};
use crate::{
    base::{Alarms, STEP_RECORDS, Steady, Step, Topic, history::trim_aged},
    state::State,
    subject::Subject,
};

/// Wakes the reader and onlookers, keeps to the settings, and forgets a mailbox that has nothing left.
pub fn tend(state: &mut State, name: &Name, rung: bool, step: &mut Step) -> Alarms {
    let (subject, settings) = (Subject::Mailbox(name.clone()), settings::of(state, name));
    let presence_at = presence::tend(state, name, &settings, step);
    let drop_at = drop_oldest(state, name, &settings, step);
    let trim_at = trim_aged(&mut state.messages, &subject, settings.keep_done, rung, step);
    step.wake(Topic::Of(subject));

    let Tidied { has_messages, had_messages, removed } = state.messages.index_mut().tidy(name);
    if let Some(message) = removed {
        onlookers::note_deletion(state, name, message, step);
    }
    if !(has_messages && had_messages) {
        let exists = has_messages || settings.has_own || presence::of(state, name).is_some();
        state.messages.index_mut().names.set(name.clone(), exists);
    }
    Alarms::default().and(presence_at).and(drop_at).and(trim_at)
}

/// Returns when to go on, if more must go than one step may drop.
fn drop_oldest(state: &mut State, name: &Name, settings: &Settings, step: &mut Step) -> Option<Steady> {
    for _ in 0..2 * STEP_RECORDS {
        if settings.when_full == WhenFull::Refuse || state.messages.index().depth(name) <= settings.max_depth.into() {
            return None;
        }
        let oldest = state.messages.index().ids(name, is_unacknowledged, None).next()?;
        life::fail(state, oldest, "it was dropped as the oldest message of a full mailbox", step);
    }
    Some(step.soon())
}
