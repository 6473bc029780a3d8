//! The records of one kind, and the only way to change them.

use std::ops::Index;

use anteroom_api::{Id, Version};

use super::{Due, Record, Sorted, Steady, Step, Topic, deadlines::Alarm, draft::Source, history::History};
use crate::{
    log::{Blob, Condemned, Stored, format::Reader},
    state::HasKind,
    subject::Subject,
    transfer::Stretch,
};

struct Row<R> {
    version: Id,
    stored: Stored,
    record: R,
}

pub struct Table<R: Record> {
    rows: Sorted<Id, Row<R>>,
    derived: Derived<R>,
}

/// Everything that follows from the rows.
struct Derived<R: Record> {
    index: R::Index,
    history: History,
    weight: usize,
    /// How many records are in each state.
    census: [u64; 8],
    /// The payloads of the record being changed, as they were before. Kept to save an allocation.
    blobs: Vec<Blob>,
}

/// What a change does besides updating memory.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Change {
    Saved,
    Unsaved,
}

impl<R: Record> Default for Table<R> {
    fn default() -> Self {
        let derived = Derived {
            index: R::Index::default(),
            history: History::default(),
            weight: 0,
            census: [0; 8],
            blobs: Vec::new(),
        };
        Self { rows: Sorted::default(), derived }
    }
}

impl<R: Record> Index<Id> for Table<R> {
    type Output = R;

    fn index(&self, id: Id) -> &R {
        self.get(id).expect("an index names a record that is gone")
    }
}

impl<R: Record> Table<R> {
    pub fn get(&self, id: Id) -> Option<&R> {
        self.rows.get(&id).map(|row| &row.record)
    }

    /// A record with its version, which a view may extend by what it derives.
    pub fn versioned(&self, id: Id) -> Option<(&R, Version)> {
        self.rows.get(&id).map(|row| (&row.record, Version { stamp: row.version, derived: 0 }))
    }

    pub fn ids_after(&self, id: Option<Id>) -> impl Iterator<Item = Id> {
        self.rows.after(id.as_ref()).map(|(id, _)| *id)
    }

    pub fn in_state(&self, number: usize) -> u64 {
        self.derived.census[number]
    }

    pub fn index(&self) -> &R::Index {
        &self.derived.index
    }

    /// For what an index knows beyond the records, such as recent run times.
    pub fn index_mut(&mut self) -> &mut R::Index {
        &mut self.derived.index
    }
}

impl<R: Record + HasKind> Table<R> {
    pub fn insert(&mut self, record: R, step: &mut Step) -> Id {
        let id = step.next_id();
        self.insert_as(id, record, step);
        id
    }

    /// Inserts a record that had to know its id, which came from [`Step::next_id`].
    pub fn insert_as(&mut self, id: Id, record: R, step: &mut Step) {
        let version = step.stamp();
        let stored = step.journal.save(R::KIND, id, version, &record);
        let mut row = Row { version, stored, record };
        self.derived.admit(id, &mut row.record, step);
        meter(id, &row.record, None, step);
        self.rows.insert(id, row);
    }

    /// Changes a record: saves it, raises its version, moves its index entries and deadline, and wakes its waiters.
    pub fn update<T>(&mut self, id: Id, step: &mut Step, change: impl FnOnce(&mut R) -> T) -> T {
        self.change(id, Change::Saved, step, change)
    }

    /// Like [`Self::update`], for fields that are not stored. The version stays.
    pub fn update_unsaved<T>(&mut self, id: Id, step: &mut Step, change: impl FnOnce(&mut R) -> T) -> T {
        self.change(id, Change::Unsaved, step, change)
    }

    fn change<T>(&mut self, id: Id, kind: Change, step: &mut Step, change: impl FnOnce(&mut R) -> T) -> T {
        let row = self.rows.get_mut(&id).expect("a rule changes a record that is gone");
        if kind == Change::Saved {
            step.snapshots.preserve(id, row.version, &mut row.record, &step.journal.payloads);
        }
        let derived = &mut self.derived;
        derived.blobs.clear();
        row.record.blobs(&mut |blob| derived.blobs.push(*blob));
        let due = derived.relate(id, &row.record, false, step);

        let before = row.record.state_number();
        let outcome = change(&mut row.record);
        if row.record.state_number() != before {
            meter(id, &row.record, Some(before), step);
        }

        let next_due = derived.relate(id, &row.record, true, step);
        step.deadlines.shift(Alarm::Record(R::KIND, id), due, next_due);
        row.record.blobs(&mut |blob| match derived.blobs.iter().position(|old| old == blob) {
            Some(place) => drop(derived.blobs.swap_remove(place)),
            None => step.journal.payloads.hold(*blob),
        });
        derived.blobs.iter().for_each(|blob| step.journal.payloads.release(*blob));
        if kind == Change::Saved {
            row.version = step.stamp();
            row.save_again(id, step);
        }
        step.wake(Topic::Record(id));
        outcome
    }

