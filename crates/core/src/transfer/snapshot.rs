//! A namespace as it stood at one moment, read a stretch at a time while it goes on changing.
//!
//! Ids and versions come from one sequence, so a record is unchanged since that moment exactly if its version is no
//! higher than the last id then. The scan takes those. Any other that it has yet to reach was set aside as it changed.

use std::{
    collections::VecDeque,
    sync::{Arc, Weak},
};

use anteroom_api::Timestamp;
use serde::{Deserialize, Serialize};

use super::Stretch;
use crate::{base::Record, log::Payloads, prelude::*};

/// The most memory that the records set aside for one slow reader may take.
const MAX_SET_ASIDE: usize = 256 << 20;
/// How many leaves of a table one step looks at, whether or not it takes anything from them.
const STEP_LEAVES: usize = 64;

/// What a namespace has besides its records.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Moment {
    pub taken_at: Timestamp,
    pub records: u64,
    pub last_id: Id,
    /// The wall clock less the steady one.
    pub clock_skew_micros: i64,
}

/// How far the tables have been read, in the order of their kinds and ids.
pub struct Scan {
    last_id: Id,
    kind: Kind,
    after: Option<Id>,
}

impl Scan {
    pub fn of(moment: &Moment) -> Self {
        Self { last_id: moment.last_id, kind: Kind(0), after: None }
    }

    fn awaits(&self, kind: Kind, id: Id, version: Id) -> bool {
        version <= self.last_id && (kind, Some(id)) > (self.kind, self.after)
    }

    /// A step's worth of records, which may be none. `None` once all tables have been read.
    pub(crate) fn next(&mut self, state: &mut State) -> Option<Stretch> {
        let kind = State::KINDS.iter().copied().filter(|kind| *kind >= self.kind).min()?;
        let (table, mut stretch) = (state.table(kind)?, Stretch::default());
        self.kind = kind;
        for _ in 0..STEP_LEAVES {
            self.after = table.copy(self.after, self.last_id, &mut stretch);
            if self.after.is_none() {
                self.kind = Kind(kind.0 + 1);
            }
            if self.after.is_none() || stretch.is_full() {
                break;
            }
        }
        Some(stretch)
    }
}

/// Keeps a snapshot open for as long as it or a clone of it lives.
#[derive(Clone)]
pub struct Snapshot {
    pub moment: Moment,
    handle: Arc<()>,
}

struct Open {
    handle: Weak<()>,
    scan: Scan,
    set_aside: VecDeque<Stretch>,
    /// The memory that `set_aside` takes.
    weight: usize,
}

/// The open snapshots of a namespace. Mostly there are none.
#[derive(Default)]
pub struct Snapshots(Vec<Open>);

impl Snapshots {
    /// Hears of a record just before it is changed or removed.
    #[inline]
    pub fn preserve<R: Record + HasKind>(&mut self, id: Id, version: Id, record: &mut R, payloads: &Payloads) {
        if !self.0.is_empty() {
            self.set_aside(id, version, record, payloads);
        }
    }

    #[cold]
    fn set_aside<R: Record + HasKind>(&mut self, id: Id, version: Id, record: &mut R, payloads: &Payloads) {
        self.0.retain(|open| open.handle.strong_count() > 0 && open.weight <= MAX_SET_ASIDE);
        for open in self.0.iter_mut().filter(|open| open.scan.awaits(R::KIND, id, version)) {
            if open.set_aside.back().is_none_or(Stretch::is_full) {
                open.set_aside.push_back(Stretch::default().pinned(payloads.pin()));
            }
            let stretch = open.set_aside.back_mut().expect("one was just added");
            open.weight -= stretch.weight();
            stretch.add(id, version, record);
            open.weight += stretch.weight();
        }
    }
}

/// Opens a snapshot of the present moment.
pub struct BeginSnapshot;

impl Op for BeginSnapshot {
    type Output = Snapshot;

    fn look(&mut self, _: &mut Ran, state: &mut State, _: &Caller, step: &mut Step) -> Result<Look<Snapshot>> {
        let moment = Moment {
            taken_at: step.clock.wall(),
            records: state.size().0 as u64,
            last_id: Id(step.journal.last_id),
            clock_skew_micros: step.clock.skew_micros,
        };
        let handle = Arc::new(());
        let open =
            Open { handle: Arc::downgrade(&handle), scan: Scan::of(&moment), set_aside: VecDeque::new(), weight: 0 };
        step.snapshots.0.push(open);
        Look::answer(Snapshot { moment, handle })
    }
}

/// Reads on in a snapshot. `None` is its end, and proves that every payload before was read while it was pinned.
pub struct NextStretch(pub Snapshot);

impl Op for NextStretch {
    type Output = Option<Stretch>;

    fn look(&mut self, _: &mut Ran, state: &mut State, _: &Caller, step: &mut Step) -> Result<Look<Self::Output>> {
        let handle = Arc::downgrade(&self.0.handle);
        let Some(open) = step.snapshots.0.iter_mut().find(|open| open.handle.ptr_eq(&handle)) else {
            let detail = "the namespace was reloaded, or changed much faster than its snapshot was read; try again";
            return Err(Problem::new(Code::Unavailable, detail));
        };
        if let Some(stretch) = open.set_aside.pop_front() {
            open.weight -= stretch.weight();
            return Look::answer(Some(stretch));
        }
        Look::answer(open.scan.next(state).map(|stretch| stretch.pinned(step.journal.payloads.pin())))
    }
}
