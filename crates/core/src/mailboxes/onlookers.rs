//! Peeking: any number of onlookers see every message that is kept, and learn if some were deleted first.
//!
//! A peek stores nothing. It leaves a hint in a table of fixed size, and only a deletion in a mailbox with such a hint
//! makes a record. A restart loses the hints, so all other deletions share one record, for cursors from before it.

use anteroom_api::{Duration, Id, Name, mailboxes::Delivery};
use minicbor::{Decode, Encode};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{
    cursor::{self, Holder},
    delivery::{deleted_through, show},
};
use crate::{
    base::{Draft, Due, Map, Record, Steady, Step},
    state::State,
};

/// An onlooker that stays away for longer than this may hear of a gap that there was not.
const MEMORY: Duration = Duration::hours(24);
/// Names that share a hint may get a record that nobody needs, but never a wrong answer.
const HINTS: u32 = 4096;

/// What recent onlookers may have missed.
#[skip_serializing_none]
#[derive(Encode, Decode, Serialize, Deserialize)]
pub struct Audience {
    /// `None` stands for all mailboxes that had no hint.
    #[n(0)]
    mailbox: Option<Name>,
    /// No message above this one has been deleted that an onlooker could miss.
    #[n(1)]
    deleted_through: Id,
    #[n(2)]
    until: Steady,
}

#[derive(Default)]
pub struct Audiences {
    by_mailbox: Map<Option<Name>, Id>,
    /// Until when the mailboxes with each hint count as watched.
    hints: Map<u32, Steady>,
    /// When the first hint was left.
    hinted_since: Option<Id>,
}

impl Record for Audience {
    type Index = Audiences;

    fn file(&self, id: Id, audiences: &mut Audiences, member: bool) {
        if member {
            audiences.by_mailbox.insert(self.mailbox.clone(), id)
        } else {
            audiences.by_mailbox.remove(&self.mailbox)
        };
    }

    fn deadline(&self) -> Option<Due> {
        Some(Due::Steady(self.until))
    }

    fn on_deadline(state: &mut State, id: Id, step: &mut Step) {
        state.audiences.remove(id, step);
    }
}

fn audience(state: &State, mailbox: Option<&Name>) -> Option<Id> {
    state.audiences.index().by_mailbox.get(&mailbox.cloned()).copied()
}

fn hint(mailbox: &Name) -> u32 {
    crc32fast::hash(mailbox.as_bytes()) % HINTS
}

/// Deletions below this may have been forgotten. Ids count microseconds.
fn horizon(step: &mut Step) -> Id {
    Id(step.next_id().0.saturating_sub(MEMORY.millis() * 1000))
}

/// Has the mailbox's deletions noted from now on.
pub fn arrive(state: &mut State, mailbox: &Name, step: &mut Step) {
    let audiences = state.audiences.index_mut();
    audiences.hinted_since.get_or_insert_with(|| step.next_id());
    audiences.hints.insert(hint(mailbox), step.now() + MEMORY + Duration::hours(1));
}

pub fn note_deletion(state: &mut State, mailbox: &Name, message: Id, step: &mut Step) {
    let is_watched = state.audiences.index().hints.get(&hint(mailbox)).is_some_and(|until| *until > step.now());
    let (mailbox, until) = (is_watched.then_some(mailbox), step.now() + MEMORY + Duration::hours(1));
    if let Some(id) = audience(state, mailbox) {
        state.audiences.update(id, step, |audience| {
            (audience.deleted_through, audience.until) = (audience.deleted_through.max(message), until);
        });
    } else {
        state.audiences.insert(Audience { mailbox: mailbox.cloned(), deleted_through: message, until }, step);
    }
}

/// Whether a message above `after` has been deleted, or may have been.
fn has_missed(state: &State, mailbox: &Name, after: Id, step: &mut Step) -> bool {
    let noted = |mailbox| audience(state, mailbox).is_some_and(|id| after < state.audiences[id].deleted_through);
    // The cursor of a full page is its last message, whose age does not tell how long the onlooker was away.
    let is_paging = state.messages.get(after).is_some();
    let predates_hints = state.audiences.index().hinted_since.is_none_or(|since| after < since);
    noted(Some(mailbox)) || after < horizon(step) || (predates_hints && !is_paging && noted(None))
}

/// Adds the messages above `after` to the answer.
pub fn peek<A: AsMut<Delivery>>(
    state: &State,
    mailbox: &Name,
    after: Option<Id>,
    max: usize,
    draft: &mut Draft<A>,
    step: &mut Step,
) {
    let being_deleted = deleted_through(state, mailbox);
    let gap = after.is_some_and(|after| Some(after) < being_deleted || has_missed(state, mailbox, after, step));
    draft.answer.as_mut().gap = Some(gap);
    let mut is_full = false;
    for (place, id) in state.messages.index().in_state(mailbox, None, after.max(being_deleted)).enumerate() {
        let message = &state.messages[id];
        is_full = place == max || !draft.has_room(message.payload, step.limits.answer);
        if is_full {
            break;
        }
        show(id, message, Holder::Onlooker, draft);
    }
    let delivery = draft.answer.as_mut();
    // Having seen all, the onlooker is at the present, and nothing older can be a gap any more.
    let through = delivery.messages.last().filter(|_| is_full).map_or_else(|| step.next_id(), |last| last.id);
    delivery.cursor = cursor::at(mailbox, through, Holder::Onlooker, step);
}
