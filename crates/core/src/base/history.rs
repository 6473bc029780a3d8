//! The one retention rule: ended records are trimmed by age, and oldest first where there are too many.

use anteroom_api::{Duration, Id};

use super::{Fronted, Map, STEP_RECORDS, Sorted, Steady, Step, table::AnyTable};
use crate::subject::Subject;

type Entry = (Steady, Id);

/// The records of one kind that may be trimmed.
#[derive(Default)]
pub struct History {
    shelves: Map<Subject, Fronted<Entry>>,
    /// The first entry of each shelf.
    fronts: Sorted<Entry, Subject>,
    len: usize,
    /// Records that an idempotency key or a waiting request names, with how many do. They are on no shelf.
    pins: Sorted<Id, u32>,
}

impl History {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn set(&mut self, subject: &Subject, retired_at: Steady, id: Id, member: bool) {
        if self.pins.get(&id).is_some() {
            return;
        }
        let shelf = self.shelves.entry(subject.clone()).or_default();
        let front = shelf.first().copied();
        self.len -= shelf.len();
        shelf.set((retired_at, id), member);
        self.len += shelf.len();
        let new_front = shelf.first().copied();
        if new_front == front {
            return;
        }
        if let Some(front) = front {
            self.fronts.remove(&front);
        }
        match new_front {
            Some(front) => drop(self.fronts.insert(front, subject.clone())),
            None => drop(self.shelves.remove(subject)),
        }
    }

    /// `shelved` says where the record belongs while it has no pin.
    pub fn pin(&mut self, id: Id, pinned: bool, shelved: Option<&(Subject, Steady)>) {
        match (self.pins.get_mut(&id), pinned) {
            (Some(count), true) => *count += 1,
            (Some(count @ 2..), false) => *count -= 1,
            (None, true) => {
                shelved.inspect(|(subject, at)| self.set(subject, *at, id, false));
                self.pins.insert(id, 1);
            }
            (_, false) => {
                self.pins.remove(&id);
                shelved.inspect(|(subject, at)| self.set(subject, *at, id, true));
            }
        }
    }

    /// The oldest record of a subject, with the time at which it has been kept for `keep`.
    fn next(&self, subject: &Subject, keep: Duration) -> Option<Entry> {
        self.shelves.get(subject)?.first().map(|(retired_at, id)| (*retired_at + keep, *id))
    }
}

/// Says when a subject's history must next be trimmed, and with `now` first trims what has been kept for `keep`.
///
/// Trimming waits for an alarm, so that those who watch a record see its end even if it is kept for no time at all.
pub fn trim_aged(
    table: &mut dyn AnyTable,
    subject: &Subject,
    keep: Duration,
    now: bool,
    step: &mut Step,
) -> Option<Steady> {
    for _ in 0..if now { STEP_RECORDS } else { 0 } {
        match table.history().next(subject, keep) {
            Some((due, id)) if due <= step.now() => table.discard(id, step),
            _ => break,
        }
    }
    table.history().next(subject, keep).map(|(due, _)| due.max(step.soon()))
}

/// Trims the oldest records of a table towards `keep` of them. Does twice what a step can add, so that it catches up.
pub fn trim_excess(table: &mut dyn AnyTable, keep: usize, step: &mut Step) {
    for _ in 0..table.history().len().saturating_sub(keep).min(2 * STEP_RECORDS) {
        let (_, id) = *table.history().fronts.first_key().expect("a history with records has a shelf");
        table.discard(id, step);
    }
}
