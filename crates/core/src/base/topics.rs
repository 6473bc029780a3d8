//! What waiting calls wait for.

use std::collections::VecDeque;

use anteroom_api::{Id, Name};

use super::{Fronted, Map};
use crate::subject::Subject;

/// Names a waiting call. Earlier calls have lower numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WaitId(pub(crate) u64);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Topic {
    /// Any change of one record.
    Record(Id),
    /// Whatever the subject's `tend` announces.
    Of(Subject),
    /// A queue of this name coming to be.
    NewQueue(Name),
    /// A webhook queue having a job to send.
    Webhooks,
    /// There being files to remove.
    Leftovers,
}

impl Topic {
    /// Whether its waiters all want the same thing, so that once one finds nothing the rest need not look.
    pub fn is_contested(&self) -> bool {
        matches!(self, Self::Of(Subject::Queue(_)))
    }
}

#[derive(Default)]
pub struct Topics {
    waiters: Map<Topic, Fronted<WaitId>>,
    /// How many wait on a record. Every change wakes its record, and mostly nobody does.
    on_records: usize,
    woken: VecDeque<Topic>,
}

impl Topics {
    pub fn set(&mut self, topic: &Topic, waiter: WaitId, member: bool) {
        let waiters = self.waiters.entry(topic.clone()).or_default();
        let before = waiters.len();
        waiters.set(waiter, member);
        if let Topic::Record(_) = topic {
            self.on_records = self.on_records + waiters.len() - before;
        }
        if waiters.is_empty() {
            self.waiters.remove(topic);
        }
    }

    pub fn count(&self, topic: &Topic) -> usize {
        self.waiters.get(topic).map_or(0, Fronted::len)
    }

    #[inline]
    pub fn wake(&mut self, topic: Topic) {
        let may_be_awaited = self.on_records > 0 || !matches!(topic, Topic::Record(_));
        if may_be_awaited && self.waiters.contains_key(&topic) && self.woken.back() != Some(&topic) {
            self.woken.push_back(topic);
        }
    }

    pub fn next_woken(&mut self) -> Option<Topic> {
        self.woken.pop_front()
    }

    /// The waiter that came next after `previous`, or first of all.
    pub fn waiter_after(&self, topic: &Topic, previous: Option<WaitId>) -> Option<WaitId> {
        self.waiters.get(topic)?.after(previous.as_ref()).next().copied()
    }
}
