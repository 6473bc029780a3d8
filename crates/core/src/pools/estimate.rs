//! When a waiter can expect its turn.

use std::collections::BTreeMap;

use anteroom_api::{Duration, Id};

use super::Ticket;
use crate::{base::Steady, state::State};

/// Enough to even out single visits, and few enough to follow a change of exercise.
const RECENT: usize = 20;

/// How many milliseconds the last holds took, by when they ended. The history gives them back after a restart.
#[derive(Default)]
pub struct RecentHolds(BTreeMap<(Steady, Id), i64>);

impl RecentHolds {
    pub fn index(&mut self, ticket: &Ticket, member: bool) {
        let Some((start, (_, end))) = ticket.start().zip(ticket.end) else { return };
        let key = (end.steady(), start.fence);
        if member {
            self.0.insert(key, end.steady().0 - start.since.0)
        } else {
            self.0.remove(&key)
        };
        if self.0.len() > RECENT {
            self.0.pop_first();
        }
    }

    fn mean(&self) -> Option<Duration> {
        let mean = self.0.values().sum::<i64>().checked_div(self.0.len() as i64)?;
        Some(Duration::from_millis(mean.max(0) as u64))
    }
}

/// Takes every hold to last as long as the recent ones did, so that resources come free in the order they were taken.
pub fn start(state: &State, id: Id, ahead: usize, now: Steady) -> Option<Steady> {
    let ticket = &state.tickets[id];
    let (line, stock, wish) =
        (&state.tickets.index()[&ticket.pool], &state.resources.index()[&ticket.pool], &ticket.wish);
    let mean = line.recent_holds.mean()?.millis();
    let taken = || stock.in_use.iter().filter(|(_, profile)| wish.fits(profile)).map(|((since, _), _)| *since);
    // Those who wait for other labels are mostly not in the way.
    let (rivals, resources) = match wish.labels.is_empty() {
        true => (ahead, stock.in_use.len()),
        false => (line.contenders.lanes.get(wish).map_or(0, |lane| lane.rank(&ticket.place(id))), taken().count()),
    };
    let turn = (rivals + 1) * wish.count - 1;
    let since = taken().nth(turn.checked_rem(resources)?)?;
    // A hold that has outlasted the mean is taken to end soon, though not this instant.
    let first_free = (since + Duration::from_millis(mean)).max(now + Duration::from_millis(mean / 10));
    Some(first_free + Duration::from_millis(mean.saturating_mul((turn / resources) as u64)).min(Duration::MAX))
}
