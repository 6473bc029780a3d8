//! Revoking a token.

use anteroom_api::tokens::{Grant, RevokeToken, Token};

use crate::{
    prelude::*,
    tokens::token::{find, lineage, remove},
};

impl Op for RevokeToken {
    type Output = Token;

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require_grant(&Grant::IssueTokens)
    }

    // The answer shows the record that this removes, so there is no `run`.
    fn look(&mut self, _: &mut Ran, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Look<Token>> {
        let keep_issued = self.query.keep_issued == Some(true);
        // One that was revoked alone can be revoked again with those it issued, so none can slip out of reach that way.
        let token = match state.tokens.get(self.id) {
            Some(token) if token.retired && !keep_issued && token.is_within(state, caller) => token,
            _ => find(state, self.id, caller)?,
        };
        let is_issuer = lineage(state, Some(self.id)).any(|token| token.issuer == caller.token);
        if token.was_changed && !keep_issued && !is_issuer && caller.token != Some(self.id) {
            caller.require_grant(&Grant::Admin).map_err(|_| {
                let detail = "its grants were changed, so it may have issued stronger tokens: add `keep_issued=true`";
                Problem::new(Code::Forbidden, detail)
            })?;
        }
        let last_seen = token.view(self.id, &step.clock);
        if keep_issued {
            state.tokens.update(self.id, step, |token| token.retired = true);
        } else {
            remove(state, self.id, step);
        }
        Look::answer(last_seen)
    }
}
