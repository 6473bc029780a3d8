//! Rate limits. The recent hand-outs are a record, so that a restart does not grant a second allowance.

use anteroom_api::{Id, queues::Rate};
use minicbor::{Decode, Encode};
use serde::{Deserialize, Serialize};

use crate::{
    base::{Record, Sorted, Steady, Step},
    state::State,
};

/// Hand-outs within this fraction of the period are counted together, as of the last of them.
const BUCKETS: i64 = 32;

#[derive(Encode, Decode, Serialize, Deserialize)]
pub struct RateWindow {
    #[n(0)]
    queue: Id,
    /// The time of each bucket's last hand-out, and how many it has. Oldest first.
    #[n(1)]
    buckets: Vec<(Steady, u32)>,
}

impl Record for RateWindow {
    type Index = Sorted<Id, Id>;

    fn file(&self, id: Id, by_queue: &mut Self::Index, member: bool) {
        by_queue.put(self.queue, member.then_some(id));
    }
}

fn window_of(state: &State, queue: Id) -> Option<Id> {
    state.rate_windows.index().get(&queue).copied()
}

fn recent(state: &State, queue: Id, rate: Rate, now: Steady) -> impl Iterator<Item = (Steady, u32)> {
    let buckets = window_of(state, queue).map_or(&[][..], |id| &state.rate_windows[id].buckets);
    buckets.iter().copied().filter(move |(at, _)| *at + rate.per > now)
}

/// How many jobs may be handed out now.
pub fn allowance(state: &State, queue: Id, rate: Rate, now: Steady) -> u32 {
    recent(state, queue, rate, now).fold(rate.max, |left, (_, count)| left.saturating_sub(count))
}

/// When an allowance that is used up next grows.
pub fn opens_at(state: &State, queue: Id, rate: Rate, now: Steady) -> Option<Steady> {
    let (oldest, _) = recent(state, queue, rate, now).next().filter(|_| allowance(state, queue, rate, now) == 0)?;
    Some(oldest + rate.per)
}

pub fn spend(state: &mut State, queue: Id, rate: Rate, count: u32, step: &mut Step) {
    let now = step.now();
    let width = rate.per.millis() as i64 / BUCKETS + 1;
    let mut buckets: Vec<_> = recent(state, queue, rate, now).collect();
    let same_bucket = buckets.pop_if(|(at, _)| at.0 / width == now.0 / width);
    buckets.push((now, count + same_bucket.map_or(0, |(_, earlier)| earlier)));
    match window_of(state, queue) {
        Some(id) => state.rate_windows.update(id, step, |window| window.buckets = buckets),
        None => drop(state.rate_windows.insert(RateWindow { queue, buckets }, step)),
    }
}

pub fn forget(state: &mut State, queue: Id, step: &mut Step) {
    if let Some(id) = window_of(state, queue) {
        state.rate_windows.remove(id, step);
    }
}
