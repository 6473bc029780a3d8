//! Keeps the log at about twice the live data.
//!
//! Parts of the log that hold nothing live are deleted by the next commit, and in a queue that is most of them. The
//! cleaner deals with the rest: it condemns old commits and sparse segments, then sweeps the tables and appends again
//! whatever still lies there. It never reads a commit, because every live record is in memory.

use anteroom_api::Id;
use foldhash::HashSet;

use super::{Blob, Journal, Stored, Usage};
use crate::{
    base::{STEP_RECORDS, Step, draft::Source},
    state::State,
};

/// Bytes of cleaning per byte that callers append. Paced by commits instead, it would fall behind large ones.
const PACE: u64 = 3;
/// Past three times the live data, new work waits for this much.
const URGENT_PACE: u64 = 16;
/// Bytes of dead records that a start replays in about a second.
const REPLAY_SLACK: u64 = 256 << 20;
/// What looking at one leaf of a table counts as, in bytes.
const LEAF_COST: u64 = 128;
/// The most record bytes that one step saves again, which bounds its time under the lock.
const STEP_BYTES: u64 = 100 * STEP_RECORDS as u64;
/// The most payload bytes that one step has read.
const STEP_PAYLOAD_BYTES: usize = 4 << 20;

/// The parts of the log that a sweep empties.
pub struct Condemned {
    first_span: u32,
    spans: u32,
    segments: HashSet<u64>,
}

impl Condemned {
    pub fn has_record(&self, stored: Stored) -> bool {
        stored.span.wrapping_sub(self.first_span) < self.spans
    }

    pub fn has_payloads(&self) -> bool {
        !self.segments.is_empty()
    }

    pub fn has_payload(&self, blob: Blob) -> bool {
        blob != Blob::NULL && self.segments.contains(&blob.segment())
    }
}

struct Sweep {
    condemned: Condemned,
    table: usize,
    after: Option<Id>,
}

/// What one step of the cleaner did.
#[derive(Default)]
pub struct Cleaning {
    /// Payloads to read once everything gathered so far is durable, and then to hand to `Core::relocate`.
    pub moves: Vec<Source>,
    /// Whether another step is owed before new work is committed.
    pub behind: bool,
}

pub struct Cleaner {
    sweep: Option<Sweep>,
    /// Bytes of cleaning that are owed.
    debt: u64,
    /// How much had been appended when the cleaner last worked.
    seen: u64,
}

impl Cleaner {
    pub fn new(journal: &Journal) -> Self {
        Self { sweep: None, debt: 0, seen: journal.appended() }
    }

    fn is_sweeping(&self) -> bool {
        self.sweep.is_some()
    }

    pub fn has_work(&self, step: &Step) -> bool {
        self.is_sweeping() || over_budget(&step.journal, 2, step.limits.log_slack)
    }

    /// Does what is owed, up to one step. With `idle`, nobody is waiting, and it does a whole step.
    pub fn clean(&mut self, idle: bool, state: &mut State, step: &mut Step) -> Cleaning {
        let slack = step.limits.log_slack;
        let appended = step.journal.appended() - std::mem::replace(&mut self.seen, step.journal.appended());
        if !self.has_work(step) {
            self.debt = 0;
            return Cleaning::default();
        }
        self.debt += appended * if over_budget(&step.journal, 3, slack) { URGENT_PACE } else { PACE };
        let sweep =
            self.sweep.get_or_insert_with(|| Sweep { condemned: condemn(&step.journal, slack), table: 0, after: None });

        let (mut moves, mut leaves, mut payload_bytes) = (Vec::new(), 0, 0);
        let spent = loop {
            let on_records = step.journal.appended() - self.seen + leaves * LEAF_COST;
            let spent = on_records + payload_bytes as u64;
            let is_full =
                on_records >= STEP_BYTES || moves.len() >= STEP_RECORDS || payload_bytes >= STEP_PAYLOAD_BYTES;
            if is_full || (!idle && spent >= self.debt) {
                break spent;
            }
            let Some(table) = state.tables().into_iter().nth(sweep.table) else {
                self.sweep = None;
                break spent;
            };
            let listed = moves.len();
            sweep.after = table.sweep(sweep.after, &sweep.condemned, &mut moves, step);
            sweep.table += usize::from(sweep.after.is_none());
            payload_bytes += moves[listed..].iter().map(|moved| moved.blob.len()).sum::<usize>();
            leaves += 1;
        };
        self.debt = self.debt.saturating_sub(spent);
        self.seen = step.journal.appended();
        Cleaning { moves, behind: self.debt > 0 && self.is_sweeping() }
    }

    /// Appends again the payloads that [`Self::clean`] asked for.
    pub fn relocate(&mut self, moves: &[Source], payloads: Vec<Option<Vec<u8>>>, state: &mut State, step: &mut Step) {
        let before = step.journal.appended();
        for (moved, bytes) in moves.iter().zip(payloads) {
            // A payload that is lost moves as zeros, and goes on failing its checksum.
            let bytes = bytes.unwrap_or_else(|| vec![0; moved.blob.len()]);
            state.table(moved.kind).expect("a move has a known kind").relocate(moved.id, moved.blob, &bytes, step);
        }
        self.seen += step.journal.appended() - before;
    }
}

fn over_budget(journal: &Journal, factor: u64, slack: u64) -> bool {
    journal.payloads.usage().exceeds(factor, slack) || records_over_budget(journal, factor, slack)
}

/// A job is saved three times, so its own changes are two thirds garbage until it is trimmed and they all go for free.
/// They are therefore left alone while the log as a whole is within its budget, unless they would slow a start.
fn records_over_budget(journal: &Journal, factor: u64, slack: u64) -> bool {
    let (records, payloads) = (journal.spans.usage(), journal.payloads.usage());
    let whole = Usage { bytes: records.bytes + payloads.bytes, live: records.live + payloads.live };
    records.exceeds(factor, slack) && (whole.exceeds(factor, slack) || records.exceeds(factor, REPLAY_SLACK))
}

fn condemn(journal: &Journal, slack: u64) -> Condemned {
    let (first_span, spans) =
        if records_over_budget(journal, 2, slack) { journal.spans.oldest_third() } else { (0, 0) };
    let sparse = journal.payloads.usage().exceeds(2, slack).then(|| journal.payloads.sparse_segments().collect());
    Condemned { first_span, spans, segments: sparse.unwrap_or_default() }
}