    pub fn remove(&mut self, id: Id, step: &mut Step) -> Option<R> {
        let Row { mut record, stored, version } = self.rows.remove(&id)?;
        step.snapshots.preserve(id, version, &mut record, &step.journal.payloads);
        let due = self.derived.relate(id, &record, false, step);
        record.file(id, &mut self.derived.index, false);
        step.deadlines.shift(Alarm::Record(R::KIND, id), due, None);
        record.blobs(&mut |blob| step.journal.payloads.release(*blob));
        step.journal.erase(R::KIND, id, stored);
        step.wake(Topic::Record(id));
        Some(record)
    }
}

fn meter(id: Id, record: &impl Record, before: Option<usize>, step: &mut Step) {
    if let Some(event) = record.event(id, before, &step.clock)
        && let Some(subject) = record.subject(id)
    {
        step.meters.note(subject, event);
    }
}

impl<R: Record + HasKind> Row<R> {
    fn save_again(&mut self, id: Id, step: &mut Step) {
        step.journal.spans.release(self.stored);
        self.stored = step.journal.save(R::KIND, id, self.version, &self.record);
    }
}

impl<R: Record + HasKind> Derived<R> {
    /// Takes in a record that is new to memory, whether just made or just loaded.
    fn admit(&mut self, id: Id, record: &mut R, step: &mut Step) {
        record.file(id, &mut self.index, true);
        let due = self.relate(id, record, true, step);
        step.deadlines.shift(Alarm::Record(R::KIND, id), None, due);
        record.blobs(&mut |blob| step.journal.payloads.hold(*blob));
    }

    /// Adds a record to what follows from its changing fields, or takes it out. Returns its deadline.
    fn relate(&mut self, id: Id, record: &R, member: bool, step: &mut Step) -> Option<Due> {
        record.index(id, &mut self.index, member, &step.clock);
        step.work += usize::from(!member);
        let count = &mut self.census[record.state_number()];
        *count = if member { *count + 1 } else { *count - 1 };
        let weight = size_of::<(Id, Row<R>)>() + record.weight();
        self.weight = if member { self.weight + weight } else { self.weight - weight };
        if let Some(subject) = record.subject(id) {
            if let Some(retired_at) = record.retired_at() {
                self.history.set(&subject, retired_at, id, member);
            }
            step.touch(subject);
        }
        record.deadline()
    }
}

/// What loading, cleaning and retention need of a table, whatever its kind.
pub trait AnyTable {
    fn len(&self) -> usize;
    /// About how much memory the table takes.
    fn weight(&self) -> usize;
    fn history(&self) -> &History;
    fn discard(&mut self, id: Id, step: &mut Step);
    /// Keeps a record out of the history, and so from being trimmed, until each pin is taken away again.
    fn pin(&mut self, id: Id, pinned: bool, step: &mut Step);

    /// Takes one change from the log: the record that `reader` is at, or without a version its tombstone.
    fn replay(&mut self, id: Id, version: Option<Id>, reader: &mut Reader<'_>, step: &mut Step) -> Result<(), String>;
    /// Builds the indexes, once the whole log is replayed.
    fn revive(&mut self, step: &mut Step);

    /// Looks at a few records above `after`. Saves again those last saved in a condemned part of the log, and
    /// lists their condemned payloads. Returns the last record seen, or `None` at the end.
    fn sweep(
        &mut self,
        after: Option<Id>,
        condemned: &Condemned,
        moves: &mut Vec<Source>,
        step: &mut Step,
    ) -> Option<Id>;
    /// Points a record at a new copy of a payload, if it still has that payload. Raises no version and wakes nobody.
    fn relocate(&mut self, id: Id, blob: Blob, bytes: &[u8], step: &mut Step);

    /// Looks at a few records above `after`, and copies those whose version is at most `through`. Returns the last
    /// record seen, or `None` at the end.
    fn copy(&mut self, after: Option<Id>, through: Id, stretch: &mut Stretch) -> Option<Id>;

    /// Every record as it would be stored, with its payloads.
    #[cfg(test)]
    fn dump(&mut self) -> Vec<(Id, Id, Vec<u8>, Vec<Blob>)>;
    /// The same, with the payloads' positions taken out of the records. That spoils the table.
    #[cfg(test)]
    fn dump_unplaced(&mut self) -> Vec<(Id, Id, Vec<u8>, Vec<Blob>)>;
}

impl<R: Record + HasKind> AnyTable for Table<R> {
    fn len(&self) -> usize {
        self.rows.len()
    }

