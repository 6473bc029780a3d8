//! Acknowledging by cursor, without asking for more.

use anteroom_api::mailboxes::{AckMessages, Acked};

use crate::{
    mailboxes::{access::resolve, cursor},
    prelude::*,
};

impl Op for AckMessages {
    type Output = Acked;

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        resolve(&self.mailbox, caller, Action::Read).map(drop)
    }

    fn run(&mut self, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Ran> {
        let mailbox = resolve(&self.mailbox, caller, Action::Read)?;
        Ok(Ran::of(cursor::acknowledge(state, mailbox, self.body.cursor, "cursor", step)?, false))
    }

    fn look(&mut self, ran: &mut Ran, _: &mut State, _: &Caller, _: &mut Step) -> Result<Look<Acked>> {
        Look::answer(Acked { acked: ran.ids.len() as u64 })
    }
}
