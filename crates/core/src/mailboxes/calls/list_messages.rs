//! Listing a mailbox's messages.

use anteroom_api::{
    Page,
    mailboxes::{ListMessages, Message},
};

use crate::{
    base::list::{Direction, discreet_page},
    mailboxes::{
        access::{may_handle, resolve},
        view,
    },
    prelude::*,
};

impl Op for ListMessages {
    type Output = Page<Message>;

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        resolve(&self.query.mailbox, caller, Action::Send).map(drop)
    }

    fn look(
        &mut self,
        _: &mut Ran,
        state: &mut State,
        caller: &Caller,
        step: &mut Step,
    ) -> Result<Look<Page<Message>>> {
        let roster = state.messages.index().roster(resolve(&self.query.mailbox, caller, Action::Send)?);
        let wanted = self.query.state.map(|state| state as usize);
        let direction = Direction::of(self.query.newest_first);
        Look::answer(discreet_page(
            self.query.cursor.as_ref(),
            self.query.limit,
            step,
            |last| roster.into_iter().flat_map(move |roster| direction.in_states(roster, wanted, last)),
            |id| {
                let message = view::message(state, *id, step).filter(|_| may_handle(&state.messages[*id], caller))?;
                Some(view::explained(state, message, caller, step))
            },
        )?)
    }
}
