//! Revoking a token.

use anteroom_api::tokens::{Grant, RevokeToken, Token};

use super::{
    Caller,
    token::{find, remove},
};
use crate::{
    base::{Look, Op, Ran, Result, Step},
    state::State,
};

impl Op for RevokeToken {
    type Output = Token;

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require_grant(&Grant::IssueTokens)
    }

    // The answer shows the record that this removes, so there is no `run`.
    fn look(&mut self, _: &mut Ran, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Look<Token>> {
        let last_seen = find(state, self.id, caller)?.view(self.id, &step.clock);
        if self.query.keep_issued == Some(true) {
            state.tokens.update(self.id, step, |token| token.retired = true);
        } else {
            remove(state, self.id, step);
        }
        Look::answer(last_seen)
    }
}
