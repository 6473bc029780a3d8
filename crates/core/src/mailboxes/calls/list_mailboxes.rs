//! Listing mailboxes.

use anteroom_api::{
    Page,
    mailboxes::{ListMailboxes, Mailbox},
};

use crate::{
    base::list::{names_matching, page},
    mailboxes::view,
    prelude::*,
};

impl Op for ListMailboxes {
    type Output = Page<Mailbox>;

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require_some(Noun::Mailboxes, Action::Manage)
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, caller: &Caller, _: &mut Step) -> Result<Look<Page<Mailbox>>> {
        let managed = caller.patterns(Noun::Mailboxes, Action::Manage).collect();
        Look::answer(page(
            self.query.cursor.as_ref(),
            self.query.limit,
            |after| names_matching(&state.messages.index().names, managed, after),
            |name| Some(view::mailbox(state, name)),
        )?)
    }
}
