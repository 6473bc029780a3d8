//! The nodes of the tree: how they grow, split, shrink and merge.

use std::{collections::VecDeque, mem};

/// The most entries in a leaf, and the most children of a branch.
const WIDTH: usize = if cfg!(test) { 8 } else { 64 };

pub enum Node<K, V> {
    /// Values are apart from keys so that a search reads little memory, and mostly leave from the front.
    Leaf { keys: Vec<K>, values: VecDeque<V> },
    /// `bounds[i]` is above every key in `children[i]`, and no higher than any in `children[i + 1]`.
    Branch { bounds: Vec<K>, children: Vec<Child<K, V>> },
}

pub struct Child<K, V> {
    pub len: usize,
    pub node: Node<K, V>,
}

pub enum Inserted<K, V> {
    Replaced(V),
    Added,
    /// Added, and the node gave its upper part away.
    Split(K, Child<K, V>),
}

/// Most keys in use are the newest or the oldest, so the children at the ends are tried first.
pub fn child_for<K: Ord>(bounds: &[K], key: &K) -> usize {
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

pub type Place<'a, K, V> = (&'a [K], &'a VecDeque<V>, usize);

impl<K: Ord + Clone, V> Node<K, V> {
    pub fn empty() -> Self {
        Self::Leaf { keys: Vec::new(), values: VecDeque::new() }
    }

    fn width(&self) -> usize {
        match self {
            Self::Leaf { keys, .. } => keys.len(),
            Self::Branch { children, .. } => children.len(),
        }
    }

    pub fn seek(&self, skip: &impl Fn(&K) -> bool) -> Option<Place<'_, K, V>> {
        match self {
            Self::Leaf { keys, values } => {
                Some((&keys[..], values, keys.partition_point(skip))).filter(|(keys, _, place)| *place < keys.len())
            }
            Self::Branch { bounds, children } => {
                children[bounds.partition_point(skip)..].iter().find_map(|child| child.node.seek(skip))
            }
        }
    }

    pub fn last_before(&self, key: &K) -> Option<&K> {
        match self {
            Self::Leaf { keys, .. } => keys[..keys.partition_point(|other| other < key)].last(),
            Self::Branch { bounds, children } => {
                children[..=child_for(bounds, key)].iter().rev().find_map(|child| child.node.last_before(key))
            }
        }
    }

    /// `is_last` says that no node lies to the right of this one.
    pub fn insert(&mut self, key: K, value: V, is_last: bool) -> Inserted<K, V> {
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

    pub fn remove(&mut self, key: &K) -> Option<V> {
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
