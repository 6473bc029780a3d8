//! Cursors, and acknowledging by them.

use anteroom_api::{
    Id, Name, Problem,
    mailboxes::{MailboxCursor, MessageState},
};

use super::life;
use crate::{
    base::{Result, Step},
    state::State,
};

/// The place after message `through`. Its check catches mistakes; rights come from the token alone.
pub fn at(mailbox: &Name, through: Id, step: &Step) -> MailboxCursor {
    let mut check = crc32fast::Hasher::new();
    for part in [step.namespace.as_bytes(), b"\0", mailbox.as_bytes(), &through.0.to_le_bytes()] {
        check.update(part);
    }
    MailboxCursor { through, check: check.finalize() }
}

/// Acknowledges the messages that were handed out, up to the cursor. Returns them.
pub fn acknowledge(
    state: &mut State,
    mailbox: &Name,
    cursor: MailboxCursor,
    field: &str,
    step: &mut Step,
) -> Result<Vec<Id>> {
    if cursor != at(mailbox, cursor.through, step) {
        return Err(Problem::invalid(field, format!("this cursor is not one of mailbox `{mailbox}`, or is damaged")));
    }
    let delivered = state.messages.index().in_state(mailbox, Some(MessageState::Delivered), None);
    let ids: Vec<_> = delivered.take_while(|id| *id <= cursor.through).collect();
    ids.iter().for_each(|id| life::end(state, *id, MessageState::Acked, step));
    Ok(ids)
}
