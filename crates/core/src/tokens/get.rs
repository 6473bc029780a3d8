//! Reading a token.

use anteroom_api::tokens::{GetToken, Grant, Token};

use super::{Caller, token::find};
use crate::{
    base::{Look, Op, Ran, Result, Step},
    state::State,
};

impl Op for GetToken {
    type Output = Token;

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require_grant(&Grant::IssueTokens)
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Look<Token>> {
        Look::answer(find(state, self.id, caller)?.view(self.id, &step.clock))
    }
}
