//! A log in memory, which does what a store does with a batch.

use std::collections::BTreeMap;

use crate::{Batch, Blob};

#[derive(Default)]
pub struct Disk {
    pub commits: BTreeMap<u64, Vec<u8>>,
    pub packs: BTreeMap<u64, Vec<u8>>,
    /// Commits ever appended.
    pub seq: u64,
}

impl Disk {
    pub fn store(&mut self, batch: Batch) {
        if !batch.changes.is_empty() {
            if let Some(cut) = batch.cut_through {
                self.commits = self.commits.split_off(&(cut + 1));
            }
            for range in batch.drop_packs {
                self.packs.extract_if(range, |_, _| true).for_each(drop);
            }
            self.seq += 1;
            self.commits.insert(self.seq, batch.changes);
            for (start, pack) in batch.packs {
                assert!(self.packs.insert(start, pack).is_none(), "two packs start at {start}");
            }
        }
        batch.answers.into_iter().for_each(|answer| answer());
    }

    pub fn read(&self, blob: Blob) -> Option<Vec<u8>> {
        let range = blob.range();
        let (start, pack) = self.packs.range(..=range.start).next_back()?;
        pack.get((range.start - start) as usize..(range.end - start) as usize).map(<[u8]>::to_vec)
    }

    /// The bytes of commits, and of packs.
    pub fn bytes(&self) -> (u64, u64) {
        let sum = |rows: &BTreeMap<u64, Vec<u8>>| rows.values().map(|row| row.len() as u64).sum();
        (sum(&self.commits), sum(&self.packs))
    }
}
