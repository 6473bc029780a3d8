//! The effects of the steps since the last commit: changes, payloads, and the answers that wait for them.

use std::{mem, ops::Range};

use anteroom_api::Id;

use super::{
    format::{self, HEADER_BYTES, Header},
    payloads::Payloads,
    spans::{Spans, Stored},
};
use crate::base::{Draft, Kind, Record, Result, draft::Reply};

/// A commit is closed at the first step that takes it past this size, and deletes about as much at most.
const COMMIT_BYTES: usize = 4 << 20;

/// Sends one call's outcome.
pub type Answer = Box<dyn FnOnce() + Send>;

/// One commit for the store, with the answers to send once it is durable.
#[derive(Default)]
pub struct Batch {
    /// Empty if the answers only wait for the commits before.
    pub changes: Vec<u8>,
    /// Each with its position in the payload stream.
    pub packs: Vec<(u64, Vec<u8>)>,
    /// The commits up to this one are no longer needed.
    pub cut_through: Option<u64>,
    /// Nor are the packs that start in these ranges.
    pub drop_packs: Vec<Range<u64>>,
    pub answers: Vec<Answer>,
}

pub struct Journal {
    pub last_id: u64,
    pub spans: Spans,
    pub payloads: Payloads,
    /// Bytes of changes written since the load.
    written: u64,
    seq: u64,
    skew_micros: i64,
    /// The skew in the last commit.
    stored_skew_micros: i64,
    changes: Vec<u8>,
    answers: Vec<Answer>,
    /// Those of calls that had parked. They go out last: the others' callers are in mid-stride, and their next calls can
    /// then be stored while these are written.
    late_answers: Vec<Answer>,
    sealed: Vec<Batch>,
}

impl Journal {
    pub fn new(slack: u64) -> Self {
        Self {
            last_id: 0,
            // The open span cannot be cut, so it has to fit well within the slack.
            spans: Spans::new((slack / 4).min(256 << 10)),
            payloads: Payloads::default(),
            written: 0,
            seq: 0,
            skew_micros: 0,
            stored_skew_micros: 0,
            changes: vec![0; HEADER_BYTES],
            answers: Vec::new(),
            late_answers: Vec::new(),
            sealed: Vec::new(),
        }
    }

    /// Counts a commit that has been replayed.
    pub fn replayed(&mut self, seq: u64, header: &Header, bytes: usize) {
        (self.seq, self.last_id) = (seq, header.last_id);
        (self.skew_micros, self.stored_skew_micros) = (header.skew_micros, header.skew_micros);
        self.spans.end_commit(seq, bytes);
    }

    /// A step of the wall clock is committed at once: after a restart it would pass for time gone by.
    pub fn note_skew(&mut self, skew_micros: i64) {
        self.skew_micros = skew_micros;
    }

    pub fn save(&mut self, kind: Kind, id: Id, version: Id, record: &impl Record) -> Stored {
        let start = self.changes.len();
        format::write_record(&mut self.changes, kind, id, version, record);
        self.spans.hold(self.changes.len() - start)
    }

    pub fn erase(&mut self, kind: Kind, id: Id, stored: Stored) {
        format::write_tombstone(&mut self.changes, kind, id);
        self.spans.release(stored);
    }

    pub fn answer<A: Send + 'static>(&mut self, reply: impl Reply<A>, outcome: Result<Draft<A>>, had_parked: bool) {
        let answers = if had_parked { &mut self.late_answers } else { &mut self.answers };
        answers.push(Box::new(move || reply(outcome)));
    }

    /// A count of everything appended, by which the cleaner paces itself.
    pub fn appended(&self) -> u64 {
        self.written + (self.changes.len() - HEADER_BYTES) as u64 + self.payloads.end()
    }

    /// Whether anything waits to be stored.
    pub fn has_writes(&self) -> bool {
        !self.sealed.is_empty() || self.needs_commit()
    }

    fn needs_commit(&self) -> bool {
        let has_stepped = self.skew_micros != self.stored_skew_micros;
        self.changes.len() > HEADER_BYTES || self.spans.can_cut() || self.payloads.can_drop() || has_stepped
    }

    /// How many full commits wait for the store.
    pub fn sealed_commits(&self) -> usize {
        self.sealed.len()
    }

    pub fn has_answers(&self) -> bool {
        self.gathered_answers() > 0
    }

    pub fn gathered_answers(&self) -> usize {
        self.answers.len() + self.late_answers.len()
    }

    pub fn gathered_bytes(&self) -> usize {
        self.changes.len() + self.payloads.gathered_bytes()
    }

    /// Called between steps, where a commit may end.
    pub fn seal_if_full(&mut self) {
        if self.gathered_bytes() >= COMMIT_BYTES {
            let batch = self.seal();
            self.sealed.push(batch);
        }
    }

    /// The answers gathered so far. Only right to send at once if nothing waits to be stored.
    pub fn take_answers(&mut self) -> Vec<Answer> {
        self.answers.append(&mut self.late_answers);
        mem::take(&mut self.answers)
    }

    pub fn take(&mut self) -> Vec<Batch> {
        if self.needs_commit() {
            let batch = self.seal();
            self.sealed.push(batch);
        } else if self.has_answers() {
            let answers = self.take_answers();
            self.sealed.push(Batch { answers, ..Batch::default() });
        }
        mem::take(&mut self.sealed)
    }

    fn seal(&mut self) -> Batch {
        let mut next = Vec::with_capacity(self.changes.len().min(256 << 10));
        next.resize(HEADER_BYTES, 0);
        let mut changes = mem::replace(&mut self.changes, next);
        let (last_id, skew_micros) = (self.last_id, self.skew_micros);
        Header { last_id, payload_end: self.payloads.end(), skew_micros, is_provisional: false }.write(&mut changes);
        self.stored_skew_micros = self.skew_micros;
        self.written += (changes.len() - HEADER_BYTES) as u64;
        self.seq += 1;
        // Cut before this commit is counted: the newest always stays, since it holds the counters.
        let cut_through = self.spans.cut(4 * COMMIT_BYTES as u64);
        self.spans.end_commit(self.seq, changes.len());
        let (packs, drop_packs) = (self.payloads.take_packs(), self.payloads.take_dropped());
        Batch { changes, packs, cut_through, drop_packs, answers: self.take_answers() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calls_that_had_parked_are_answered_after_the_others_of_their_commit() {
        let (mut journal, (sender, order)) = (Journal::new(0), std::sync::mpsc::channel());
        for (number, had_parked) in [true, false, true, false].into_iter().enumerate() {
            let sender = sender.clone();
            journal.answer(move |_| sender.send(number).unwrap(), Ok(().into()), had_parked);
        }
        journal.take().into_iter().flat_map(|batch| batch.answers).for_each(|answer| answer());
        assert_eq!(order.try_iter().collect::<Vec<_>>(), [1, 3, 0, 2]);
        assert!(!journal.has_answers());
    }
}
