//! Files that are no document's: those of an upload under way, and those of a deleted document.
//!
//! Each has a record from before its first byte is stored until after its last is removed. So no crash leaves an
//! orphan, and nothing ever has to search the storage for one.

use anteroom_api::MAX_WAIT;
use minicbor::{Decode, Encode};
use serde::{Deserialize, Serialize};

use crate::{
    base::{Clock, Record, Sorted},
    prelude::*,
};

/// How many the server is given to remove at a time.
const AT_ONCE: usize = 64;

/// Its id is the one that the files are stored under.
#[derive(Encode, Decode, Serialize, Deserialize)]
pub struct Leftover {
    /// Not stored, since no upload outlasts a restart.
    #[cbor(skip)]
    #[serde(skip)]
    is_uploading: bool,
}

impl Record for Leftover {
    /// Those to remove.
    type Index = Sorted<Id>;

    fn index(&self, id: Id, unwanted: &mut Sorted<Id>, member: bool, _: &Clock) {
        if !self.is_uploading {
            unwanted.set(id, member);
        }
    }

    fn weight(&self) -> usize {
        16
    }
}

/// Gives an upload the id that its document will have.
pub fn reserve(state: &mut State, step: &mut Step) -> Id {
    state.leftovers.insert(Leftover { is_uploading: true }, step)
}

pub fn is_uploading(state: &State, id: Id) -> bool {
    state.leftovers.get(id).is_some_and(|leftover| leftover.is_uploading)
}

/// Has the files of a deleted document removed.
pub fn leave(state: &mut State, id: Id, step: &mut Step) {
    state.leftovers.insert_as(id, Leftover { is_uploading: false }, step);
    step.wake(Topic::Leftovers);
}

/// Has an upload's file removed, unless it has become a document.
pub struct AbandonUpload(pub Id);

impl Op for AbandonUpload {
    type Output = ();

    fn look(&mut self, _: &mut Ran, state: &mut State, _: &Caller, step: &mut Step) -> Result<Look<()>> {
        if is_uploading(state, self.0) {
            state.leftovers.update_unsaved(self.0, step, |leftover| leftover.is_uploading = false);
            step.wake(Topic::Leftovers);
        }
        Look::answer(())
    }
}

/// Asks whether a file may be stored under an id, because something will remove it again.
pub struct MayStore(pub Id);

impl Op for MayStore {
    type Output = bool;

    fn look(&mut self, _: &mut Ran, state: &mut State, _: &Caller, _: &mut Step) -> Result<Look<bool>> {
        Look::answer(state.documents.get(self.0).is_some() || is_uploading(state, self.0))
    }
}

/// Waits for ids whose files are to be removed.
pub struct AwaitLeftovers;

impl Op for AwaitLeftovers {
    type Output = Vec<Id>;

    fn wait(&self) -> Option<Duration> {
        Some(MAX_WAIT)
    }

    fn look(&mut self, ran: &mut Ran, state: &mut State, _: &Caller, _: &mut Step) -> Result<Look<Vec<Id>>> {
        let ids: Vec<_> = state.leftovers.index().keys().take(AT_ONCE).copied().collect();
        if ids.is_empty() && ran.patient { Ok(Look::Park(Park::on(Topic::Leftovers))) } else { Look::answer(ids) }
    }
}

/// Says that the files under these ids are gone for good.
pub struct ForgetLeftovers(pub Vec<Id>);

impl Op for ForgetLeftovers {
    type Output = ();

    fn look(&mut self, _: &mut Ran, state: &mut State, _: &Caller, step: &mut Step) -> Result<Look<()>> {
        for id in &self.0 {
            state.leftovers.remove(*id, step);
        }
        Look::answer(())
    }
}
