//! The newest payload packs, under a byte budget.
//!
//! Most payloads are read once, soon after they were written. So packs enter when they are committed, never when they
//! are read, and the oldest leave first.

use std::collections::{BTreeMap, VecDeque};

use anteroom_core::Blob;
use bytes::Bytes;
use parking_lot::RwLock;

/// What an entry costs besides its bytes.
const ENTRY_BYTES: usize = 128;

/// The load that wrote a pack, and its position.
type Key = (u64, u64);

pub struct RecentPacks {
    budget: usize,
    inner: RwLock<Inner>,
}

#[derive(Default)]
struct Inner {
    packs: BTreeMap<Key, Bytes>,
    by_age: VecDeque<Key>,
    bytes: usize,
}

impl RecentPacks {
    pub fn new(budget: usize) -> Self {
        Self { budget, inner: RwLock::default() }
    }

    pub fn add(&self, load: u64, packs: Vec<(u64, Bytes)>) {
        let mut inner = self.inner.write();
        for (start, pack) in packs {
            inner.bytes += pack.len() + ENTRY_BYTES;
            inner.by_age.push_back((load, start));
            inner.packs.insert((load, start), pack);
        }
        while inner.bytes > self.budget
            && let Some(oldest) = inner.by_age.pop_front()
        {
            inner.bytes -= inner.packs.remove(&oldest).map_or(0, |pack| pack.len() + ENTRY_BYTES);
        }
    }

    pub fn read(&self, load: u64, blobs: impl Iterator<Item = Blob>) -> Vec<Option<Vec<u8>>> {
        let inner = self.inner.read();
        // Neighbours mostly share a pack.
        let mut last = None;
        let find = |blob: Blob| {
            let range = blob.range();
            let part = |(&(_, start), pack): (&Key, &Bytes)| {
                pack.get(range.start.checked_sub(start)? as usize..(range.end - start) as usize).map(<[u8]>::to_vec)
            };
            last.and_then(part).or_else(|| {
                last = inner.packs.range((load, 0)..=(load, range.start)).next_back();
                last.and_then(part)
            })
        };
        blobs.map(find).collect()
    }
}
