//! What a pool does by itself.

use anteroom_api::Id;

use super::{advance::advance, line, presence, resource};
use crate::{
    base::{Alarms, STEP_RECORDS, Step, Topic, history::trim_aged},
    state::State,
    subject::Subject,
};

/// Gives up on silent clients, moves the line, tells the waiters, and trims the history.
pub fn tend(state: &mut State, id: Id, rung: bool, step: &mut Step) -> Alarms {
    let subject = Subject::Pool(id);
    let Some(pool) = state.pools.get(id) else { return clear_deleted(state, id, rung, step) };
    let keep_history = pool.settings.keep_history();

    presence::give_up_on_silent(state, id, step);
    advance(state, id, None, step);

    let line = line::of(state, id);
    if line.news.take(step.now()) {
        step.wake(Topic::Of(subject.clone()));
    }
    let alarms = Alarms::default().and(line.news.due()).and(line.review_at);
    let alarms = alarms.and(presence::next_silence(state, id).map(|(at, _)| at));
    alarms.and(trim_aged(&mut state.tickets, &subject, keep_history, rung, step))
}

/// Removes what a deleted pool had. It is out of sight already, and a restart finds it by itself.
fn clear_deleted(state: &mut State, id: Id, rung: bool, step: &mut Step) -> Alarms {
    let share = if rung { STEP_RECORDS / 2 } else { 0 };
    let tickets: Vec<_> = line::of(state, id).roster.ids(|_| true, None).take(share).collect();
    tickets.into_iter().for_each(|ticket| drop(state.tickets.remove(ticket, step)));
    if line::of(state, id).roster.is_empty() {
        let resources: Vec<_> = resource::all(state, id).take(share).collect();
        resources.into_iter().for_each(|resource| drop(state.resources.remove(resource, step)));
        if resource::all(state, id).next().is_none() {
            state.tickets.index_mut().remove(&id);
            state.resources.index_mut().remove(&id);
            return Alarms::default();
        }
    }
    Alarms::default().and(Some(step.soon()))
}
