//! The ordered map under every table and index: a B+ tree that counts its entries.
//!
//! The standard tree leaves its nodes half empty when keys arrive in order, as ids do, and cannot say how many keys lie
//! before one. This one keeps its leaves tight, knows each key's rank, and costs two words while it is empty.

mod node;

use std::mem;

use self::node::{Child, Inserted, Node, Place, child_for};

pub struct Sorted<K, V = ()> {
    root: Option<Box<Node<K, V>>>,
    len: usize,
}

impl<K, V> Default for Sorted<K, V> {
    fn default() -> Self {
        Self { root: None, len: 0 }
    }
}

impl<K: Ord + Clone> Sorted<K> {
    /// Adds the key if `member`, and otherwise removes it.
    pub fn set(&mut self, key: K, member: bool) {
        self.put(key, member.then_some(()));
    }

    pub fn pop_first(&mut self) -> Option<K> {
        let key = self.first_key()?.clone();
        self.remove(&key).map(|()| key)
    }
}

impl<K: Ord + Clone, V> Sorted<K, V> {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn get(&self, key: &K) -> Option<&V> {
        let mut node = self.root.as_deref()?;
        loop {
            match node {
                Node::Leaf { keys, values } => return values.get(keys.binary_search(key).ok()?),
                Node::Branch { bounds, children } => node = &children[child_for(bounds, key)].node,
            }
        }
    }

    pub fn get_mut(&mut self, key: &K) -> Option<&mut V> {
        let mut node = self.root.as_deref_mut()?;
        loop {
            match node {
                Node::Leaf { keys, values } => return values.get_mut(keys.binary_search(key).ok()?),
                Node::Branch { bounds, children } => node = &mut children[child_for(bounds, key)].node,
            }
        }
    }

    /// How many keys are lower than `key`.
    pub fn rank(&self, key: &K) -> usize {
        let Some(mut node) = self.root.as_deref() else { return 0 };
        let mut rank = 0;
        loop {
            match node {
                Node::Leaf { keys, .. } => return rank + keys.partition_point(|other| other < key),
                Node::Branch { bounds, children } => {
                    let place = child_for(bounds, key);
                    rank += children[..place].iter().map(|child| child.len).sum::<usize>();
                    node = &children[place].node;
                }
            }
        }
    }

    /// Inserts the value if there is one, and otherwise removes the key.
    pub fn put(&mut self, key: K, value: Option<V>) {
        match value {
            Some(value) => self.insert(key, value),
            None => self.remove(&key),
        };
    }

    pub fn insert(&mut self, key: K, value: V) -> Option<V> {
        let root = self.root.get_or_insert_with(|| Box::new(Node::empty()));
        match root.insert(key, value, true) {
            Inserted::Replaced(old) => return Some(old),
            Inserted::Added => {}
            Inserted::Split(bound, upper) => {
                let lower = Child { len: self.len + 1 - upper.len, node: mem::replace(&mut **root, Node::empty()) };
                **root = Node::Branch { bounds: vec![bound], children: vec![lower, upper] };
            }
        }
        self.len += 1;
        None
    }

    pub fn remove(&mut self, key: &K) -> Option<V> {
        let root = self.root.as_deref_mut()?;
        let value = root.remove(key)?;
        self.len -= 1;
        while let Node::Branch { children, .. } = root
            && children.len() <= 1
        {
            *root = children.pop().map_or_else(Node::empty, |child| child.node);
        }
        Some(value)
    }

    /// Moves the value of `old`, which must be there, to the key `new`.
    pub fn rekey(&mut self, old: &K, new: K) {
        if let Some(Node::Leaf { keys, .. }) = self.root.as_deref_mut()
            && let [only] = &mut keys[..]
        {
            *only = new;
        } else {
            let value = self.remove(old).expect("only a key that is there is moved");
            self.insert(new, value);
        }
    }

    /// The root, unless it is empty. Its length is at hand, and it may not be in the processor's cache.
    fn filled_root(&self) -> Option<&Node<K, V>> {
        self.root.as_deref().filter(|_| self.len > 0)
    }

