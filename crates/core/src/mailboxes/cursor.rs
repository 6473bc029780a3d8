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

/// Whose cursor it is. An onlooker's must never acknowledge what the reader holds.
#[derive(Clone, Copy)]
pub enum Holder {
    Reader,
    Onlooker,
}

/// The place after message `through`. Its check catches mistakes; rights come from the token alone.
pub fn at(mailbox: &Name, through: Id, holder: Holder, step: &Step) -> MailboxCursor {
    let mut check = crc32fast::Hasher::new();
    for part in [step.namespace.as_bytes(), &[holder as u8], mailbox.as_bytes(), &through.0.to_le_bytes()] {
        check.update(part);
    }
    MailboxCursor { through, check: check.finalize() }
}

pub fn verify(mailbox: &Name, cursor: MailboxCursor, holder: Holder, field: &str, step: &Step) -> Result<()> {
    let is_from = |holder| cursor == at(mailbox, cursor.through, holder, step);
    let detail = match holder {
        _ if is_from(holder) => return Ok(()),
        Holder::Reader if is_from(Holder::Onlooker) => "this cursor is from a peek, which acknowledges nothing".into(),
        Holder::Onlooker if is_from(Holder::Reader) => "this cursor is the reader's: use that of the last peek".into(),
        _ => format!("this cursor is not one of mailbox `{mailbox}`, or is damaged"),
    };
    Err(Problem::invalid(field, detail))
}

/// Acknowledges the messages that were handed out, up to the cursor. Returns them.
pub fn acknowledge(
    state: &mut State,
    mailbox: &Name,
    cursor: MailboxCursor,
    field: &str,
    step: &mut Step,
) -> Result<Vec<Id>> {
    verify(mailbox, cursor, Holder::Reader, field, step)?;
    let delivered = state.messages.index().in_state(mailbox, Some(MessageState::Delivered), None);
    let ids: Vec<_> = delivered.take_while(|id| *id <= cursor.through).collect();
    ids.iter().for_each(|id| life::end(state, *id, MessageState::Acked, step));
    Ok(ids)
}
