//! Answering one message, as its reader.

use anteroom_api::mailboxes::{AckMessage, Message};

use crate::{
    base::limits::within_size,
    mailboxes::{life, view},
    prelude::*,
};

impl Op for AckMessage {
    type Output = Message;

    fn check(&self, limits: &Limits) -> Result<()> {
        match (&self.body.reply, &self.body.error) {
            (Some(_), Some(_)) => Err(Problem::invalid("error", "give `reply` or `error`, not both")),
            (Some(reply), None) => limits.check_payload("reply", reply),
            (None, error) => within_size("error", error.as_ref().map_or(0, String::len), limits.payload),
        }
    }

    fn authorize(&self, state: &State, caller: &Caller) -> Result<()> {
        caller.require_some(Noun::Mailboxes, Action::Read)?;
        match state.messages.get(self.id) {
            Some(message) if caller.may(Noun::Mailboxes, &message.mailbox, Action::Read) => Ok(()),
            _ => Err(Problem::not_found("message", self.id)),
        }
    }

    fn run(&mut self, state: &mut State, _: &Caller, step: &mut Step) -> Result<Ran> {
        let message = &state.messages[self.id];
        let says_something = self.body.reply.is_some() || self.body.error.is_some();
        if !message.was_handed_out() && (says_something || !message.state.has_ended()) {
            let detail = format!(
                "message `{}` is {} and has not been handed out, so it cannot be acknowledged",
                self.id, message.state
            );
            return Err(Problem::new(Code::WrongState, detail));
        }
        life::answer(state, self.id, &self.body, step);
        Ok(Ran::default())
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, _: &Caller, step: &mut Step) -> Result<Look<Message>> {
        Look::answer(view::message(state, self.id, step).expect("it was just found"))
    }
}
