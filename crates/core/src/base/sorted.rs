//! The ordered map under every table and index: a B+ tree that counts its entries.
//!
//! The standard tree leaves its nodes half empty when keys arrive in order, as ids do, and cannot say how many keys lie
//! before one. This one keeps its leaves tight, knows each key's rank, and costs two words while it is empty.

use std::{collections::VecDeque, mem};

/// The most entries in a leaf, and the most children of a branch.
const WIDTH: usize = if cfg!(test) { 8 } else { 64 };

pub struct Sorted<K, V = ()> {
    root: Option<Box<Node<K, V>>>,
    len: usize,
}

enum Node<K, V> {
    /// Values are apart from keys so that a search reads little memory, and mostly leave from the front.
    Leaf { keys: Vec<K>, values: VecDeque<V> },
    /// `bounds[i]` is above every key in `children[i]`, and no higher than any in `children[i + 1]`.
    Branch { bounds: Vec<K>, children: Vec<Child<K, V>> },
}

struct Child<K, V> {
    len: usize,
    node: Node<K, V>,
}

enum Inserted<K, V> {
    Replaced(V),
    Added,
    /// Added, and the node gave its upper part away.
    Split(K, Child<K, V>),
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

/// Most keys in use are the newest or the oldest, so the children at the ends are tried first.
fn child_for<K: Ord>(bounds: &[K], key: &K) -> usize {
    if bounds.last().is_none_or(|last| last <= key) {
        bounds.len()
    } else if *key < bounds[0] {
        0
    } else {
        bounds.partition_point(|bound| bound <= key)
    }
}

fn fitted<T>(items: impl ExactSizeIterator<Item = T>) -> Vec<T> {
    let mut fitted = Vec::with_capacity(items.len());
    fitted.extend(items);
    fitted
}

type Place<'a, K, V> = (&'a [K], &'a VecDeque<V>, usize);

impl<K: Ord + Clone, V> Node<K, V> {
    fn empty() -> Self {
        Self::Leaf { keys: Vec::new(), values: VecDeque::new() }
    }

    fn width(&self) -> usize {
        match self {
            Self::Leaf { keys, .. } => keys.len(),
            Self::Branch { children, .. } => children.len(),
        }
    }

    fn seek(&self, skip: &impl Fn(&K) -> bool) -> Option<Place<'_, K, V>> {
        match self {
            Self::Leaf { keys, values } => {
                Some((&keys[..], values, keys.partition_point(skip))).filter(|(keys, _, place)| *place < keys.len())
            }
            Self::Branch { bounds, children } => {
                children[bounds.partition_point(skip)..].iter().find_map(|child| child.node.seek(skip))
            }
        }
    }

    fn last_before(&self, key: &K) -> Option<&K> {
        match self {
            Self::Leaf { keys, .. } => keys[..keys.partition_point(|other| other < key)].last(),
            Self::Branch { bounds, children } => {
                children[..=child_for(bounds, key)].iter().rev().find_map(|child| child.node.last_before(key))
            }
        }
    }

    /// `is_last` says that no node lies to the right of this one.
    fn insert(&mut self, key: K, value: V, is_last: bool) -> Inserted<K, V> {
        match self {
            Self::Leaf { keys, values } => {
                let found = if keys.last() < Some(&key) { Err(keys.len()) } else { keys.binary_search(&key) };
                let place = match found {
                    Ok(place) => return Inserted::Replaced(mem::replace(&mut values[place], value)),
                    Err(place) => place,
                };
                if is_last && place == WIDTH {
                    // Keys are arriving in order: this leaf stays full, and the next will fill.
                    let (mut keys, mut values) = (Vec::with_capacity(WIDTH), VecDeque::with_capacity(WIDTH));
                    keys.push(key.clone());
                    values.push_back(value);
                    return Inserted::Split(key, Child { len: 1, node: Self::Leaf { keys, values } });
                }
                if keys.len() == keys.capacity() {
                    let more = 1 + keys.len() / 8;
                    keys.reserve_exact(more);
                    values.reserve_exact(more);
                }
                keys.insert(place, key);
                values.insert(place, value);
            }
            Self::Branch { bounds, children } => {
                let place = child_for(bounds, &key);
                let child = &mut children[place];
                match child.node.insert(key, value, is_last && place == bounds.len()) {
                    Inserted::Replaced(old) => return Inserted::Replaced(old),
                    Inserted::Added => child.len += 1,
                    Inserted::Split(bound, upper) => {
                        child.len = child.len + 1 - upper.len;
                        bounds.insert(place, bound);
                        children.insert(place + 1, upper);
                    }
                }
            }
        }
        if self.width() > WIDTH { self.split() } else { Inserted::Added }
    }

    fn split(&mut self) -> Inserted<K, V> {
        let (bound, upper) = match self {
            Self::Leaf { keys, values } => {
                let (keys, values) = (keys.split_off(WIDTH / 2), values.split_off(WIDTH / 2));
                (keys[0].clone(), Child { len: keys.len(), node: Self::Leaf { keys, values } })
            }
            Self::Branch { bounds, children } => {
                let (upper_bounds, children) = (bounds.split_off(WIDTH / 2), children.split_off(WIDTH / 2));
                let len = children.iter().map(|child| child.len).sum();
                let bound = bounds.pop().expect("a full branch has bounds");
                (bound, Child { len, node: Self::Branch { bounds: upper_bounds, children } })
            }
        };
        self.shrink();
        Inserted::Split(bound, upper)
    }

    /// Moves to allocations that fit. The allocator would keep a block that is merely told to halve.
    fn shrink(&mut self) {
        match self {
            Self::Leaf { keys, values } => (*keys, *values) = (fitted(keys.drain(..)), fitted(values.drain(..)).into()),
            Self::Branch { bounds, children } => {
                (*bounds, *children) = (fitted(bounds.drain(..)), fitted(children.drain(..)));
            }
        }
    }

    fn remove(&mut self, key: &K) -> Option<V> {
        match self {
            Self::Leaf { keys, values } => {
                let place = if keys.first() == Some(key) { 0 } else { keys.binary_search(key).ok()? };
                keys.remove(place);
                let value = values.remove(place);
                // A leaf that is drained from its front will soon be gone.
                if place > 0 && keys.len() * 2 + 8 < keys.capacity() {
                    self.shrink();
                }
                value
            }
            Self::Branch { bounds, children } => {
                let place = child_for(bounds, key);
                let value = children[place].node.remove(key)?;
                children[place].len -= 1;
                if children[place].len == 0 {
                    children.remove(place);
                    if !bounds.is_empty() {
                        bounds.remove(place.saturating_sub(1));
                    }
                } else if children[place].node.width() <= WIDTH / 4 && !bounds.is_empty() {
                    let lower = place.saturating_sub(1);
                    if children[lower].node.width() + children[lower + 1].node.width() <= WIDTH * 3 / 4 {
                        let upper = children.remove(lower + 1);
                        children[lower].len += upper.len;
                        children[lower].node.absorb(bounds.remove(lower), upper.node);
                    }
                }
                Some(value)
            }
        }
    }

    fn absorb(&mut self, bound: K, upper: Self) {
        match (&mut *self, upper) {
            (Self::Leaf { keys, values }, Self::Leaf { keys: more_keys, values: more_values }) => {
                keys.extend(more_keys);
                values.extend(more_values);
            }
            (Self::Branch { bounds, children }, Self::Branch { bounds: more_bounds, children: more_children }) => {
                bounds.push(bound);
                bounds.extend(more_bounds);
                children.extend(more_children);
            }
            _ => unreachable!("neighbours are of one height"),
        }
        self.shrink();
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
