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
    base::{
        Record, Result, Sorted, Step, Topic,
        limits::{in_range, positive},
    },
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

/// The ranges of the two settings that a job may also have for itself.
pub fn check_attempts(timeout: Option<Duration>, max_attempts: Option<u16>) -> Result<()> {
    positive("timeout", timeout)?;
    in_range("max_attempts", max_attempts, 1..=u16::MAX)
}

impl Settings {
    /// The range of each setting but the webhook.
    pub fn check(&self) -> Result<()> {
        check_attempts(self.timeout, self.max_attempts)?;
        in_range("concurrency", self.concurrency, 1..=u32::MAX)?;
        in_range("group_concurrency", self.group_concurrency, 1..=u32::MAX)?;
        in_range("rate.max", self.rate.map(|rate| rate.max), 1..=u32::MAX)?;
        positive("rate.per", self.rate.map(|rate| rate.per))
    }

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

#[derive(Default)]
pub struct Queues {
    /// Those that callers can name.
    pub by_name: Sorted<Name, Id>,
    /// The others.
    pub own: Sorted<Id>,
}

impl Record for Queue {
    type Index = Queues;

    fn file(&self, id: Id, queues: &mut Queues, member: bool) {
        if self.is_own {
            queues.own.set(id, member);
        } else {
            queues.by_name.put(self.name.clone(), member.then_some(id));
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
    state.queues.index().by_name.get(name).copied()
}

/// The queue of this name, which is made on first use.
pub fn ensure(state: &mut State, name: &Name, step: &mut Step) -> Id {
    named(state, name).unwrap_or_else(|| {
        step.wake(Topic::NewQueue(name.clone()));
        state.queues.insert(Queue { name: name.clone(), settings: Settings::default(), is_own: false }, step)
    })
}
