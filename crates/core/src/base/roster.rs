//! The ids of a queue's, mailbox's or pool's records, by state: what counts and lists are made from.

use anteroom_api::Id;

use super::{Fronted, Sorted};

/// States are numbered below `STATES`, as an enum's variants are.
pub struct Roster<const STATES: usize>([Fronted<Id>; STATES]);

impl<const STATES: usize> Default for Roster<STATES> {
    fn default() -> Self {
        Self(std::array::from_fn(|_| Fronted::default()))
    }
}

impl<const STATES: usize> Roster<STATES> {
    pub fn set(&mut self, state: usize, id: Id, member: bool) {
        self.0[state].set(id, member);
    }

    pub fn count(&self, state: usize) -> u64 {
        self.0[state].len() as u64
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(Fronted::is_empty)
    }

    /// Like [`Self::ids`], downwards from below `before`.
    pub fn ids_before<F: Fn(usize) -> bool>(
        &self,
        wanted: F,
        before: Option<Id>,
    ) -> impl Iterator<Item = Id> + use<'_, STATES, F> {
        let below = move |id: &Id| {
            (0..STATES).filter(|state| wanted(*state)).filter_map(|state| self.0[state].last_before(id)).max().copied()
        };
        std::iter::successors(below(&before.unwrap_or(Id(u64::MAX))), below)
    }

    /// The ids above `after`, in order, that are in one of the states that `wanted` holds for.
    pub fn ids<F: Fn(usize) -> bool>(
        &self,
        wanted: F,
        after: Option<Id>,
    ) -> impl Iterator<Item = Id> + use<'_, STATES, F> {
        let mut states: [_; STATES] = std::array::from_fn(|state| {
            (wanted(state) && !self.0[state].is_empty()).then(|| self.0[state].after(after.as_ref()).peekable())
        });
        std::iter::from_fn(move || {
            let heads = states.iter_mut().flatten().filter_map(|ids| Some((**ids.peek()?, ids)));
            let (id, ids) = heads.min_by_key(|(id, _)| *id)?;
            ids.next();
            Some(id)
        })
    }
}

/// The ids above `after` that an index of `(key, id)` pairs has under `key`.
pub fn ids_under<'a, K: Ord + Clone>(
    index: &'a Sorted<(K, Id)>,
    key: &'a K,
    after: Option<Id>,
) -> impl Iterator<Item = Id> + 'a {
    let entries = index.skipping(|(other, id)| (other, Some(*id)) <= (key, after));
    entries.map(|(entry, ())| entry).take_while(move |(other, _)| other == key).map(|(_, id)| *id)
}

/// Like [`ids_under`], downwards from below `before`.
pub fn ids_under_before<'a, K: Ord + Clone>(
    index: &'a Sorted<(K, Id)>,
    key: &'a K,
    before: Option<Id>,
) -> impl Iterator<Item = Id> + 'a {
    let below = move |id: &Id| index.last_before(&(key.clone(), *id)).filter(|(own, _)| own == key).map(|(_, id)| *id);
    std::iter::successors(below(&before.unwrap_or(Id(u64::MAX))), below)
}
