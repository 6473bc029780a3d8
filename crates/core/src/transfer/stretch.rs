//! Some records of a snapshot. They are copied under the lock as they would be stored, and turned into text outside it.

use std::collections::VecDeque;

use anteroom_api::{Id, Json};

use crate::{
    base::{KeptFiles, Record, STEP_RECORDS},
    log::{
        Blob, Pin,
        format::{self, Reader},
    },
    state::{HasKind, State},
};

/// About how many bytes of payloads are read and held at once.
const PAYLOAD_BYTES: usize = 1 << 20;

/// The records that one step of a snapshot took.
#[derive(Default)]
pub struct Stretch {
    changes: Vec<u8>,
    /// Each record's end in `changes`, and how many of `blobs` are its own.
    records: VecDeque<(usize, usize)>,
    /// Where the first of `records` starts.
    start: usize,
    blobs: VecDeque<Blob>,
    payload_bytes: usize,
    /// Keeps the cleaner from deleting the payloads.
    _pin: Option<Pin>,
}

/// A few records of a [`Stretch`], whose payloads fit in memory together.
pub struct Portion<'a> {
    changes: &'a [u8],
    pub blobs: Vec<Blob>,
}

impl Stretch {
    pub(crate) fn pinned(self, pin: Pin) -> Self {
        Self { _pin: Some(pin), ..self }
    }

    pub(crate) fn add<R: Record + HasKind>(&mut self, id: Id, version: Id, record: &mut R) {
        format::write_record(&mut self.changes, R::KIND, id, version, record);
        let before = self.blobs.len();
        record.blobs(&mut |blob| {
            if *blob != Blob::NULL {
                self.blobs.push_back(*blob);
                self.payload_bytes += blob.len();
            }
        });
        self.records.push_back((self.changes.len(), self.blobs.len() - before));
    }

    pub(super) fn is_full(&self) -> bool {
        self.records.len() >= STEP_RECORDS || self.payload_bytes >= PAYLOAD_BYTES
    }

    pub(super) fn weight(&self) -> usize {
        self.changes.len() + self.records.len() * size_of::<(usize, usize)>() + self.blobs.len() * size_of::<Blob>()
    }

    pub fn next_portion(&mut self) -> Option<Portion<'_>> {
        let (start, mut blobs, mut bytes) = (self.start, Vec::new(), 0);
        while bytes < PAYLOAD_BYTES
            && let Some((end, count)) = self.records.pop_front()
        {
            self.start = end;
            blobs.extend(self.blobs.drain(..count).inspect(|blob| bytes += blob.len()));
        }
        (self.start > start).then(|| Portion { changes: &self.changes[start..self.start], blobs })
    }
}

/// What is worth knowing of a record that has been written as a line.
pub struct Written {
    pub table: &'static str,
    pub id: Id,
    /// Whether a payload of it failed its checksum.
    pub is_damaged: bool,
    pub files: Option<KeptFiles>,
}

impl Portion<'_> {
    /// Appends a line of JSON for each record. `payloads` are the bytes of [`Self::blobs`], where they could be read.
    pub fn write(self, payloads: Vec<Option<Vec<u8>>>, lines: &mut Vec<u8>, mut each: impl FnMut(Written)) {
        let verify = |(blob, bytes): (&Blob, Option<Vec<u8>>)| -> Option<Json> { blob.verify(bytes?) };
        let (mut payloads, mut reader) = (self.blobs.iter().zip(payloads).map(verify), Reader(self.changes));
        while let Ok(Some((kind, id, Some(version)))) = reader.change() {
            each(State::write_line(kind, id, version, &mut reader, &mut payloads, lines));
        }
    }
}
