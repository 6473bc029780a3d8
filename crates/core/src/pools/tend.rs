//! What a pool does by itself.

use anteroom_api::{Id, pools::EndReason};

use super::{life, line::Line, pool::Settings, resource};
use crate::{
    base::{Alarms, STEP_RECORDS, Steady, Step, Topic, history::trim_aged},
    state::State,
    subject::Subject,
};

/// Gives up on silent clients, moves the line, tells the waiters, and trims the history.
pub fn tend(state: &mut State, id: Id, rung: bool, step: &mut Step) -> Alarms {
    let subject = Subject::Pool(id);
    let Some(pool) = state.pools.get(id) else { return clear_deleted(state, id, rung, step) };
    let settings = pool.settings.clone();

    // The silent go first, so that nothing is granted to a waiter who should have been passed over.
    let silence_at = give_up_on_silent(state, id, &settings, step);
    while silence_at.is_none_or(|at| at > step.now())
        && let Some(ticket) = line(state, id).first_present()
        && let Some(&(_, resource)) = state.resources.index().get(&id).and_then(|stock| stock.free.first_key())
    {
        life::grant(state, ticket, resource, step);
    }

    let line = line(state, id);
    if line.news_at().is_some_and(|at| at <= step.now()) {
        line.note_told(step.now());
        step.wake(Topic::Of(subject.clone()));
    }
    let alarms = Alarms::default().and(line.news_at()).and(next_silence(line, &settings).map(|(at, _)| at));
    alarms.and(trim_aged(&mut state.tickets, &subject, settings.keep_history(), rung, step))
}

fn line(state: &mut State, pool: Id) -> &mut Line {
    state.tickets.index_mut().entry(pool).or_default()
}

/// The ticket whose client will next have been silent for too long, and when.
fn next_silence(line: &Line, settings: &Settings) -> Option<(Steady, Id)> {
    let silent = line.silent.first_key().map(|(heard, id)| (*heard + settings.alive_timeout(), *id));
    let absent =
        line.absent.first_key().map(|(heard, id)| (*heard + settings.alive_timeout() + settings.keep_place(), *id));
    silent.into_iter().chain(absent).min()
}

/// A silent holder loses its hold. A silent waiter is passed over, and later loses its place. Returns the next time.
fn give_up_on_silent(state: &mut State, pool: Id, settings: &Settings, step: &mut Step) -> Option<Steady> {
    for _ in 0..STEP_RECORDS {
        let (at, id) = next_silence(line(state, pool), settings)?;
        if at > step.now() {
            return Some(at);
        }
        let ticket = &state.tickets[id];
        if ticket.hold.is_some() || ticket.presence.is_absent {
            life::end(state, id, EndReason::Lost, step);
        } else {
            state.tickets.update_unsaved(id, step, |ticket| ticket.presence.is_absent = true);
        }
    }
    next_silence(line(state, pool), settings).map(|(at, _)| at)
}

/// Removes what a deleted pool had. It is out of sight already, and a restart finds it by itself.
fn clear_deleted(state: &mut State, id: Id, rung: bool, step: &mut Step) -> Alarms {
    let share = if rung { STEP_RECORDS / 2 } else { 0 };
    let tickets: Vec<_> = line(state, id).roster.ids(|_| true, None).take(share).collect();
    tickets.into_iter().for_each(|ticket| drop(state.tickets.remove(ticket, step)));
    if line(state, id).roster.is_empty() {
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
