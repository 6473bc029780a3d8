//! Pools as monitoring sees them.

use anteroom_api::{
    Name, Pattern, Tag,
    monitoring::{ConcernCode, Found, FoundKind},
    pools::TicketState::{self, *},
};

use super::{access::find_ticket, line::Line, pool, waiting_for::waiting_for};
use crate::{
    base::{
        list::names_matching,
        meters::Level,
        survey::{FOUND_PER_LINE, Lines, Survey, tags_from, word_counts},
        wording::counted,
    },
    prelude::*,
};

const STATES: [TicketState; 4] = [Waiting, Offered, Holding, Ended];

pub struct PoolLines;

fn line<'a>(state: &'a State, name: &Name) -> Option<&'a Line> {
    state.tickets.index().get(&pool::named(state, name)?)
}

fn oldest(line: &Line) -> Option<Id> {
    line.roster.ids(|number| number == Waiting as usize, None).next()
}

fn level(count: impl Fn(usize) -> u64) -> Level {
    let active = count(Offered as usize) + count(Holding as usize);
    Level { waiting: count(Waiting as usize), active, waiting_since: None }
}

impl Lines for PoolLines {
    fn noun(&self) -> Noun {
        Noun::Pools
    }

    fn found_as(&self) -> Option<FoundKind> {
        Some(FoundKind::Pool)
    }

    fn count(&self, state: &State) -> usize {
        state.pools.index().len()
    }

    fn names<'a>(
        &self,
        state: &'a State,
        patterns: Vec<&'a Pattern>,
        after: Option<Name>,
    ) -> Box<dyn Iterator<Item = Name> + 'a> {
        Box::new(names_matching(state.pools.index(), patterns, after))
    }

    fn subject(&self, state: &State, name: &Name) -> Option<Subject> {
        pool::named(state, name).map(Subject::Pool)
    }

    fn name(&self, state: &State, subject: &Subject) -> Option<Name> {
        let Subject::Pool(id) = subject else { return None };
        state.pools.get(*id).map(|pool| pool.name.clone())
    }

    fn census(&self, state: &State) -> Vec<(String, u64)> {
        word_counts(&STATES, |wanted| state.tickets.in_state(wanted as usize))
    }

    fn total_level(&self, state: &State) -> Level {
        level(|number| state.tickets.in_state(number))
    }

    fn level(&self, state: &State, name: &Name) -> Level {
        let Some(line) = line(state, name) else { return Level::default() };
        let waiting_since = oldest(line).map(|id| state.tickets[id].joined_at);
        Level { waiting_since, ..level(|number| line.roster.count(number)) }
    }

    fn survey(&self, state: &State, name: &Name, step: &Step) -> Survey {
        let Some((id, line)) = pool::named(state, name).zip(line(state, name)) else { return Survey::default() };
        let mut survey = Survey {
            level: self.level(state, name),
            counts: word_counts(&STATES, |wanted| line.roster.count(wanted as usize)),
            waiting_for: oldest(line).and_then(|ticket| waiting_for(state, ticket, &step.clock)),
            ..Survey::default()
        };
        let [all, free, taken, cleaning] = state.resources.index().get(&id).map_or([0; 4], |stock| {
            [stock.by_name.len(), stock.free.len(), stock.in_use.len(), stock.cleaning.len()].map(|count| count as u64)
        });
        let disabled = all - free - taken - cleaning;
        let resources = [("free", free), ("taken", taken), ("cleaning", cleaning), ("disabled", disabled)];
        survey.counts.extend(resources.map(|(word, count)| (word.to_owned(), count)));
        survey.check_room(line.waiting() as u64, state.pools[id].settings.max_waiting(), "max_waiting");
        survey.concern_if(disabled > 0, ConcernCode::OutOfService, || {
            format!("It has {} out of service.", counted(disabled, "resource"))
        });
        survey
    }

    fn find_id(&self, state: &State, id: Id, caller: &Caller) -> Option<Found> {
        let ticket = find_ticket(state, id, caller).ok()?;
        Some(Found::new(FoundKind::Ticket, id).record(id, ticket.state()).within(&state.pools[ticket.pool].name))
    }

    fn find_in(&self, state: &State, name: &Name, text: &Tag) -> Vec<Found> {
        let Some((id, line)) = pool::named(state, name).zip(line(state, name)) else { return Vec::new() };
        let mut found = tags_from(&line.by_user, text, FoundKind::User, |_| true);
        let keyed = line.by_key.skipping(|(key, _)| key < text).take_while(|((key, _), _)| key == text);
        let ticket = |id: Id| Found::new(FoundKind::Ticket, text).record(id, state.tickets[id].state());
        found.extend(keyed.take(FOUND_PER_LINE).map(|(_, id)| ticket(*id)));
        if let Some(stock) = state.resources.index().get(&id) {
            let start = Pattern::Prefix(text.to_string());
            let names = names_matching(&stock.by_name, vec![&start], None).take(FOUND_PER_LINE);
            found.extend(names.map(|name| Found::new(FoundKind::Resource, name)));
        }
        found
    }
}
