//! Reading a token.

use anteroom_api::tokens::{GetToken, Grant, Token};

use crate::{prelude::*, tokens::token::find};

impl Op for GetToken {
    type Output = Token;

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require_grant(&Grant::IssueTokens)
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Look<Token>> {
        Look::answer(find(state, self.id, caller)?.view(self.id, &step.clock))
    }
}
