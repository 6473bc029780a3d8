//! Listing a mailbox's messages.

use anteroom_api::{
    Page,
    mailboxes::{ListMessages, Message},
};

use crate::{
    base::list::page,
    mailboxes::{access::may_handle, view},
    prelude::*,
};

impl Op for ListMessages {
    type Output = Page<Message>;

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require(Noun::Mailboxes, &self.query.mailbox, Action::Send)
    }

    fn look(
        &mut self,
        _: &mut Ran,
        state: &mut State,
        caller: &Caller,
        step: &mut Step,
    ) -> Result<Look<Page<Message>>> {
        Look::answer(page(
            self.query.cursor.as_ref(),
            self.query.limit,
            |after| state.messages.index().in_state(&self.query.mailbox, self.query.state, after),
            |id| may_handle(&state.messages[*id], caller).then(|| view::message(state, *id, step))?,
        )?)
    }
}
