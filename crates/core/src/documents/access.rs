//! Finding a document for a caller. What the caller has no right to see does not exist for them.

use anteroom_api::{Pattern, tokens::Grant};

use super::Document;
use crate::prelude::*;

/// Whether the caller manages the document's group, or uploaded it as the same user.
pub fn may_handle(document: &Document, caller: &Caller) -> bool {
    caller.may_handle(Noun::Documents, &document.group, Action::Upload, document.user.as_ref())
}

/// `action` is `view` or `read`.
pub fn may(id: Id, document: &Document, action: Action, caller: &Caller) -> bool {
    may_handle(document, caller)
        || caller.may(Noun::Documents, &document.group, action)
        || caller.patterns(Noun::Document, action).any(|ids| ids.matches(&id.to_string()))
}

/// Refuses a caller who could not do `action` to any document.
pub fn require_some(action: Action, caller: &Caller) -> Result<()> {
    caller
        .require_some(Noun::Documents, Action::Upload)
        .or_else(|_| caller.require_some(Noun::Document, action))
        .or_else(|_| caller.require_some(Noun::Documents, action))
}

pub fn find<'a>(state: &'a State, id: Id, action: Action, caller: &Caller) -> Result<&'a Document> {
    require_some(action, caller)?;
    let seen = state.documents.get(id).filter(|document| may(id, document, Action::View, caller));
    let document = seen.ok_or_else(|| Problem::not_found("document", id))?;
    if !may(id, document, action, caller) {
        caller.require(Noun::Documents, &document.group, action)?;
    }
    Ok(document)
}

pub fn require_handling(document: &Document, caller: &Caller) -> Result<()> {
    if may_handle(document, caller) { Ok(()) } else { caller.require(Noun::Documents, &document.group, Action::Manage) }
}

/// The settings are those of all groups.
pub fn require_managing_all(caller: &Caller) -> Result<()> {
    caller.require_grant(&Grant::On {
        noun: Noun::Documents,
        names: Pattern::Prefix(String::new()),
        action: Action::Manage,
    })
}

fn on_one_document(grant: &Grant) -> Option<(Id, Action)> {
    let Grant::On { noun: Noun::Document, names: Pattern::Exact(id), action } = grant else { return None };
    Some((id.parse().ok()?, *action))
}

/// Whether `grant` is on one document, which the caller has that right to in some other way, such as by its group.
pub fn may_pass_on(state: &State, grant: &Grant, caller: &Caller) -> bool {
    on_one_document(grant)
        .is_some_and(|(id, action)| state.documents.get(id).is_some_and(|document| may(id, document, action, caller)))
}

pub fn names_no_document(state: &State, grant: &Grant) -> bool {
    on_one_document(grant).is_some_and(|(id, _)| state.documents.get(id).is_none())
}
