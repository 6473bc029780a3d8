//! Reading a mailbox's settings and depth.

use anteroom_api::{
    Name,
    mailboxes::{GetMailbox, Mailbox, MailboxName},
};

use crate::{
    mailboxes::{access::resolve, view},
    prelude::*,
};

/// Its reader and its senders may both ask.
fn either_side<'a>(mailbox: &'a MailboxName, caller: &'a Caller) -> Result<&'a Name> {
    resolve(mailbox, caller, Action::Read).or_else(|refusal| resolve(mailbox, caller, Action::Send).or(Err(refusal)))
}

impl Op for GetMailbox {
    type Output = Mailbox;

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        either_side(&self.mailbox, caller).map(drop)
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, caller: &Caller, _: &mut Step) -> Result<Look<Mailbox>> {
        Look::answer(view::mailbox(state, either_side(&self.mailbox, caller)?))
    }
}
