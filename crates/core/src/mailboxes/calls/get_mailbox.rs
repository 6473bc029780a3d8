//! Reading a mailbox's settings, depth and presence.

use anteroom_api::{
    Pattern,
    mailboxes::{GetMailbox, Mailbox, MailboxOrPrefix},
};

use crate::{
    mailboxes::{
        access::{managing, resolve_any},
        view,
    },
    prelude::*,
};

/// Anybody who has to do with a mailbox may ask about it.
fn names(asked: &MailboxOrPrefix, caller: &Caller) -> Result<Pattern> {
    match asked {
        MailboxOrPrefix::Mailbox(mailbox) => {
            resolve_any(mailbox, caller, &[Action::Read, Action::Send, Action::Watch]).cloned().map(Pattern::Exact)
        }
        MailboxOrPrefix::Prefix(prefix) => {
            let names = Pattern::Prefix(prefix.clone());
            caller.require_grant(&managing(&names)).map(|()| names)
        }
    }
}

impl Op for GetMailbox {
    type Output = Mailbox;

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        names(&self.mailbox, caller).map(drop)
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Look<Mailbox>> {
        Look::answer(view::mailbox(state, names(&self.mailbox, caller)?, step))
    }
}
