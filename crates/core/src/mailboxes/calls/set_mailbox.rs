//! Changing a mailbox's settings.

use anteroom_api::mailboxes::{Mailbox, SetMailbox};

use crate::{
    mailboxes::{MailboxSettings, settings, view},
    prelude::*,
};

impl Op for SetMailbox {
    type Output = Mailbox;

    fn check(&self, _: &Limits) -> Result<()> {
        in_range("max_depth", self.body.max_depth.value().copied(), 1..=u32::MAX)
    }

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require(Noun::Mailboxes, &self.mailbox, Action::Manage)
    }

    fn run(&mut self, state: &mut State, _: &Caller, step: &mut Step) -> Result<Ran> {
        let apply = |settings: &mut MailboxSettings| {
            self.body.max_depth.apply(&mut settings.max_depth);
            self.body.keep_done.apply(&mut settings.keep_done);
        };
        let existing = settings::record_of(state, &self.mailbox);
        if let Some(id) = existing {
            state.mailbox_settings.update(id, step, apply);
        } else {
            step.admit()?;
            let mut settings = MailboxSettings { mailbox: self.mailbox.clone(), max_depth: None, keep_done: None };
            apply(&mut settings);
            state.mailbox_settings.insert(settings, step);
        }
        Ok(Ran::of(Vec::new(), existing.is_none()))
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, _: &Caller, _: &mut Step) -> Result<Look<Mailbox>> {
        Look::answer(view::mailbox(state, &self.mailbox))
    }
}
