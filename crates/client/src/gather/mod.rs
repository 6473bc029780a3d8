//! Gathers calls that are made at the same moment into one request.
//!
//! The first call of a kind starts a task, which lets the runtime's other ready tasks run and then sends whatever they
//! have added. So no call waits for a timer or for another's answer: a request that hangs holds up only its own callers.
//! The answer wakes those callers together, which keeps their next calls together too.

mod creating;
mod working;

use std::{
    collections::HashMap,
    fmt,
    hash::Hash,
    sync::{Arc, Mutex, MutexGuard},
};

use anteroom_api::{MAX_BATCH, Name, mailboxes::AddressedMessage, queues::NewJob};
use tokio::runtime::{self, Handle};

use crate::Error;

/// Bounds the turns that a call gives to others, should they keep coming.
const MOST_YIELDS: usize = 16;

/// The calls that have not been sent yet. Only clients with the same settings may share them.
#[derive(Default)]
pub(crate) struct Gatherings {
    puts: Lanes<Name, creating::Entry<NewJob>>,
    sends: Lanes<(), creating::Entry<AddressedMessage>>,
    work: Lanes<Name, working::Entry>,
}

impl fmt::Debug for Gatherings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gatherings").finish_non_exhaustive()
    }
}

/// Calls by what they must share to go in one request. Runtimes are kept apart, since one may stand still.
struct Lanes<K, T>(Arc<Mutex<Open<K, T>>>);

type Open<K, T> = HashMap<(runtime::Id, K), Vec<T>>;

impl<K, T> Default for Lanes<K, T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<K: Clone + Eq + Hash, T> Lanes<K, T> {
    fn open(&self) -> MutexGuard<'_, Open<K, T>> {
        self.0.lock().expect("nothing panics while it is held")
    }

    /// Adds a call. If it is its lane's first, the caller gets the lane, and must have it collected in a task.
    fn join(&self, key: &K, entry: T) -> Option<Lane<K, T>> {
        let key = (Handle::current().id(), key.clone());
        let mut open = self.open();
        if let Some(entries) = open.get_mut(&key) {
            entries.push(entry);
            return None;
        }
        open.insert(key.clone(), vec![entry]);
        Some(Lane { lanes: Self(self.0.clone()), key: Some(key) })
    }
}

/// The duty to send a lane's calls. If it is dropped, as by a runtime that shuts down, they are dropped too.
struct Lane<K: Clone + Eq + Hash, T> {
    lanes: Lanes<K, T>,
    key: Option<(runtime::Id, K)>,
}

impl<K: Clone + Eq + Hash, T> Lane<K, T> {
    async fn collect(mut self) -> Vec<T> {
        let mut seen = 1;
        for _ in 0..MOST_YIELDS {
            tokio::task::yield_now().await;
            let count = self.key.as_ref().map_or(0, |key| self.lanes.open()[key].len());
            if count == std::mem::replace(&mut seen, count) || count >= MAX_BATCH {
                break;
            }
        }
        self.close()
    }

    fn close(&mut self) -> Vec<T> {
        self.key.take().and_then(|key| self.lanes.open().remove(&key)).unwrap_or_default()
    }
}

impl<K: Clone + Eq + Hash, T> Drop for Lane<K, T> {
    fn drop(&mut self) {
        self.close();
    }
}

fn abandoned<E>(_: E) -> Error {
    Error::OutcomeUnknown("the runtime shut down during the call".into())
}
