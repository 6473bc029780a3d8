//! Peeking: any number of onlookers see every message that is kept, and learn if some were deleted first.

use anteroom_api::{Duration, Id, Name, mailboxes::Delivery};
use minicbor::{Decode, Encode};

use super::{
    cursor::{self, Holder},
    delivery::{deleted_through, show},
};
use crate::{
    base::{Draft, Due, Map, Record, Result, Steady, Step},
    state::State,
};

/// Deletions are noted for at least this long after a peek. An onlooker that stays away longer may hear of a gap
/// that there was not.
const MEMORY: Duration = Duration::hours(24);

/// Exists while a mailbox has recent onlookers, so that other mailboxes pay nothing for finding gaps.
#[derive(Encode, Decode)]
pub struct Audience {
    #[n(0)]
    mailbox: Name,
    /// No message above this one has been deleted that an onlooker could miss.
    #[n(1)]
    deleted_through: Id,
    #[n(2)]
    until: Steady,
}

impl Record for Audience {
    type Index = Map<Name, Id>;

    fn file(&self, id: Id, by_mailbox: &mut Self::Index, member: bool) {
        if member {
            by_mailbox.insert(self.mailbox.clone(), id)
        } else {
            by_mailbox.remove(&self.mailbox)
        };
    }

    fn deadline(&self) -> Option<Due> {
        Some(Due::Steady(self.until))
    }

    fn on_deadline(state: &mut State, id: Id, step: &mut Step) {
        state.audiences.remove(id, step);
    }
}

fn audience(state: &State, mailbox: &Name) -> Option<Id> {
    state.audiences.index().get(mailbox).copied()
}

/// Has the mailbox's deletions noted from now on. Writes at most twice in each `MEMORY`.
pub fn arrive(state: &mut State, mailbox: &Name, step: &mut Step) -> Result<()> {
    let (needed, until) = (step.now() + MEMORY + Duration::hours(1), step.now() + MEMORY + MEMORY);
    match audience(state, mailbox) {
        Some(id) if state.audiences[id].until >= needed => {}
        Some(id) => state.audiences.update(id, step, |audience| audience.until = until),
        None => {
            if step.room.memory_full {
                step.admit()?;
            }
            // Ids count microseconds, and every cursor from the time of an earlier record is older than this.
            let deleted_through = Id(step.next_id().0.saturating_sub(MEMORY.millis() * 1000));
            state.audiences.insert(Audience { mailbox: mailbox.clone(), deleted_through, until }, step);
        }
    }
    Ok(())
}

pub fn note_deletion(state: &mut State, mailbox: &Name, message: Id, step: &mut Step) {
    if let Some(id) = audience(state, mailbox).filter(|id| state.audiences[*id].deleted_through < message) {
        state.audiences.update(id, step, |audience| audience.deleted_through = message);
    }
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
    let deleted = audience(state, mailbox).map(|id| state.audiences[id].deleted_through).max(being_deleted);
    draft.answer.as_mut().gap = Some(after.is_some() && after < deleted);
    for (place, id) in state.messages.index().in_state(mailbox, None, after.max(being_deleted)).enumerate() {
        let message = &state.messages[id];
        if place == max || !draft.has_room(message.payload, step.limits.answer) {
            return;
        }
        show(id, message, Holder::Onlooker, draft, step);
    }
    // Having seen all, the onlooker is at the present, and nothing older can be a gap any more.
    draft.answer.as_mut().cursor = cursor::at(mailbox, step.next_id(), Holder::Onlooker, step);
}
