//! Deleting a mailbox's settings and messages, or a prefix's settings.

use anteroom_api::{
    Pattern,
    mailboxes::{DeleteMailbox, Mailbox},
};

use crate::{
    bulk::{self, Task},
    mailboxes::{access::managing, presence, settings, sweep, view},
    prelude::*,
};

impl Op for DeleteMailbox {
    type Output = Mailbox;

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require_grant(&managing(&self.mailbox))
    }

    fn run(&mut self, state: &mut State, _: &Caller, step: &mut Step) -> Result<Ran> {
        if let Some(id) = settings::record_of(state, &self.mailbox) {
            state.mailbox_settings.remove(id, step);
            sweep::start(state, &self.mailbox, step);
        }
        if let Pattern::Exact(name) = &self.mailbox {
            // A reader that is online stays so, and its going offline is still announced.
            if let Some(id) = presence::of(state, name).filter(|id| !state.presences[*id].is_online()) {
                state.presences.remove(id, step);
            }
            bulk::start(state, Task::DeleteMessages(name.clone()), step);
        }
        Ok(Ran::default())
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, _: &Caller, step: &mut Step) -> Result<Look<Mailbox>> {
        Look::answer(view::mailbox(state, self.mailbox.clone(), step))
    }
}
