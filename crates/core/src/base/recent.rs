//! Lets records with equal values share one copy.

use std::{
    borrow::Borrow,
    hash::{BuildHasher, Hash},
};

const SLOTS: usize = 1024;

/// Recent values by their hash. One that has been pushed out is merely shared less.
pub struct Recent<T>(Vec<Option<T>>);

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Clone> Recent<T> {
    /// The recent value that equals `wanted`, or else the one that `make` gives.
    pub fn share<Q: Hash + Eq>(&mut self, wanted: &Q, make: impl FnOnce() -> T) -> T
    where
        T: Borrow<Q>,
    {
        self.0.resize(SLOTS, None);
        let slot = &mut self.0[foldhash::fast::FixedState::default().hash_one(wanted) as usize % SLOTS];
        match slot {
            Some(shared) if (*shared).borrow() == wanted => shared.clone(),
            _ => slot.insert(make()).clone(),
        }
    }
}
