//! Sending messages, to one mailbox or to many.

use std::collections::{BTreeMap, BTreeSet};

use anteroom_api::{
    Batch, Json, Name, Tag,
    mailboxes::{self as api, AddressedMessage, MessageState, NewMessage, SendMessages, SendToMany, WhenFull},
};

use crate::{
    base::op::gone,
    mailboxes::{Message, access::resolve, life, settings, view, waiting_for::waiting_for},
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
        self.body.check(|new| Letter::from(new).check(limits))
    }

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        resolve(&self.mailbox, caller, Action::Send).map(drop)
    }

    fn run(&mut self, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Ran> {
        let mailbox = resolve(&self.mailbox, caller, Action::Send)?;
        let letters: Vec<_> = self.body.items.iter().map(|new| (mailbox, new.into())).collect();
        send(&letters, self.query.wait, state, caller, step)
    }

    fn enter(&mut self, _: &Ran, _: &mut State, _: &mut Step) {
        // The payloads are in the log now, and must not stay in memory for as long as the call waits.
        self.body.items = Vec::new();
    }

    fn look(
        &mut self,
        ran: &mut Ran,
        state: &mut State,
        caller: &Caller,
        step: &mut Step,
    ) -> Result<Look<Self::Output>> {
        answer(&self.body, self.query.wait.is_some(), ran, state, caller, step)
    }
}

impl Op for SendToMany {
    type Output = Batch<api::Message>;

    const MAKES: Option<Kind> = Some(Message::KIND);

    fn wait(&self) -> Option<Duration> {
        self.query.wait
    }

    fn check(&self, limits: &Limits) -> Result<()> {
        self.body.check(|new| Letter::from(new).check(limits))
    }

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        self.body.check(|new| resolve(&new.mailbox, caller, Action::Send).map(drop).map_err(|why| why.at("mailbox")))
    }

    fn run(&mut self, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Ran> {
        let letters = self.body.items.iter().map(|new| Ok((resolve(&new.mailbox, caller, Action::Send)?, new.into())));
        send(&letters.collect::<Result<Vec<_>>>()?, self.query.wait, state, caller, step)
    }

    fn enter(&mut self, _: &Ran, _: &mut State, _: &mut Step) {
        // Likewise, but rights to the mailboxes are checked again during the wait.
        self.body.items.iter_mut().for_each(|new| new.payload = Json::default());
    }

    fn look(
        &mut self,
        ran: &mut Ran,
        state: &mut State,
        caller: &Caller,
        step: &mut Step,
    ) -> Result<Look<Self::Output>> {
        answer(&self.body, self.query.wait.is_some(), ran, state, caller, step)
    }
}

/// What the two kinds of new message share.
struct Letter<'a> {
    payload: &'a Json,
    ttl: Option<Duration>,
    key: Option<&'a Tag>,
    max_deliveries: Option<u16>,
}

impl<'a> From<&'a NewMessage> for Letter<'a> {
    fn from(new: &'a NewMessage) -> Self {
        Self { payload: &new.payload, ttl: new.ttl, key: new.key.as_ref(), max_deliveries: new.max_deliveries }
    }
}

impl<'a> From<&'a AddressedMessage> for Letter<'a> {
    fn from(new: &'a AddressedMessage) -> Self {
        Self { payload: &new.payload, ttl: new.ttl, key: new.key.as_ref(), max_deliveries: new.max_deliveries }
    }
}

impl Letter<'_> {
    fn check(&self, limits: &Limits) -> Result<()> {
        limits.check_payload("payload", self.payload)?;
        positive("ttl", self.ttl)?;
        in_range("max_deliveries", self.max_deliveries, 1..=u16::MAX)
    }
}

fn send(
    letters: &[(&Name, Letter<'_>)],
    wait: Option<Duration>,
    state: &mut State,
    caller: &Caller,
    step: &mut Step,
) -> Result<Ran> {
    step.admit()?;
    require_room(letters, state)?;
    // A door must not unlock long after the phone gave up.
    let default_ttl = wait.filter(|wait| *wait > Duration::ZERO).unwrap_or(DEFAULT_TTL);
    let ids = letters.iter().map(|(mailbox, letter)| {
        if let Some(older) = letter.key.and_then(|key| state.messages.index().with_key(mailbox, key)) {
            life::end(state, older, MessageState::Replaced, step);
        }
        let mut message = life::queued(mailbox, step.keep(letter.payload), letter.ttl.or(Some(default_ttl)), step);
        message.max_deliveries = letter.max_deliveries.unwrap_or(message.max_deliveries);
        (message.key, message.user) = (letter.key.cloned(), caller.user().cloned());
        state.messages.insert(message, step)
    });
    Ok(Ran::of(ids.collect(), true))
}

/// A message that replaces another needs no room.
fn require_room(letters: &[(&Name, Letter<'_>)], state: &State) -> Result<()> {
    let messages = state.messages.index();
    let (mut growth, mut keys) = (BTreeMap::<&Name, u64>::new(), BTreeSet::new());
    for (mailbox, letter) in letters {
        if letter.key.is_none_or(|key| keys.insert((mailbox, key)) && messages.with_key(mailbox, key).is_none()) {
            *growth.entry(mailbox).or_default() += 1;
        }
    }
    for (mailbox, more) in growth {
        let (depth, settings) = (messages.depth(mailbox), settings::of(state, mailbox));
        if settings.when_full == WhenFull::Refuse && depth + more > settings.max_depth.into() {
            let detail = format!(
                "mailbox `{mailbox}` holds {depth} unacknowledged messages, and {more} more would pass its `max_depth` of {}",
                settings.max_depth
            );
            return Err(Problem::new(Code::MailboxFull, detail));
        }
    }
    Ok(())
}

fn answer<T>(
    request: &Batch<T>,
    has_waited: bool,
    ran: &mut Ran,
    state: &State,
    caller: &Caller,
    step: &Step,
) -> Result<Look<Batch<api::Message>>> {
    if let Some(park) = ran.await_all(|id| state.messages.get(id).is_none_or(|message| message.state.has_ended())) {
        return Ok(Look::Park(park));
    }
    let messages = ran.ids.iter().map(|id| view::message(state, *id, step).ok_or_else(|| gone("message", *id)));
    let mut draft = Draft::from(request.answer(messages.collect::<Result<_>>()?));
    for place in 0..ran.ids.len() {
        if draft.answer.items[place].state.has_ended() {
            view::load_outcome(state, place, &mut draft, step);
        } else if has_waited {
            draft.answer.items[place].waiting_for = waiting_for(state, ran.ids[place], caller, step);
        }
    }
    Ok(Look::Answer(draft))
}
