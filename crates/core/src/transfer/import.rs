//! Makes the commits of a new log out of records' lines.
//!
//! All but the last commit are marked as provisional, and a log that ends in such a one is wiped when it is loaded. So
//! an import counts wholly or not at all, on any store and wherever it is cut short.

use std::mem;

use anteroom_api::{Id, Json};

use super::{Line, Moment};
use crate::{
    base::Record,
    log::{
        Batch, Blob, Payloads,
        format::{self, HEADER_BYTES, Header},
    },
    state::{HasKind, State},
};

const COMMIT_BYTES: usize = 4 << 20;

/// Takes an export's records line by line, and gives the commits to store.
pub struct Importer {
    moment: Moment,
    changes: Vec<u8>,
    payloads: Payloads,
}

impl Importer {
    pub fn new(moment: Moment) -> Self {
        Self { moment, changes: vec![0; HEADER_BYTES], payloads: Payloads::default() }
    }

    /// The commit that empties a log whose last commit is `seq`.
    pub fn wipe(seq: u64) -> Batch {
        let mut changes = vec![0; HEADER_BYTES];
        Header::default().write(&mut changes);
        let drop_packs = std::iter::once(0..i64::MAX as u64).collect();
        Batch { changes, cut_through: Some(seq), drop_packs, ..Batch::default() }
    }

    /// Takes one record. An error completes the sentence "line 7 ...".
    pub fn read(&mut self, line: &[u8]) -> Result<(), String> {
        let line: Line<'_> = serde_json::from_slice(line).map_err(|error| format!("is not a record: {error}"))?;
        State::read_line(&line, self)
    }

    /// A payload that was lost stays lost.
    pub(super) fn keep(&mut self, payload: Option<&Json>) -> Blob {
        match payload {
            Some(payload) => self.payloads.append(payload),
            None => self.payloads.append_lost(),
        }
    }

    pub(super) fn save<R: Record + HasKind>(&mut self, id: Id, version: Id, record: &R) -> Result<(), String> {
        if id.max(version) > self.moment.last_id {
            return Err("has an id or version above the `last_id` of the first line".to_owned());
        }
        format::write_record(&mut self.changes, R::KIND, id, version, record);
        Ok(())
    }

    /// Whether it is time for [`Self::provisional`].
    pub fn is_full(&self) -> bool {
        self.changes.len() + self.payloads.gathered_bytes() >= COMMIT_BYTES
    }

    /// What has gathered, as a commit that does not count yet.
    pub fn provisional(&mut self) -> Batch {
        self.seal(true)
    }

    /// The commit that makes all those before it count.
    pub fn finish(mut self) -> Batch {
        self.seal(false)
    }

    fn seal(&mut self, is_provisional: bool) -> Batch {
        let mut changes = mem::replace(&mut self.changes, vec![0; HEADER_BYTES]);
        let Moment { last_id: Id(last_id), clock_skew_micros: skew_micros, .. } = self.moment;
        Header { last_id, payload_end: self.payloads.end(), skew_micros, is_provisional }.write(&mut changes);
        Batch { changes, packs: self.payloads.take_packs(), ..Batch::default() }
    }
}
