//! Order keys: of the unfinished jobs with one key, only the first that was put is offered, and only while none runs.

use anteroom_api::{Id, Tag, Timestamp, queues::JobState};

use super::{
    job::{Job, SharedClass},
    shares::{Part, Shares},
};
use crate::base::{Map, Sorted};

/// Where a ready job stands once it is offered.
type Offer = (SharedClass, Timestamp);

#[derive(Default)]
struct Chain {
    /// Those that are ready have their offer.
    members: Sorted<Id, Option<Offer>>,
    /// It need not be the first that runs: a revived job goes back before it.
    running: u32,
}

impl Chain {
    fn offered(&self) -> Option<(Id, Offer)> {
        let (id, offer) = self.members.first().filter(|_| self.running == 0)?;
        Some((*id, offer.clone()?))
    }
}

#[derive(Default)]
pub struct Chains(Map<Tag, Chain>);

impl Chains {
    pub fn set(&mut self, key: &Tag, id: Id, job: &Job, member: bool, shares: &mut Shares, now_micros: i64) {
        let chain = self.0.entry(key.clone()).or_default();
        let before = chain.offered();
        let offer = (job.state() == JobState::Ready).then(|| (job.class.clone(), job.due));
        chain.members.put(id, member.then_some(offer));
        if job.state() == JobState::Running {
            chain.running = if member { chain.running + 1 } else { chain.running - 1 };
        }
        let after = chain.offered();
        if chain.members.is_empty() {
            self.0.remove(key);
        }
        if before.as_ref().map(|(id, _)| id) != after.as_ref().map(|(id, _)| id) {
            for (offered, member) in [(before, false), (after, true)] {
                if let Some((id, (class, due))) = offered {
                    shares.set(&class, Part::Offer((due, id)), member, now_micros);
                }
            }
        }
    }

    /// How many unfinished jobs with this key were put before `id`.
    pub fn ahead(&self, key: &Tag, id: Id) -> usize {
        self.0.get(key).map_or(0, |chain| chain.members.rank(&id))
    }
}
