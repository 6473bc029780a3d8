//! What holds for every stored token.

use super::token::{MAX_ISSUERS, check_grants, lineage};
use crate::{
    base::fit::{each, holds},
    state::State,
};

pub fn check(state: &State) -> Result<(), String> {
    each(&state.tokens, |id, token| {
        check_grants(&token.grants)?;
        holds(lineage(state, Some(id)).nth(MAX_ISSUERS).is_none(), "its issuers go in a circle, or are too many")
    })
}
