//! Listing tokens.

use anteroom_api::{
    Page,
    tokens::{Grant, ListTokens, Token},
};

use crate::{base::list::discreet_page, prelude::*, tokens::token::find};

impl Op for ListTokens {
    type Output = Page<Token>;

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        caller.require_grant(&Grant::IssueTokens)
    }

    fn look(&mut self, _: &mut Ran, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Look<Page<Token>>> {
        Look::answer(discreet_page(
            self.query.cursor.as_ref(),
            self.query.limit,
            step,
            |after| state.tokens.ids_after(after),
            |id| Some(find(state, *id, caller).ok()?.view(*id, &step.clock)),
        )?)
    }
}
