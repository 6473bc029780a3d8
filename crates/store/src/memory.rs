//! A store that keeps nothing past its process, for simulations.

use std::{collections::BTreeMap, ops::Range, sync::Arc};

use bytes::Bytes;
use parking_lot::Mutex;

use crate::{Commit, Head, Log, Replay, Store, StoreError};

/// A [`MemoryLog`] for each namespace.
#[derive(Default)]
pub struct MemoryStore(Mutex<BTreeMap<String, Arc<MemoryLog>>>);

impl Store for MemoryStore {
    fn namespaces(&self) -> Result<Vec<String>, StoreError> {
        Ok(self.0.lock().keys().cloned().collect())
    }

    fn open(&self, namespace: &str) -> Result<Arc<dyn Log>, StoreError> {
        Ok(Arc::<MemoryLog>::clone(self.0.lock().entry(namespace.to_owned()).or_default()))
    }

    fn delete(&self, namespace: &str) -> Result<(), StoreError> {
        self.0.lock().remove(namespace);
        Ok(())
    }
}

/// A log that keeps the same contract as those on disk.
#[derive(Default)]
pub struct MemoryLog(Mutex<Contents>);

#[derive(Default)]
struct Contents {
    epoch: u64,
    seq: u64,
    commits: BTreeMap<u64, Vec<u8>>,
    packs: BTreeMap<u64, Bytes>,
}

impl MemoryLog {
    /// The bytes of all commits and packs.
    pub fn size(&self) -> usize {
        let log = self.0.lock();
        log.commits.values().map(Vec::len).chain(log.packs.values().map(Bytes::len)).sum()
    }
}

impl Log for MemoryLog {
    fn load(&self, replay: &mut Replay<'_>) -> Result<Head, StoreError> {
        let mut log = self.0.lock();
        log.epoch += 1;
        for (seq, changes) in &log.commits {
            let damaged = |why| StoreError::Damaged { place: "memory".into(), what: format!("commit {seq} {why}") };
            replay(*seq, changes).map_err(damaged)?;
        }
        Ok(Head { epoch: log.epoch, seq: log.seq })
    }

    fn append(&self, head: Head, commit: &Commit) -> Result<Head, StoreError> {
        let mut log = self.0.lock();
        if head != (Head { epoch: log.epoch, seq: log.seq }) {
            return Err(StoreError::Fenced);
        }
        if let Some(cut) = commit.cut_through {
            log.commits.extract_if(..=cut, |_, _| true).for_each(drop);
        }
        for range in &commit.drop_packs {
            log.packs.extract_if(range.clone(), |_, _| true).for_each(drop);
        }
        for (start, pack) in &commit.packs {
            assert!(log.packs.insert(*start, pack.clone()).is_none(), "two packs start at {start}");
        }
        log.seq += 1;
        log.commits.insert(head.seq + 1, commit.changes.clone());
        Ok(Head { seq: log.seq, ..head })
    }

    fn read(&self, parts: &[Range<u64>]) -> Result<Vec<Option<Vec<u8>>>, StoreError> {
        let log = self.0.lock();
        let find = |part: &Range<u64>| {
            let (start, pack) = log.packs.range(..=part.start).next_back()?;
            pack.get((part.start - start) as usize..(part.end - start) as usize).map(<[u8]>::to_vec)
        };
        Ok(parts.iter().map(find).collect())
    }

    fn room(&self) -> Result<u64, StoreError> {
        Ok(u64::MAX)
    }
}
