//! A sorted set that keeps its lowest key at hand.
//!
//! Most such sets hold one key, or are asked only for their first. With thousands of them, following a pointer to
//! a tree costs a miss in the processor's cache each time.

use super::Sorted;

pub struct Fronted<K> {
    first: Option<K>,
    rest: Sorted<K>,
}

impl<K> Default for Fronted<K> {
    fn default() -> Self {
        Self { first: None, rest: Sorted::default() }
    }
}

impl<K: Ord + Clone> Fronted<K> {
    pub fn len(&self) -> usize {
        usize::from(self.first.is_some()) + self.rest.len()
    }

    pub fn is_empty(&self) -> bool {
        self.first.is_none()
    }

    pub fn first(&self) -> Option<&K> {
        self.first.as_ref()
    }

    pub fn pop_first(&mut self) -> Option<K> {
        std::mem::replace(&mut self.first, self.rest.pop_first())
    }

    /// Adds the key if `member`, and otherwise removes it.
    pub fn set(&mut self, key: K, member: bool) {
        match (&self.first, member) {
            (Some(first), _) if *first < key => self.rest.set(key, member),
            (Some(first), false) if *first == key => drop(self.pop_first()),
            (Some(first), true) if *first == key => {}
            (_, true) => self.first.replace(key).into_iter().for_each(|former| self.rest.set(former, true)),
            (_, false) => {}
        }
    }

    /// The keys above `key`, or all of them.
    pub fn after(&self, key: Option<&K>) -> impl Iterator<Item = &K> + use<'_, K> {
        self.first().filter(|first| Some(*first) > key).into_iter().chain(self.rest.after(key).map(|(key, ())| key))
    }

    /// The highest key that is lower than `key`.
    pub fn last_before(&self, key: &K) -> Option<&K> {
        self.rest.last_before(key).or(self.first().filter(|first| *first < key))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;

    #[test]
    fn it_agrees_with_the_standard_set() {
        let (mut rng, mut ours, mut model) = (StdRng::seed_from_u64(1), Fronted::default(), BTreeSet::new());
        for round in 0..4000 {
            // The set grows and drains in turn.
            let (key, member) =
                (rng.random_range(0..30), rng.random_bool(if round / 200 % 2 == 0 { 0.7 } else { 0.05 }));
            ours.set(key, member);
            let _ = if member { model.insert(key) } else { model.remove(&key) };
            if round % 7 == 0 {
                assert_eq!(ours.pop_first(), model.pop_first());
            }
            let probe = rng.random_range(0..30);
            assert_eq!((ours.len(), ours.is_empty(), ours.first()), (model.len(), model.is_empty(), model.first()));
            assert!(ours.after(None).eq(&model) && ours.after(Some(&probe)).eq(model.range(probe + 1..)));
            assert_eq!(ours.last_before(&probe), model.range(..probe).next_back());
        }
    }
}
