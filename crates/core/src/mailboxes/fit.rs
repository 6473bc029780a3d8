//! What holds for every stored message, and for the settings of mailboxes.

use crate::{
    base::fit::{each, holds, unique},
    prelude::*,
};

pub fn check(state: &State) -> Result<(), String> {
    unique(&state.mailbox_settings, "names", |settings| Some(&settings.names))?;
    each(&state.mailbox_settings, |_, settings| settings.given.check())?;
    unique(&state.messages, "key", |message| {
        message.key.as_ref().filter(|_| !message.state.has_ended()).map(|key| (&message.mailbox, key))
    })?;
    each(&state.messages, |id, message| {
        in_range("max_deliveries", Some(message.max_deliveries), 1..=u16::MAX)?;
        holds(message.state.has_ended() == message.ended_at.is_some(), "its `state` and `ended_at` disagree")?;
        holds(state.jobs.get(id).is_none(), "a job has the same id")
    })
}
