//! Changing a token's grants.

use anteroom_api::tokens::{SetToken, Token};

use crate::{
    prelude::*,
    tokens::token::{authorize_grants, check_grants, find},
};

impl Op for SetToken {
    type Output = Token;

    fn check(&self, _: &Limits) -> Result<()> {
        check_grants(&self.body.grants)
    }

    fn authorize(&self, state: &State, caller: &Caller) -> Result<()> {
        authorize_grants(state, caller, &self.body.grants)
    }

    fn run(&mut self, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Ran> {
        find(state, self.id, caller)?;
        state.tokens.update(self.id, step, |token| {
            token.grants.clone_from(&self.body.grants);
            token.was_changed = true;
            token.derive_rights();
        });
        Ok(Ran::default())
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, _: &Caller, step: &mut Step) -> Result<Look<Token>> {
        Look::answer(state.tokens[self.id].view(self.id, &step.clock))
    }
}