    fn weight(&self) -> usize {
        self.derived.weight + R::index_weight(&self.derived.index)
    }

    fn history(&self) -> &History {
        &self.derived.history
    }

    fn discard(&mut self, id: Id, step: &mut Step) {
        self.remove(id, step);
    }

    fn pin(&mut self, id: Id, pinned: bool, step: &mut Step) {
        let shelved: Option<(Subject, Steady)> =
            self.get(id).and_then(|record| record.retired_at().and_then(|at| Some((record.subject(id)?, at))));
        self.derived.history.pin(id, pinned, shelved.as_ref());
        if let Some((subject, _)) = shelved {
            step.touch(subject);
        }
    }

    fn replay(&mut self, id: Id, version: Option<Id>, reader: &mut Reader<'_>, step: &mut Step) -> Result<(), String> {
        let replaced = match version {
            Some(version) => {
                let (mut record, size) = reader.record::<R>()?;
                record.share(&mut self.derived.index);
                self.rows.insert(id, Row { version, stored: step.journal.spans.hold(size), record })
            }
            None => self.rows.remove(&id),
        };
        if let Some(row) = replaced {
            step.journal.spans.release(row.stored);
        }
        Ok(())
    }

    fn revive(&mut self, step: &mut Step) {
        self.rows.for_each_mut(|id, row| {
            row.record.revive(&step.clock);
            self.derived.admit(*id, &mut row.record, step);
        });
    }

    fn sweep(
        &mut self,
        after: Option<Id>,
        condemned: &Condemned,
        moves: &mut Vec<Source>,
        step: &mut Step,
    ) -> Option<Id> {
        self.rows.visit_leaf_after(after.as_ref(), |id, row| {
            if condemned.has_record(row.stored) {
                row.save_again(*id, step);
            }
            if condemned.has_payloads() {
                row.record.blobs(&mut |blob| {
                    if condemned.has_payload(*blob) {
                        moves.push(Source { kind: R::KIND, id: *id, blob: *blob });
                    }
                });
            }
        })
    }

    fn relocate(&mut self, id: Id, blob: Blob, bytes: &[u8], step: &mut Step) {
        let Some(row) = self.rows.get_mut(&id) else { return };
        let mut moved = false;
        row.record.blobs(&mut |own| {
            if *own == blob {
                *own = step.journal.payloads.relocate(blob, bytes);
                moved = true;
            }
        });
        if moved {
            row.save_again(id, step);
        }
    }

    fn copy(&mut self, after: Option<Id>, through: Id, stretch: &mut Stretch) -> Option<Id> {
        self.rows.visit_leaf_after(after.as_ref(), |id, row| {
            if row.version <= through {
                stretch.add(*id, row.version, &mut row.record);
            }
        })
    }

    #[cfg(test)]
    fn dump_unplaced(&mut self) -> Vec<(Id, Id, Vec<u8>, Vec<Blob>)> {
        let placed = self.dump();
        self.rows.for_each_mut(|_, row| row.record.blobs(&mut |blob| *blob = Blob::NULL));
        let rows = self.dump().into_iter().zip(placed);
        rows.map(|((id, version, record, _), (.., blobs))| (id, version, record, blobs)).collect()
    }

    #[cfg(test)]
    fn dump(&mut self) -> Vec<(Id, Id, Vec<u8>, Vec<Blob>)> {
        let mut rows = Vec::new();
        self.rows.for_each_mut(|id, row| {
            let mut blobs = Vec::new();
            row.record.blobs(&mut |blob| blobs.push(*blob));
            rows.push((*id, row.version, minicbor::to_vec(&row.record).unwrap(), blobs));
        });
        rows
    }
}
