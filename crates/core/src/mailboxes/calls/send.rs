//! Sending messages.

use anteroom_api::{
    Batch,
    mailboxes::{self as api, SendMessages},
};

use crate::{
    base::op::gone,
    mailboxes::{Message, access::resolve, life, settings, view},
    prelude::*,
};

const DEFAULT_TTL: Duration = Duration::hours(1);

impl Op for SendMessages {
    type Output = Batch<api::Message>;

    const MAKES: Option<Kind> = Some(Message::KIND);

    fn wait(&self) -> Option<Duration> {
        self.query.wait
    }

    fn check(&self, limits: &Limits) -> Result<()> {
        self.body.check(|message| {
            limits.check_payload("payload", &message.payload)?;
            positive("ttl", message.ttl)?;
            in_range("max_deliveries", message.max_deliveries, 1..=u16::MAX)
        })
    }

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        resolve(&self.mailbox, caller, Action::Send).map(drop)
    }

    fn run(&mut self, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Ran> {
        step.admit()?;
        let mailbox = resolve(&self.mailbox, caller, Action::Send)?;
        let (depth, limit) = (state.messages.index().depth(mailbox), settings::of(state, mailbox).max_depth);
        if depth + self.body.items.len() as u64 > u64::from(limit) {
            let detail =
                format!("mailbox `{mailbox}` holds {depth} unacknowledged messages, and its `max_depth` is {limit}");
            return Err(Problem::new(Code::MailboxFull, detail));
        }
        // A door must not unlock long after the phone gave up.
        let default_ttl = self.query.wait.filter(|wait| *wait > Duration::ZERO).unwrap_or(DEFAULT_TTL);
        let send = |new: &api::NewMessage| {
            let mut message = life::queued(mailbox, step.keep(&new.payload), new.ttl.or(Some(default_ttl)), step);
            message.max_deliveries = new.max_deliveries.unwrap_or(message.max_deliveries);
            message.user = caller.user().cloned();
            state.messages.insert(message, step)
        };
        Ok(Ran::of(self.body.items.iter().map(send).collect(), true))
    }

    fn look(&mut self, ran: &mut Ran, state: &mut State, _: &Caller, step: &mut Step) -> Result<Look<Self::Output>> {
        if let Some(park) = ran.await_all(|id| state.messages.get(id).is_none_or(|message| message.state.has_ended())) {
            return Ok(Look::Park(park));
        }
        let messages = ran.ids.iter().map(|id| view::message(state, *id, step).ok_or_else(|| gone("message", *id)));
        Look::answer(self.body.answer(messages.collect::<Result<_>>()?))
    }
}
