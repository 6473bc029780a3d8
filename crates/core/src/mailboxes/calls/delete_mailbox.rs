//! Deleting a mailbox's settings and messages.

use anteroom_api::mailboxes::{DeleteMailbox, Mailbox};

use crate::{
    bulk::{self, Task},
    mailboxes::{settings, view},
    prelude::*,
};

impl Op for DeleteMailbox {
    type Output = Mailbox;

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require(Noun::Mailboxes, &self.mailbox, Action::Manage)
    }

    fn run(&mut self, state: &mut State, _: &Caller, step: &mut Step) -> Result<Ran> {
        if let Some(id) = settings::record_of(state, &self.mailbox) {
            state.mailbox_settings.remove(id, step);
        }
        bulk::start(state, Task::DeleteMessages(self.mailbox.clone()), step);
        Ok(Ran::default())
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, _: &Caller, _: &mut Step) -> Result<Look<Mailbox>> {
        Look::answer(view::mailbox(state, &self.mailbox))
    }
}
