//! An answer whose payloads are still to be read. That happens outside the lock, once the answer is durable.

use anteroom_api::{Batch, Id, Json};

use super::{Kind, Result};
use crate::{
    log::{Blob, Pin},
    state::HasKind,
};

/// Puts a payload in its place in the answer. The number tells the items of a list apart.
pub type Fill<A> = fn(&mut A, usize, Json);

/// Takes a call's outcome once everything that it shows is durable. Dropped uncalled if that commit fails.
pub trait Reply<A>: FnOnce(Result<Draft<A>>) + Send + 'static {}

impl<A, F: FnOnce(Result<Draft<A>>) + Send + 'static> Reply<A> for F {}

/// An answer that lacks its payloads until [`Self::finish`].
pub struct Draft<A> {
    pub answer: A,
    /// Whether the call made something new.
    pub created: bool,
    slots: Vec<Slot<A>>,
    bytes: usize,
    /// Takes an item out of the answer if its payload is damaged. Without it the whole answer fails.
    omit: Option<fn(&mut A, Id)>,
    /// Keeps the cleaner from deleting the payloads.
    pin: Option<Pin>,
}

/// An answer that is one `T`, or a batch of them.
pub trait Items<T> {
    fn at(&mut self, place: usize) -> &mut T;
}

impl<T> Items<T> for T {
    fn at(&mut self, _: usize) -> &mut T {
        self
    }
}

impl<T> Items<T> for Batch<T> {
    fn at(&mut self, place: usize) -> &mut T {
        &mut self.items[place]
    }
}

struct Slot<A> {
    source: Source,
    place: usize,
    fill: Fill<A>,
}

/// A payload with the record that it belongs to.
#[derive(Clone, Copy, Debug)]
pub struct Source {
    pub(crate) kind: Kind,
    pub id: Id,
    pub blob: Blob,
}

impl<A> From<A> for Draft<A> {
    fn from(answer: A) -> Self {
        Self { answer, created: false, slots: Vec::new(), bytes: 0, omit: None, pin: None }
    }
}

impl<A> Draft<A> {
    /// Has a payload of record `id` read, and handed to `fill` with `place`.
    pub(crate) fn load<R: HasKind>(&mut self, id: Id, blob: Blob, place: usize, fill: Fill<A>) {
        if blob == Blob::NULL {
            return fill(&mut self.answer, place, Json::default());
        }
        self.bytes += blob.len();
        self.slots.push(Slot { source: Source { kind: R::KIND, id, blob }, place, fill });
    }

    /// Whether one more payload stays within the limit for an answer. The first always does.
    pub(crate) fn has_room(&self, blob: Blob, limit: usize) -> bool {
        // What surrounds each payload is allowed for generously.
        const FRAME: usize = 1024;
        self.slots.is_empty() || self.bytes + blob.len() + (self.slots.len() + 1) * FRAME <= limit
    }

    pub(crate) fn omitting_damaged(self, omit: fn(&mut A, Id)) -> Self {
        Self { omit: Some(omit), ..self }
    }

    pub(crate) fn pin(&mut self, pin: impl FnOnce() -> Pin) {
        self.pin = (!self.slots.is_empty()).then(pin);
    }

    /// The payloads to read, in the order in which [`Self::finish`] wants them.
    pub fn blobs(&self) -> impl ExactSizeIterator<Item = Blob> {
        self.slots.iter().map(|slot| slot.source.blob)
    }

    /// Fills in the payloads. Returns those that are damaged, and the answer unless it cannot do without them.
    pub fn finish(mut self, payloads: Vec<Option<Vec<u8>>>) -> (Option<A>, Vec<Source>) {
        let mut damaged = Vec::new();
        for (slot, bytes) in self.slots.into_iter().zip(payloads) {
            match bytes.and_then(|bytes| slot.source.blob.verify(bytes)) {
                Some(value) => (slot.fill)(&mut self.answer, slot.place, value),
                None => damaged.push(slot.source),
            }
        }
        match self.omit {
            Some(omit) => damaged.iter().for_each(|source| omit(&mut self.answer, source.id)),
            None if damaged.is_empty() => {}
            None => return (None, damaged),
        }
        (Some(self.answer), damaged)
    }
}
