//! The pool record: a name and its settings, of which those left unset follow the defaults.

use anteroom_api::{
    Duration, Id, MAX_BATCH, Name, OnConflict, Target,
    pools::{Cleanup, Evict},
};
use minicbor::{Decode, Encode};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{
    base::{
        Record, Result, Sorted,
        limits::{in_range, positive},
    },
    state::State,
    subject::Subject,
};

#[derive(Encode, Decode, Serialize, Deserialize)]
pub struct Pool {
    #[n(0)]
    pub name: Name,
    #[n(1)]
    pub settings: Settings,
}

#[skip_serializing_none]
#[derive(Clone, Default, Encode, Decode, Serialize, Deserialize)]
pub struct Settings {
    #[n(0)]
    pub alive_timeout: Option<Duration>,
    #[n(1)]
    pub keep_place: Option<Duration>,
    #[n(2)]
    pub max_waiting: Option<u32>,
    #[n(3)]
    pub keep_history: Option<Duration>,
    #[n(4)]
    pub attended: Option<bool>,
    #[n(5)]
    pub per_user: Option<u32>,
    #[n(6)]
    pub on_conflict: Option<OnConflict>,
    #[n(7)]
    pub answer_within: Option<Duration>,
    #[n(8)]
    pub idle_after: Option<Duration>,
    #[n(9)]
    pub max_hold: Option<Duration>,
    #[n(10)]
    pub evict: Option<Evict>,
    #[n(11)]
    pub cleanup: Option<Cleanup>,
    #[n(12)]
    pub notify: Option<Target>,
}

impl Settings {
    /// The range of each setting.
    pub fn check(&self) -> Result<()> {
        positive("alive_timeout", self.alive_timeout)?;
        positive("answer_within", self.answer_within)?;
        positive("idle_after", self.idle_after)?;
        positive("max_hold", self.max_hold)?;
        in_range("per_user", self.per_user, 1..=MAX_BATCH as u32)
    }

    pub fn is_attended(&self) -> bool {
        self.attended.unwrap_or(false)
    }

    pub fn per_user(&self) -> Option<u32> {
        self.per_user.or(self.is_attended().then_some(1))
    }

    pub fn answer_within(&self) -> Duration {
        self.answer_within.unwrap_or(Duration::minutes(2))
    }

    /// A machine cannot be asked whether it is still there.
    pub fn idle_after(&self) -> Option<Duration> {
        self.is_attended().then(|| self.idle_after.unwrap_or(Duration::minutes(15)))
    }

    pub fn evicts_always(&self) -> bool {
        self.evict == Some(Evict::Always)
    }

    pub fn alive_timeout(&self) -> Duration {
        self.alive_timeout.unwrap_or(Duration::secs(150))
    }

    pub fn keep_place(&self) -> Duration {
        self.keep_place.unwrap_or(Duration::minutes(10))
    }

    pub fn max_waiting(&self) -> u32 {
        self.max_waiting.unwrap_or(10_000)
    }

    pub fn keep_history(&self) -> Duration {
        self.keep_history.unwrap_or(Duration::days(365))
    }
}

impl Record for Pool {
    type Index = Sorted<Name, Id>;

    fn file(&self, id: Id, by_name: &mut Self::Index, member: bool) {
        by_name.put(self.name.clone(), member.then_some(id));
    }

    fn subject(&self, id: Id) -> Option<Subject> {
        Some(Subject::Pool(id))
    }

    fn weight(&self) -> usize {
        // Most of it is the pool's line.
        2000
    }
}

pub fn named(state: &State, name: &Name) -> Option<Id> {
    state.pools.index().get(name).copied()
}
