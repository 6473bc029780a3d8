//! Answering one message, as its reader.

use anteroom_api::mailboxes::{AckMessage, Message, MessageState};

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
        match (message.state, &self.body.reply, &self.body.error) {
            (MessageState::Queued, ..) => {
                let detail = format!("message `{}` has not been handed out, so it cannot be acknowledged", self.id);
                return Err(Problem::new(Code::WrongState, detail));
            }
            // A cursor or `ack=auto` came first. The sender can still read the reply.
            (MessageState::Acked, Some(reply), _) if message.outcome.is_none() => {
                let reply = step.keep(reply);
                state.messages.update(self.id, step, |message| message.outcome = Some(reply));
            }
            (_, _, Some(error)) => life::fail(state, self.id, error, step),
            (_, reply, None) => life::end_with(state, self.id, MessageState::Acked, reply.as_ref(), step),
        }
        Ok(Ran::default())
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, _: &Caller, step: &mut Step) -> Result<Look<Message>> {
        Look::answer(view::message(state, self.id, step).expect("it was just found"))
    }
}
