//! A stream: the same read again and again, by a reader that keeps its number and what it was given.

use anteroom_api::mailboxes::{AckMode, After, Delivery, ReadMessages};

use super::read;
use crate::{
    mailboxes::{cursor, presence},
    prelude::*,
};

/// One round of a stream. Its answer holds the next.
#[derive(Clone, Debug)]
pub struct Follow {
    pub call: ReadMessages,
    /// Given in the first round, unless this is an onlooker.
    reader: Option<Id>,
    held_through: Id,
    is_first: bool,
}

/// What a round delivered, with the round to make next.
pub struct Followed {
    pub delivery: Delivery,
    pub next: Follow,
}

impl From<ReadMessages> for Follow {
    fn from(call: ReadMessages) -> Self {
        Self { call, reader: None, held_through: Id::default(), is_first: true }
    }
}

impl AsMut<Delivery> for Followed {
    fn as_mut(&mut self) -> &mut Delivery {
        &mut self.delivery
    }
}

impl Op for Follow {
    type Output = Followed;

    fn wait(&self) -> Option<Duration> {
        self.call.wait()
    }

    fn resumes(&self) -> bool {
        !self.is_first
    }

    fn check(&self, limits: &Limits) -> Result<()> {
        self.call.check(limits)
    }

    fn authorize(&self, state: &State, caller: &Caller) -> Result<()> {
        self.call.authorize(state, caller)
    }

    fn run(&mut self, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Ran> {
        if let Some(reader) = self.reader {
            presence::require_newest(state, read::resolved(&self.call), reader)?;
            return Ok(Ran::of(vec![reader], false));
        }
        let ran = self.call.run(state, caller, step)?;
        self.reader = ran.ids.first().copied();
        if let Some(ack @ AckMode::Through(_)) = &mut self.call.query.ack {
            *ack = AckMode::First;
        }
        Ok(ran)
    }

    fn enter(&mut self, ran: &Ran, state: &mut State, step: &mut Step) {
        self.call.enter(ran, state, step);
    }

    fn look(&mut self, ran: &mut Ran, state: &mut State, _: &Caller, step: &mut Step) -> Result<Look<Followed>> {
        let answer = |delivery| Followed { delivery, next: Self { is_first: false, ..self.clone() } };
        let mut look = read::look(&self.call, Some(self.held_through), answer, ran, state, step)?;
        if let Look::Answer(Draft { answer: Followed { delivery, next }, .. }) = &mut look {
            let (mailbox, holder) = (read::resolved(&self.call), read::holder(&self.call));
            for message in &mut delivery.messages {
                message.cursor = Some(cursor::at(mailbox, message.id, holder, step));
            }
            match self.reader {
                Some(_) => next.held_through = delivery.cursor.through,
                None => next.call.query.after = Some(After(Some(delivery.cursor))),
            }
        }
        Ok(look)
    }

    fn leave(&mut self, ran: &Ran, state: &mut State, step: &mut Step) {
        self.call.leave(ran, state, step);
    }
}
