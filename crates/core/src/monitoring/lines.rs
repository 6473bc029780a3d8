//! The kinds of line, and which lines a caller manages.

use anteroom_api::{Name, Pattern, monitoring::LineKind, tokens::Action};

use crate::{
    base::{Caller, list::narrowed, survey::Lines},
    documents, mailboxes, pools, queues,
    state::State,
};

/// The one place that knows every kind of line.
pub fn of(kind: LineKind) -> &'static dyn Lines {
    match kind {
        LineKind::Queues => &queues::QueueLines,
        LineKind::Mailboxes => &mailboxes::MailboxLines,
        LineKind::Pools => &pools::PoolLines,
        LineKind::Documents => &documents::DocumentLines,
    }
}

/// The names above `after` that the caller manages and `asked` matches.
pub fn managed<'a>(
    kind: LineKind,
    state: &'a State,
    caller: &'a Caller,
    asked: &'a Pattern,
    after: Option<Name>,
) -> Box<dyn Iterator<Item = Name> + 'a> {
    let lines = of(kind);
    let granted = caller.patterns(lines.noun(), Action::Manage).filter(|names| !lines.is_shared() || names.matches(""));
    lines.names(state, narrowed(granted, asked), after)
}
