//! Finding a mailbox or message for a caller.

use anteroom_api::{
    Code, Id, Name, Pattern, Problem,
    mailboxes::MailboxName,
    tokens::{Action, Grant, Noun},
};

use super::Message;
use crate::{
    base::{Caller, Result},
    state::State,
};

/// The mailbox that a path means, if the caller may do `action` there.
pub fn resolve<'a>(mailbox: &'a MailboxName, caller: &'a Caller, action: Action) -> Result<&'a Name> {
    if let MailboxName::Named(name) = mailbox {
        return caller.require(Noun::Mailboxes, name, action).map(|()| name);
    }
    let mut patterns = caller.patterns(Noun::Mailboxes, action);
    match patterns.next() {
        Some(first @ Pattern::Exact(name)) if patterns.all(|other| other == first) => Ok(name),
        Some(_) => {
            let detail = format!("this token may `{action}` in more than one mailbox, so `me` is unclear: name one");
            Err(Problem::new(Code::AmbiguousMailbox, detail))
        }
        None => {
            let detail = format!("this token lacks `{action}`: `me` needs one grant such as `mailboxes/NAME:{action}`");
            Err(Problem::new(Code::NoMailbox, detail))
        }
    }
}

/// The same, for a call that any of several actions opens. A refusal names the first.
pub fn resolve_any<'a>(mailbox: &'a MailboxName, caller: &'a Caller, actions: &[Action]) -> Result<&'a Name> {
    resolve(mailbox, caller, actions[0]).or_else(|refusal| {
        let others = || actions[1..].iter().map(|action| resolve(mailbox, caller, *action));
        let is_telling = |other: &Problem| refusal.code == Code::NoMailbox && other.code == Code::AmbiguousMailbox;
        let telling = others().filter_map(Result::err).find(is_telling);
        others().find_map(Result::ok).ok_or(telling.unwrap_or(refusal))
    })
}

/// The grant that the settings of these names need.
pub fn managing(names: &Pattern) -> Grant {
    Grant::On { noun: Noun::Mailboxes, names: names.clone(), action: Action::Manage }
}

/// Whether the caller manages the message's mailbox, or sent the message as the same user.
pub fn may_handle(message: &Message, caller: &Caller) -> bool {
    caller.may_handle(Noun::Mailboxes, &message.mailbox, Action::Send, message.user.as_ref())
}

pub fn find_message<'a>(state: &'a State, id: Id, caller: &Caller) -> Result<&'a Message> {
    caller.require_some(Noun::Mailboxes, Action::Send)?;
    state
        .messages
        .get(id)
        .filter(|message| may_handle(message, caller))
        .ok_or_else(|| Problem::not_found("message", id))
}
