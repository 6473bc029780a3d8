//! The queue record: a name and its settings, of which those left unset follow the defaults.

use anteroom_api::{
    Duration, Id, Name, Target,
    queues::{Backoff, Rate},
};
use minicbor::{Decode, Encode};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::webhook::Webhook;
use crate::{
    base::{Record, Sorted, Step, Topic},
    state::State,
    subject::Subject,
};

#[derive(Encode, Decode, Serialize, Deserialize)]
pub struct Queue {
    #[n(0)]
    pub name: Name,
    #[n(1)]
    pub settings: Settings,
    /// Kept by another noun for its own work, and out of every caller's sight.
    #[n(2)]
    pub is_own: bool,
}

#[skip_serializing_none]
#[derive(Clone, Default, Encode, Decode, Serialize, Deserialize)]
pub struct Settings {
    #[n(0)]
    pub paused: Option<bool>,
    #[n(1)]
    pub timeout: Option<Duration>,
    #[n(2)]
    pub max_attempts: Option<u16>,
    #[n(3)]
    pub backoff_first: Option<Duration>,
    #[n(4)]
    pub backoff_max: Option<Duration>,
    #[n(5)]
    pub concurrency: Option<u32>,
    #[n(6)]
    pub group_concurrency: Option<u32>,
    #[n(7)]
    pub rate: Option<Rate>,
    #[n(8)]
    pub keep_done: Option<Duration>,
    #[n(9)]
    pub notify: Option<Target>,
    #[n(10)]
    pub webhook: Option<Webhook>,
}

impl Settings {
    pub fn is_paused(&self) -> bool {
        self.paused.unwrap_or(false)
    }

    pub fn timeout(&self) -> Duration {
        self.timeout.unwrap_or(if self.webhook.is_some() { Duration::secs(30) } else { Duration::minutes(15) })
    }

    pub fn max_attempts(&self) -> u16 {
        self.max_attempts.unwrap_or(if self.webhook.is_some() { 90 } else { 20 })
    }

    pub fn concurrency(&self) -> Option<u32> {
        self.concurrency.or(self.webhook.as_ref().map(|_| 16))
    }

    /// Where only one end is set, the other's default gives way to it.
    pub fn backoff(&self) -> Backoff {
        let first = self.backoff_first.unwrap_or(Duration::secs(1).min(self.backoff_max.unwrap_or(Duration::MAX)));
        Backoff { first, max: self.backoff_max.unwrap_or(Duration::hours(1).max(first)) }
    }

    pub fn keep_done(&self) -> Duration {
        self.keep_done.unwrap_or(Duration::hours(24))
    }
}

impl Record for Queue {
    type Index = Sorted<Name, Id>;

    fn file(&self, id: Id, by_name: &mut Self::Index, member: bool) {
        if !self.is_own {
            by_name.put(self.name.clone(), member.then_some(id));
        }
    }

    fn subject(&self, id: Id) -> Option<Subject> {
        Some(Subject::Queue(id))
    }

    fn weight(&self) -> usize {
        // Most of it is the queue's book.
        1500
    }
}

pub fn named(state: &State, name: &Name) -> Option<Id> {
    state.queues.index().get(name).copied()
}

/// The queue of this name, which is made on first use.
pub fn ensure(state: &mut State, name: &Name, step: &mut Step) -> Id {
    named(state, name).unwrap_or_else(|| {
        step.wake(Topic::NewQueue(name.clone()));
        state.queues.insert(Queue { name: name.clone(), settings: Settings::default(), is_own: false }, step)
    })
}
