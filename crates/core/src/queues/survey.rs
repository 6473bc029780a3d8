//! Queues as monitoring sees them.

use anteroom_api::{
    Name, Pattern, Tag, WaitCode, WaitingFor,
    monitoring::{Concern, ConcernCode, Condition, Found, FoundKind},
    queues::JobState::{self, *},
};

use super::{access::find_job, book::Book, own, queue, waiting_for};
use crate::{
    base::{
        list::names_matching,
        meters::Level,
        survey::{FOUND_PER_LINE, Lines, Survey, tags_from, word_counts},
        wording::counted,
    },
    prelude::*,
};

const STATES: [JobState; 6] = [Scheduled, Ready, Running, Done, Dead, Cancelled];
/// No index has a queue's ready jobs by due time. The one that has waited longest is sought among the first put.
const OLDEST_CANDIDATES: usize = 16;

pub struct QueueLines;

fn book<'a>(state: &'a State, name: &Name) -> Option<&'a Book> {
    state.jobs.index().get(queue::named(state, name)?)
}

pub fn oldest(state: &State, book: &Book) -> Option<Id> {
    book.ids(Some(Ready), None).take(OLDEST_CANDIDATES).min_by_key(|id| state.jobs[*id].ready_since(*id))
}

/// The lack of a worker, where the oldest job hides it by waiting for another job.
fn hidden_stall(state: &State, book: &Book, oldest: &WaitingFor, step: &Step) -> Option<Concern> {
    if !matches!(oldest.code, WaitCode::EarlierStep | WaitCode::OrderKey | WaitCode::RunsAlone) {
        return None;
    }
    let next = waiting_for(state, book.shares.next(None, 0, step.clock.steady_micros())?, step)?;
    (next.code == WaitCode::NoWorker).then_some(Concern { code: ConcernCode::Stalled, sentence: next.sentence })
}

/// Of all queues that callers can see.
fn total(state: &State, wanted: JobState) -> u64 {
    let unseen: u64 = state.queues.index().own.keys().map(|queue| own::count(state, *queue, wanted)).sum();
    state.jobs.in_state(wanted as usize) - unseen
}

impl Lines for QueueLines {
    fn noun(&self) -> Noun {
        Noun::Queues
    }

    fn found_as(&self) -> Option<FoundKind> {
        Some(FoundKind::Queue)
    }

    fn count(&self, state: &State) -> usize {
        state.queues.index().by_name.len()
    }

    fn names<'a>(
        &self,
        state: &'a State,
        patterns: Vec<&'a Pattern>,
        after: Option<Name>,
    ) -> Box<dyn Iterator<Item = Name> + 'a> {
        Box::new(names_matching(&state.queues.index().by_name, patterns, after))
    }

    fn subject(&self, state: &State, name: &Name) -> Option<Subject> {
        queue::named(state, name).map(Subject::Queue)
    }

    fn name(&self, state: &State, subject: &Subject) -> Option<Name> {
        let Subject::Queue(id) = subject else { return None };
        state.queues.get(*id).filter(|queue| !queue.is_own).map(|queue| queue.name.clone())
    }

    fn census(&self, state: &State) -> Vec<(String, u64)> {
        word_counts(&STATES, |wanted| total(state, wanted))
    }

    fn total_level(&self, state: &State) -> Level {
        Level { waiting: total(state, Ready), active: total(state, Running), waiting_since: None }
    }

    fn level(&self, state: &State, name: &Name) -> Level {
        let Some(book) = book(state, name) else { return Level::default() };
        let waiting_since = oldest(state, book).map(|id| state.jobs[id].ready_since(id));
        Level { waiting: book.count(Ready), active: book.count(Running), waiting_since }
    }

    fn survey(&self, state: &State, name: &Name, step: &Step) -> Survey {
        let Some((id, book)) = queue::named(state, name).zip(book(state, name)) else { return Survey::default() };
        let mut survey = Survey {
            level: self.level(state, name),
            counts: word_counts(&STATES, |wanted| book.count(wanted)),
            condition: state.queues[id].settings.is_paused().then_some(Condition::Paused),
            waiting_for: oldest(state, book).and_then(|job| waiting_for(state, job, step)),
            concerns: Vec::new(),
        };
        survey.concerns.extend(survey.waiting_for.as_ref().and_then(|oldest| hidden_stall(state, book, oldest, step)));
        let dead = book.count(Dead);
        survey.concern_if(dead > 0, ConcernCode::GivenUp, || format!("It has {}.", counted(dead, "dead job")));
        survey
    }

    fn find_id(&self, state: &State, id: Id, caller: &Caller) -> Option<Found> {
        let job = find_job(state, id, caller).ok()?;
        Some(Found::new(FoundKind::Job, id).record(id, job.state()).within(&state.queues[job.class.queue].name))
    }

    fn find_in(&self, state: &State, name: &Name, text: &Tag) -> Vec<Found> {
        let Some(book) = book(state, name) else { return Vec::new() };
        let keyed = book.by_key.skipping(|(key, _)| key < text).map(|((key, id), ())| (key, *id));
        let keyed = keyed.take_while(|(key, _)| key.starts_with(&**text)).take(FOUND_PER_LINE);
        let ordered = book.chains.get(text).into_iter().flat_map(|chain| chain.members.keys().take(FOUND_PER_LINE));
        let jobs = keyed.chain(ordered.map(|id| (text, *id)));
        let jobs = jobs.map(|(key, id)| Found::new(FoundKind::Job, key).record(id, state.jobs[id].state()));
        tags_from(&book.by_group, text, FoundKind::Group, |_| true).into_iter().chain(jobs).collect()
    }
}
