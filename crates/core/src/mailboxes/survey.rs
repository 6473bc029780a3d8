//! Mailboxes as monitoring sees them.

use anteroom_api::{
    Name, Pattern, Tag,
    mailboxes::MessageState::{self, *},
    monitoring::{ConcernCode, Condition, Found, FoundKind},
};

use super::{access::find_message, message::is_unacknowledged, presence, settings, waiting_for::waiting_for};
use crate::{
    base::{
        list::names_matching,
        made_at,
        meters::Level,
        survey::{Lines, Survey, word_counts},
        wording::counted,
    },
    prelude::*,
};

const STATES: [MessageState; 7] = [Queued, Delivered, Acked, Failed, Expired, Cancelled, Replaced];

pub struct MailboxLines;

fn oldest(state: &State, name: &Name) -> Option<Id> {
    state.messages.index().ids(name, is_unacknowledged, None).next()
}

impl Lines for MailboxLines {
    fn noun(&self) -> Noun {
        Noun::Mailboxes
    }

    fn found_as(&self) -> Option<FoundKind> {
        Some(FoundKind::Mailbox)
    }

    fn count(&self, state: &State) -> usize {
        state.messages.index().names.len()
    }

    fn names<'a>(
        &self,
        state: &'a State,
        patterns: Vec<&'a Pattern>,
        after: Option<Name>,
    ) -> Box<dyn Iterator<Item = Name> + 'a> {
        Box::new(names_matching(&state.messages.index().names, patterns, after))
    }

    fn subject(&self, _: &State, name: &Name) -> Option<Subject> {
        Some(Subject::Mailbox(name.clone()))
    }

    fn name(&self, state: &State, subject: &Subject) -> Option<Name> {
        let Subject::Mailbox(name) = subject else { return None };
        state.messages.index().names.get(name).map(|()| name.clone())
    }

    fn census(&self, state: &State) -> Vec<(String, u64)> {
        word_counts(&STATES, |wanted| state.messages.in_state(wanted as usize))
    }

    fn total_level(&self, state: &State) -> Level {
        let count = |wanted: MessageState| state.messages.in_state(wanted as usize);
        Level { waiting: count(Queued), active: count(Delivered), waiting_since: None }
    }

    fn level(&self, state: &State, name: &Name) -> Level {
        let count = |wanted| state.messages.index().count(name, wanted);
        Level { waiting: count(Queued), active: count(Delivered), waiting_since: oldest(state, name).map(made_at) }
    }

    fn survey(&self, state: &State, name: &Name, step: &Step) -> Survey {
        let messages = state.messages.index();
        let is_online = presence::of(state, name).is_some_and(|id| state.presences[id].is_online());
        let mut survey = Survey {
            level: self.level(state, name),
            counts: word_counts(&STATES, |wanted| messages.count(name, wanted)),
            condition: Some(if is_online { Condition::Online } else { Condition::Offline }),
            waiting_for: oldest(state, name).and_then(|message| waiting_for(state, message, &Caller::admin(), step)),
            concerns: Vec::new(),
        };
        survey.check_room(messages.depth(name), settings::of(state, name).max_depth, "max_depth");
        let lost = messages.count(name, Failed) + messages.count(name, Expired);
        survey.concern_if(lost > 0, ConcernCode::GivenUp, || {
            format!("It has {} that failed or expired.", counted(lost, "message"))
        });
        survey
    }

    fn find_id(&self, state: &State, id: Id, caller: &Caller) -> Option<Found> {
        let message = find_message(state, id, caller).ok()?;
        Some(Found::new(FoundKind::Message, id).record(id, message.state).within(&message.mailbox))
    }

    fn find_in(&self, state: &State, name: &Name, text: &Tag) -> Vec<Found> {
        let found = |id| Found::new(FoundKind::Message, text).record(id, state.messages[id].state);
        state.messages.index().with_key(name, text).map(found).into_iter().collect()
    }
}
