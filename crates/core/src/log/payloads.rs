//! Payloads: one endless stream of bytes, of which records keep parts alive.
//!
//! The stream is counted in segments. A payload never crosses into the next one unless it has its segment to itself,
//! so a segment can be deleted as soon as nothing in it is live, wherever it lies.

use std::{
    collections::VecDeque,
    mem,
    ops::Range,
    sync::{Arc, Weak},
};

use anteroom_api::Json;
use minicbor::{Decode, Encode};
use serde_json::value::RawValue;

use super::Usage;
use crate::base::Sorted;

/// Part of the stored format: packs are deleted by the segment in which they start.
const SEGMENT_BYTES: u64 = 64 << 10;

/// Where a payload lies in the stream. Any number of records may share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode)]
pub struct Blob {
    #[n(0)]
    at: u64,
    #[n(1)]
    len: u32,
    /// Kept in the record, so that neither changed bytes nor another payload's can pass.
    #[n(2)]
    checksum: u32,
}

impl Blob {
    /// JSON's `null`, which takes no room.
    pub(crate) const NULL: Self = Self { at: 0, len: 0, checksum: 0 };

    /// Stands for a payload that is at hand, by its place among those.
    pub(crate) fn stand_in(place: usize) -> Self {
        Self { at: place as u64, len: u32::MAX, checksum: 0 }
    }

    /// Undoes [`Self::stand_in`]. Any other blob has a place at which there is nothing.
    pub(crate) fn place(self) -> usize {
        if self.len == u32::MAX { self.at as usize } else { usize::MAX }
    }

    pub fn range(self) -> Range<u64> {
        self.at..self.at.saturating_add(self.len.into())
    }

    pub(crate) fn len(self) -> usize {
        self.len as usize
    }

    /// The length and checksum, unless it is `null`.
    pub(crate) fn digest(self) -> Option<(u32, u32)> {
        (self != Self::NULL).then_some((self.len, self.checksum))
    }

    pub(crate) fn digest_of(bytes: &[u8]) -> (u32, u32) {
        (bytes.len() as u32, crc32fast::hash(bytes))
    }

    pub(super) fn segment(self) -> u64 {
        self.at / SEGMENT_BYTES
    }

    /// The payload, if these are its bytes.
    pub(crate) fn verify(self, bytes: Vec<u8>) -> Option<Json> {
        let text = String::from_utf8(bytes).ok().filter(|text| crc32fast::hash(text.as_bytes()) == self.checksum)?;
        #[expect(unsafe_code, reason = "parsing each payload a second time costs more than reading it")]
        // SAFETY: a checksum is only ever taken of the text of a `Json`, which is one value with nothing around it.
        Some(unsafe { RawValue::from_string_unchecked(text) }.into())
    }
}

