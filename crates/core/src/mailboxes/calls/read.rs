//! The long poll.

use anteroom_api::{
    MAX_BATCH,
    mailboxes::{AckMode, Delivery, MailboxName, MessageState, ReadMessages},
};

use crate::{
    mailboxes::{access::resolve, cursor, delivery::hand_out, life},
    prelude::*,
};

const DEFAULT_MAX: u32 = 100;

impl Op for ReadMessages {
    type Output = Delivery;

    fn wait(&self) -> Option<Duration> {
        self.query.wait
    }

    fn check(&self, _: &Limits) -> Result<()> {
        if self.query.ack.is_none() {
            let detail = "`ack` is required: `ack=` on the first poll, then the last `cursor`; or `ack=auto`";
            return Err(Problem::invalid("ack", detail));
        }
        in_range("max", self.query.max, 1..=MAX_BATCH as u32)
    }

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        resolve(&self.mailbox, caller, Action::Read).map(drop)
    }

    /// Makes this poll the mailbox's reader, under the one id of its `Ran`.
    fn run(&mut self, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Ran> {
        let mailbox = resolve(&self.mailbox, caller, Action::Read)?.clone();
        if let Some(AckMode::Through(cursor)) = self.query.ack {
            cursor::acknowledge(state, &mailbox, cursor, "ack", step)?;
        }
        let reader = step.next_id();
        if state.messages.index_mut().readers.insert(mailbox.clone(), reader).is_some() {
            step.wake(Topic::Of(Subject::Mailbox(mailbox.clone())));
        }
        // `me` must keep its meaning even if the token's grants change during the wait.
        self.mailbox = mailbox.into();
        Ok(Ran::of(vec![reader], false))
    }

    fn look(&mut self, ran: &mut Ran, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Look<Delivery>> {
        let mailbox = resolve(&self.mailbox, caller, Action::Read)?;
        if state.messages.index().readers.get(mailbox) != ran.ids.first() {
            return Err(Problem::new(
                Code::Superseded,
                "a newer poll of this mailbox took over; it has one reader at a time",
            ));
        }
        let cursor = match self.query.ack {
            Some(AckMode::Through(cursor)) => cursor,
            _ => cursor::at(mailbox, Id::default(), step),
        };
        let mut draft = Draft::from(Delivery { messages: Vec::new(), cursor })
            .omitting_damaged(|answer, id| answer.messages.retain(|message| message.id != id));
        let retry_at = hand_out(state, mailbox, self.query.max.unwrap_or(DEFAULT_MAX) as usize, &mut draft, step);
        if draft.answer.messages.is_empty() && ran.patient {
            return Ok(Look::Park(Park::on(Topic::Of(Subject::Mailbox(mailbox.clone()))).or_at(retry_at)));
        }
        if self.query.ack == Some(AckMode::Auto) {
            draft.answer.messages.iter().for_each(|message| life::end(state, message.id, MessageState::Acked, step));
        }
        Ok(Look::Answer(draft))
    }

    fn leave(&mut self, ran: &Ran, state: &mut State, _: &mut Step) {
        let readers = &mut state.messages.index_mut().readers;
        if let MailboxName::Named(mailbox) = &self.mailbox
            && readers.get(mailbox) == ran.ids.first()
        {
            readers.remove(mailbox);
        }
    }
}
