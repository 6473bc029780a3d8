//! Jobs that run one at a time: of those in a chain, only the first that was put is offered, and only while none runs.

use anteroom_api::{Id, Tag, Timestamp, queues::JobState};

use super::job::{Job, SharedClass};
use crate::base::{Map, Sorted};

/// A ready job, as it is offered to workers.
#[derive(Clone)]
pub struct Offer {
    pub class: SharedClass,
    pub due: Timestamp,
    pub is_suspect: bool,
}

impl Offer {
    pub fn of(job: &Job) -> Self {
        Self { class: job.class.clone(), due: job.due, is_suspect: job.is_suspect() }
    }
}

#[derive(Default)]
pub struct Chain {
    /// Those that are ready have their offer.
    pub members: Sorted<Id, Option<Offer>>,
    /// It need not be the first that runs: a revived job goes back before it.
    pub running: u32,
}

impl Chain {
    fn offered(&self) -> Option<(Id, Offer)> {
        let (id, offer) = self.members.first().filter(|_| self.running == 0)?;
        Some((*id, offer.clone()?))
    }

    /// Makes a change, and passes on each offer that it withdraws or makes.
    pub fn change(&mut self, change: impl FnOnce(&mut Self), mut offer: impl FnMut(Id, Offer, bool)) {
        let before = self.offered();
        change(self);
        let after = self.offered();
        if before.as_ref().map(|(id, _)| id) != after.as_ref().map(|(id, _)| id) {
            for (offered, member) in [(before, false), (after, true)] {
                offered.into_iter().for_each(|(id, offered)| offer(id, offered, member));
            }
        }
    }

    /// `Some` if a member has to wait for another job: the first, or without an id one that runs out of its turn.
    pub fn blocker(&self, member: Id) -> Option<Option<Id>> {
        let first = self.members.first_key().copied().filter(|first| *first != member);
        (first.is_some() || self.running > 0).then_some(first)
    }

    pub fn count_running(&mut self, member: bool) {
        self.running = if member { self.running + 1 } else { self.running - 1 };
    }
}

/// A chain for each order key that has unfinished jobs.
#[derive(Default)]
pub struct Chains(Map<Tag, Chain>);

impl Chains {
    pub fn get(&self, key: &Tag) -> Option<&Chain> {
        self.0.get(key)
    }

    pub fn set(&mut self, key: &Tag, id: Id, job: &Job, member: bool, offer: impl FnMut(Id, Offer, bool)) {
        let chain = self.0.entry(key.clone()).or_default();
        let change = |chain: &mut Chain| {
            chain.members.put(id, member.then(|| (job.state() == JobState::Ready).then(|| Offer::of(job))));
            if job.state() == JobState::Running {
                chain.count_running(member);
            }
        };
        chain.change(change, offer);
        if chain.members.is_empty() {
            self.0.remove(key);
        }
    }

    /// How many unfinished jobs with this key were put before `id`.
    pub fn ahead(&self, key: &Tag, id: Id) -> usize {
        self.0.get(key).map_or(0, |chain| chain.members.rank(&id))
    }
}
