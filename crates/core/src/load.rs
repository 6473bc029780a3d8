//! Rebuilds a namespace from its log.

use std::sync::Arc;

use anteroom_api::{Id, Name};

use crate::{
    base::{
        Clock, Limits, Step,
        clock::{ClockOrigin, Now},
    },
    fit,
    log::format::{Header, Reader},
    namespace::Core,
    receipts,
    state::State,
    transfer::{Moment, Scan, Stretch},
};

/// Takes a log's commits in order, and then becomes the [`Core`]. It reads no payload.
pub struct Loader {
    state: State,
    step: Step,
    header: Header,
    origin: Option<ClockOrigin>,
}

impl Loader {
    /// `seed` must be unpredictable, since leases and tokens are drawn from it.
    pub fn new(namespace: Name, limits: Arc<Limits>, now: Now, seed: [u8; 32]) -> Self {
        Self {
            state: State::default(),
            step: Step::new(namespace, limits, now, seed),
            header: Header::default(),
            origin: None,
        }
    }

    /// For a reload: keeps the steady clock of the core before. A step of the wall clock that it had not stored would
    /// otherwise pass for time gone by.
    pub fn continuing(self, origin: Option<ClockOrigin>) -> Self {
        Self { origin, ..self }
    }

    /// An error completes the sentence "commit 7 ...".
    pub fn replay(&mut self, seq: u64, changes: &[u8]) -> Result<(), String> {
        let mut reader = Reader(changes);
        self.header = reader.header()?;
        while let Some((kind, id, version)) = reader.change()? {
            let unknown = || format!("holds a record of kind {}, from a newer Anteroom", kind.0);
            self.state.table(kind).ok_or_else(unknown)?.replay(id, version, &mut reader, &mut self.step)?;
        }
        self.step.journal.replayed(seq, &self.header, changes.len());
        Ok(())
    }

    /// Whether the log ends in the middle of an import, so that none of it counts.
    pub fn is_provisional(&self) -> bool {
        self.header.is_provisional
    }

    /// The moment at which the log ends.
    pub fn moment(&mut self) -> Moment {
        Moment {
            taken_at: self.step.clock.wall(),
            records: self.state.size().0 as u64,
            last_id: Id(self.header.last_id),
            clock_skew_micros: self.header.skew_micros,
        }
    }

    /// Reads on through the records just as the log has them: no rule has run, and no limit has trimmed any.
    pub fn next_stretch(&mut self, scan: &mut Scan) -> Option<Stretch> {
        scan.next(&mut self.state)
    }

    /// Names the first record that no calls could have made, if there is one.
    pub fn check_fit(&self) -> Result<(), String> {
        fit::check(&self.state, &self.header)
    }

    /// The ids of all documents, in order.
    pub fn documents(&self) -> Vec<Id> {
        self.state.documents.ids_after(None).collect()
    }

    /// Call it after the last commit.
    pub fn finish(self, now: Now) -> Core {
        let (state, step) = self.index(now);
        Core::new(state, step)
    }

    /// Builds the indexes. That has to wait until the end, because the cleaner reorders the log.
    pub(crate) fn index(self, now: Now) -> (State, Step) {
        let Self { mut state, mut step, header, origin } = self;
        step.clock = Clock::new(now, header.skew_micros);
        if let Some(origin) = origin {
            step.clock.continue_from(origin);
        }
        state.tables().into_iter().for_each(|table| table.revive(&mut step));
        step.journal.payloads.resume(header.payload_end);
        receipts::pin_all(&mut state, &mut step);
        (state, step)
    }
}
