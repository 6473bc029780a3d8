//! One read of a mailbox, by its reader or an onlooker: a long poll, or one round of a stream.

use anteroom_api::{
    MAX_BATCH, Name,
    mailboxes::{AckMode, Delivery, MailboxCursor, MailboxName, MessageState, ReadMessages},
};

use crate::{
    mailboxes::{
        access::{resolve, resolve_any},
        cursor::{self, Holder},
        delivery::hand_out,
        life, onlookers, presence,
    },
    prelude::*,
};

const DEFAULT_MAX: u32 = 100;

impl Op for ReadMessages {
    type Output = Delivery;

    fn wait(&self) -> Option<Duration> {
        self.query.wait
    }

    fn check(&self, _: &Limits) -> Result<()> {
        in_range("max", self.query.max, 1..=MAX_BATCH as u32)?;
        let (field, detail) = match holder(self) {
            Holder::Onlooker if self.query.ack.is_some() => ("ack", "a peek acknowledges nothing: use `after`"),
            Holder::Reader if self.query.after.is_some() => ("after", "`after` goes with `peek=true`: use `ack`"),
            Holder::Reader if self.query.ack.is_none() => {
                ("ack", "`ack` is required: `ack=` on the first poll, then the last `cursor`; or `ack=auto`")
            }
            _ => return Ok(()),
        };
        Err(Problem::invalid(field, detail))
    }

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        mailbox(self, caller).map(drop)
    }

    /// The one id of a reader's `Ran` is its number. An onlooker has none.
    fn run(&mut self, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Ran> {
        let mailbox = mailbox(self, caller)?.clone();
        // `me` must keep its meaning even if the token's grants change during the wait.
        self.mailbox = mailbox.clone().into();
        if let Holder::Onlooker = holder(self) {
            after(self).map_or(Ok(()), |after| cursor::verify(&mailbox, after, Holder::Onlooker, "after", step))?;
            onlookers::arrive(state, &mailbox, step);
            return Ok(Ran::default());
        }
        presence::admit(state, &mailbox, step)?;
        if let Some(AckMode::Through(cursor)) = self.query.ack {
            cursor::acknowledge(state, &mailbox, cursor, "ack", step)?;
        }
        Ok(Ran::of(vec![step.next_id()], false))
    }

    fn enter(&mut self, ran: &Ran, state: &mut State, step: &mut Step) {
        ran.ids.iter().for_each(|reader| presence::enter(state, resolved(self), *reader, step));
    }

    fn look(&mut self, ran: &mut Ran, state: &mut State, _: &Caller, step: &mut Step) -> Result<Look<Delivery>> {
        look(self, None, |delivery| delivery, ran, state, step)
    }

    fn leave(&mut self, ran: &Ran, state: &mut State, step: &mut Step) {
        ran.ids.iter().for_each(|reader| presence::leave(state, resolved(self), *reader, step));
    }
}

pub fn holder(call: &ReadMessages) -> Holder {
    if call.query.peek == Some(true) { Holder::Onlooker } else { Holder::Reader }
}

fn after(call: &ReadMessages) -> Option<MailboxCursor> {
    call.query.after?.0
}

fn mailbox<'a>(call: &'a ReadMessages, caller: &'a Caller) -> Result<&'a Name> {
    match holder(call) {
        Holder::Reader => resolve(&call.mailbox, caller, Action::Read),
        Holder::Onlooker => resolve_any(&call.mailbox, caller, &[Action::Watch, Action::Read]),
    }
}

/// The mailbox of a call that has run.
pub fn resolved(call: &ReadMessages) -> &Name {
    let MailboxName::Named(name) = &call.mailbox else { unreachable!("`run` resolves `me`") };
    name
}

/// Answers with the next messages, or parks. `held_through` is the last message that a stream has been given.
pub fn look<A: AsMut<Delivery>>(
    call: &ReadMessages,
    held_through: Option<Id>,
    answer: impl FnOnce(Delivery) -> A,
    ran: &Ran,
    state: &mut State,
    step: &mut Step,
) -> Result<Look<A>> {
    let (mailbox, max) = (resolved(call), call.query.max.unwrap_or(DEFAULT_MAX) as usize);
    let cursor = match call.query.ack {
        Some(AckMode::Through(cursor)) => cursor,
        _ => cursor::at(mailbox, held_through.unwrap_or_default(), Holder::Reader, step),
    };
    let mut draft = Draft::from(answer(Delivery { messages: Vec::new(), cursor, gap: None }))
        .omitting_damaged(|answer, id| answer.as_mut().messages.retain(|message| message.id != id));
    let retry_at = if let Some(reader) = ran.ids.first() {
        presence::require_newest(state, mailbox, *reader)?;
        let retry_at = hand_out(state, mailbox, held_through, max, &mut draft, step);
        let delivery = draft.answer.as_mut();
        if let Some(last) = delivery.messages.last() {
            delivery.cursor = cursor::at(mailbox, last.id, Holder::Reader, step);
        }
        retry_at
    } else {
        onlookers::peek(state, mailbox, after(call).map(|after| after.through), max, &mut draft, step);
        None
    };
    let Delivery { messages, gap, .. } = draft.answer.as_mut();
    if messages.is_empty() && *gap != Some(true) && ran.patient {
        return Ok(Look::Park(Park::on(Topic::Of(Subject::Mailbox(mailbox.clone()))).or_at(retry_at)));
    }
    if call.query.ack == Some(AckMode::Auto) {
        messages.iter().for_each(|message| life::end(state, message.id, MessageState::Acked, step));
    }
    Ok(Look::Answer(draft))
}
