//! The results of the latest pieces of work. Those who ask for the same at once share one.

use std::{collections::VecDeque, sync::Arc};

use parking_lot::Mutex;
use tokio::sync::OnceCell;

pub struct Recent<K, V> {
    most: usize,
    /// The newest last.
    slots: Mutex<VecDeque<(K, Arc<OnceCell<V>>)>>,
}

impl<K: Clone + PartialEq, V> Recent<K, V> {
    pub fn new(most: usize) -> Self {
        Self { most, slots: Mutex::default() }
    }

    /// Where the result for `key` is, or is to go.
    pub fn slot(&self, key: &K) -> Arc<OnceCell<V>> {
        let mut slots = self.slots.lock();
        if let Some((_, slot)) = slots.iter().rfind(|(known, _)| known == key) {
            return Arc::clone(slot);
        }
        if slots.len() == self.most {
            slots.pop_front();
        }
        let slot = Arc::default();
        slots.push_back((key.clone(), Arc::clone(&slot)));
        slot
    }

    /// `keeps` is given no result while the work is under way, or after it has failed.
    pub fn retain(&self, keeps: impl Fn(&K, Option<&V>) -> bool) {
        self.slots.lock().retain(|(key, slot)| keeps(key, slot.get()));
    }
}