/// While one exists, no payload that was live when it was taken is deleted.
pub struct Pin(#[expect(dead_code, reason = "only its existence counts")] Arc<()>);

#[derive(Default)]
pub struct Payloads {
    /// Where the next payload goes.
    end: u64,
    /// The packs of the commit that is being gathered.
    packs: Vec<(u64, Vec<u8>)>,
    segments: Sorted<u64, Usage>,
    usage: Usage,
    /// Segments that may hold nothing live.
    emptied: Vec<u64>,
    /// What the answers since the last burial pin.
    era: Arc<()>,
    /// Dead parts of the stream, each waiting for the answers that were made before it died.
    graves: VecDeque<(Weak<()>, Vec<Range<u64>>)>,
}

impl Payloads {
    pub fn end(&self) -> u64 {
        self.end
    }

    /// Leaves out the open segment, which the cleaner cannot empty.
    pub fn usage(&self) -> Usage {
        let open = self.segments.get(&(self.end / SEGMENT_BYTES)).map_or(0, |segment| segment.bytes);
        Usage { bytes: self.usage.bytes - open, live: self.usage.live }
    }

    pub fn pin(&self) -> Pin {
        Pin(Arc::clone(&self.era))
    }

    pub fn append(&mut self, value: &Json) -> Blob {
        if value.is_null() {
            return Blob::NULL;
        }
        let bytes = value.as_str().as_bytes();
        let (len, checksum) = Blob::digest_of(bytes);
        Blob { at: self.write(bytes), len, checksum }
    }

    /// A payload that never passes its check.
    pub fn append_lost(&mut self) -> Blob {
        Blob { at: self.write(b"?"), len: 1, checksum: !crc32fast::hash(b"?") }
    }

    /// Copies a live payload to the end of the stream. The checksum goes with it, so damage is never made good.
    pub fn relocate(&mut self, blob: Blob, bytes: &[u8]) -> Blob {
        let copy = Blob { at: self.write(bytes), ..blob };
        self.hold(copy);
        self.release(blob);
        copy
    }

    fn write(&mut self, bytes: &[u8]) -> u64 {
        let len = bytes.len() as u64;
        if self.end % SEGMENT_BYTES + len >= SEGMENT_BYTES {
            self.close_segment();
        }
        let at = self.end;
        match self.packs.last_mut() {
            Some((_, pack)) if !at.is_multiple_of(SEGMENT_BYTES) => pack.extend_from_slice(bytes),
            _ => self.packs.push((at, bytes.to_vec())),
        }
        self.count(at / SEGMENT_BYTES, Usage { bytes: len, live: 0 });
        self.end += len;
        if len >= SEGMENT_BYTES {
            self.emptied.push(at / SEGMENT_BYTES);
            self.close_segment();
        }
        at
    }

    fn close_segment(&mut self) {
        self.emptied.push(self.end / SEGMENT_BYTES);
        self.end = self.end.next_multiple_of(SEGMENT_BYTES);
    }

    /// Adds to a segment and to the whole.
    fn count(&mut self, number: u64, more: Usage) {
        self.usage += more;
        match self.segments.get_mut(&number) {
            Some(segment) => *segment += more,
            None => drop(self.segments.insert(number, more)),
        }
    }

    pub fn hold(&mut self, blob: Blob) {
        if blob != Blob::NULL {
            self.count(blob.segment(), Usage { bytes: 0, live: blob.len.into() });
        }
    }

    pub fn release(&mut self, blob: Blob) {
        if blob == Blob::NULL {
            return;
        }
        let segment = self.segments.get_mut(&blob.segment()).expect("a live payload has its segment");
        segment.live -= u64::from(blob.len);
        self.usage.live -= u64::from(blob.len);
        if segment.live == 0 && blob.segment() < self.end / SEGMENT_BYTES {
            self.emptied.push(blob.segment());
        }
    }

    /// Takes up the stream after a load, once every live payload is held.
    ///
    /// No pack was read, so segments are taken to be full, and whatever lies between them to be left over.
    pub fn resume(&mut self, end: u64) {
        self.end = end.next_multiple_of(SEGMENT_BYTES);
        let (mut gaps, mut from) = (Vec::new(), 0);
        self.segments.for_each_mut(|number, segment| {
            segment.bytes = segment.live.max(SEGMENT_BYTES);
            self.usage.bytes += segment.bytes;
            gaps.push(from..number * SEGMENT_BYTES);
            from = (number + 1) * SEGMENT_BYTES;
        });
        gaps.push(from..self.end);
        gaps.retain(|gap| !gap.is_empty());
        self.graves.extend(gaps.chunks(256).map(|gaps| (Weak::new(), gaps.to_vec())));
    }

    /// The closed segments that are less than two thirds live. Above twice the live bytes, most garbage is in them.
    pub fn sparse_segments(&self) -> impl Iterator<Item = u64> {
        let closed = self.segments.iter().take_while(|(number, _)| **number < self.end / SEGMENT_BYTES);
        closed.filter(|(_, segment)| segment.live * 3 < segment.bytes * 2).map(|(number, _)| *number)
    }

    pub fn gathered_bytes(&self) -> usize {
        self.packs.first().map_or(0, |(start, _)| (self.end - start) as usize)
    }

    pub fn take_packs(&mut self) -> Vec<(u64, Vec<u8>)> {
        mem::take(&mut self.packs)
    }

    /// Whether a commit made now would delete something.
    pub fn can_drop(&self) -> bool {
        self.graves.front().is_some_and(|(answers, _)| answers.strong_count() == 0)
    }

    /// The parts of the stream that the commit being sealed deletes.
    pub fn take_dropped(&mut self) -> Vec<Range<u64>> {
        // Those that die now are left to a later commit, since this one may hold their packs.
        let mut dropped = Vec::new();
        while self.can_drop() && dropped.len() < 256 {
            dropped.extend(self.graves.pop_front().into_iter().flat_map(|(_, ranges)| ranges));
        }
        let mut dead = Vec::new();
        for number in mem::take(&mut self.emptied) {
            if number < self.end / SEGMENT_BYTES && self.segments.get(&number).is_some_and(|segment| segment.live == 0)
            {
                self.usage.bytes -= self.segments.remove(&number).map_or(0, |segment| segment.bytes);
                dead.push(number * SEGMENT_BYTES..(number + 1) * SEGMENT_BYTES);
            }
        }
        if !dead.is_empty() {
            self.graves.push_back((Arc::downgrade(&mem::take(&mut self.era)), dead));
        }
        dropped
    }
}