    pub fn first(&self) -> Option<(&K, &V)> {
        let mut node = self.filled_root()?;
        loop {
            match node {
                Node::Leaf { keys, values } => return keys.first().zip(values.front()),
                Node::Branch { children, .. } => node = &children[0].node,
            }
        }
    }

    pub fn first_key(&self) -> Option<&K> {
        self.first().map(|(key, _)| key)
    }

    /// The highest key that is lower than `key`.
    pub fn last_before(&self, key: &K) -> Option<&K> {
        self.root.as_deref()?.last_before(key)
    }

    pub fn iter(&self) -> Iter<'_, K, V> {
        self.skipping(|_| false)
    }

    pub fn keys(&self) -> impl Iterator<Item = &K> {
        self.iter().map(|(key, _)| key)
    }

    /// The entries above `key`, or all of them.
    pub fn after(&self, key: Option<&K>) -> Iter<'_, K, V> {
        self.skipping(|other| Some(other) <= key)
    }

    /// The entries from the first key that `skip` does not hold for. It must hold for a lower part of the key order.
    pub fn skipping(&self, skip: impl Fn(&K) -> bool) -> Iter<'_, K, V> {
        Iter { tree: self, at: self.filled_root().and_then(|root| root.seek(&skip)) }
    }

    /// Visits the next few entries above `key`: those that share a leaf. Returns the last, or `None` at the end.
    pub fn visit_leaf_after(&mut self, key: Option<&K>, mut visit: impl FnMut(&K, &mut V)) -> Option<K> {
        let first = self.after(key).next()?.0.clone();
        let mut node = self.root.as_deref_mut()?;
        loop {
            match node {
                Node::Leaf { keys, values } => {
                    let place = keys.partition_point(|other| *other < first);
                    keys[place..].iter().zip(values.range_mut(place..)).for_each(|(key, value)| visit(key, value));
                    return keys.last().cloned();
                }
                Node::Branch { bounds, children } => node = &mut children[child_for(bounds, &first)].node,
            }
        }
    }

    pub fn for_each_mut(&mut self, mut visit: impl FnMut(&K, &mut V)) {
        let mut last = self.visit_leaf_after(None, &mut visit);
        while last.is_some() {
            last = self.visit_leaf_after(last.as_ref(), &mut visit);
        }
    }
}

pub struct Iter<'a, K, V> {
    tree: &'a Sorted<K, V>,
    at: Option<Place<'a, K, V>>,
}

impl<'a, K: Ord + Clone, V> Iterator for Iter<'a, K, V> {
    type Item = (&'a K, &'a V);

    fn next(&mut self) -> Option<Self::Item> {
        let (keys, _, place) = self.at?;
        if place == keys.len() {
            self.at = self.tree.after(keys.last()).at;
        }
        let (keys, values, place) = self.at?;
        self.at = Some((keys, values, place + 1));
        Some((&keys[place], &values[place]))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;

    use super::Sorted;

    proptest! {
        #![proptest_config(crate::tests::seeded(64))]

        #[test]
        fn it_agrees_with_the_standard_map(runs in prop::collection::vec((any::<bool>(), 0..600u32, 1..120u32, 1..4usize), 1..40)) {
            let (mut sorted, mut model) = (Sorted::default(), BTreeMap::new());
            for (adds, start, length, stride) in runs {
                for key in (start..start + length).step_by(stride) {
                    if adds {
                        prop_assert_eq!(sorted.insert(key, start), model.insert(key, start));
                    } else {
                        prop_assert_eq!(sorted.remove(&key), model.remove(&key));
                    }
                }
                prop_assert_eq!(sorted.len(), model.len());
                prop_assert_eq!(sorted.first(), model.first_key_value());
                prop_assert!(sorted.iter().eq(model.iter()));
                for key in [start / 2, start, start + length] {
                    prop_assert_eq!(sorted.get(&key), model.get(&key));
                    prop_assert_eq!(sorted.rank(&key), model.range(..key).count());
                    prop_assert!(sorted.after(Some(&key)).eq(model.range(key + 1..)));
                }
            }
        }
    }
}
