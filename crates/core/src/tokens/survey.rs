//! Tokens as a search finds them.

use anteroom_api::{
    Tag,
    monitoring::{Found, FoundKind},
    tokens::Grant,
};

use super::token::find;
use crate::{
    base::{list::SCAN, survey::FOUND_PER_LINE},
    prelude::*,
};

/// The tokens that the caller could read, by their id or the start of their user.
pub fn find_by_text(state: &State, text: &Tag, caller: &Caller) -> Vec<Found> {
    if !caller.covers(&Grant::IssueTokens) {
        return Vec::new();
    }
    let users = state.tokens.index().by_user.skipping(|(user, _)| user < text).map(|((user, id), ())| (user, *id));
    let of_users = users.take_while(|(user, _)| user.starts_with(&**text)).take(SCAN);
    // A token without a user of its own has its id for one.
    let by_id = text.parse::<Id>().ok();
    let all = by_id.map(|id| (text, id)).into_iter().chain(of_users.filter(|(_, id)| Some(*id) != by_id));
    let shown = all.filter(|(_, id)| find(state, *id, caller).is_ok()).take(2 * FOUND_PER_LINE);
    shown.map(|(matched, id)| Found::new(FoundKind::Token, matched).record(id, "live")).collect()
}
