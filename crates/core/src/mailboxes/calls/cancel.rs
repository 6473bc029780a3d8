//! Cancelling a message.

use anteroom_api::mailboxes::{CancelMessage, Message, MessageState};

use crate::{
    mailboxes::{access::find_message, life, view},
    prelude::*,
};

impl Op for CancelMessage {
    type Output = Message;

    fn authorize(&self, state: &State, caller: &Caller) -> Result<()> {
        find_message(state, self.id, caller).map(drop)
    }

    fn run(&mut self, state: &mut State, _: &Caller, step: &mut Step) -> Result<Ran> {
        life::end(state, self.id, MessageState::Cancelled, step);
        Ok(Ran::default())
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, _: &Caller, step: &mut Step) -> Result<Look<Message>> {
        Look::answer(view::message(state, self.id, step).expect("it was just found"))
    }
}
