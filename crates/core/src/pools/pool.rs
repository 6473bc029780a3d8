//! The pool record: a name and its settings, of which those left unset follow the defaults.

use anteroom_api::{Duration, Id, Name};
use minicbor::{Decode, Encode};

use crate::{
    base::{Record, Sorted},
    state::State,
    subject::Subject,
};

#[derive(Encode, Decode)]
pub struct Pool {
    #[n(0)]
    pub name: Name,
    #[n(1)]
    pub settings: Settings,
}

#[derive(Clone, Default, Encode, Decode)]
pub struct Settings {
    #[n(0)]
    pub alive_timeout: Option<Duration>,
    #[n(1)]
    pub keep_place: Option<Duration>,
    #[n(2)]
    pub max_waiting: Option<u32>,
    #[n(3)]
    pub keep_history: Option<Duration>,
}

impl Settings {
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
        1000
    }
}

pub fn named(state: &State, name: &Name) -> Option<Id> {
    state.pools.index().get(name).copied()
}
