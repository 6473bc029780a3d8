//! Making a token.

use anteroom_api::{
    Code, Problem,
    tokens::{self as api, IssueToken},
};

use super::{
    Caller, Token, TokenHash,
    credential::mint,
    token::{authorize_grants, check_grants, lineage},
};
use crate::{
    base::{Limits, Look, Op, Ran, Result, Step, limits::positive},
    state::State,
};

/// Every call walks its token's issuers.
const MAX_ISSUERS: usize = 8;

impl Op for IssueToken {
    type Output = api::Token;

    fn check(&self, _: &Limits) -> Result<()> {
        check_grants(self.body.grants.as_deref().unwrap_or_default())?;
        positive("expires_in", self.body.expires_in)
    }

    fn authorize(&self, _: &State, caller: &Caller) -> Result<()> {
        authorize_grants(caller, self.body.grants.as_deref().unwrap_or_default())
    }

    fn run(&mut self, state: &mut State, caller: &Caller, step: &mut Step) -> Result<Ran> {
        step.admit()?;
        let limit = caller.rights.expires_at;
        let expires_at = self.body.expires_in.map(|period| step.now() + period).or(limit);
        if let Some(limit) = limit.filter(|limit| expires_at > Some(*limit)) {
            let detail = format!("the new token would outlive this one, which expires at {}", step.clock.shown(limit));
            return Err(Problem::new(Code::Forbidden, detail).at("expires_in"));
        }
        if lineage(state, caller.token).count() >= MAX_ISSUERS {
            let detail = format!("tokens may be issued by tokens only {MAX_ISSUERS} deep: ask an earlier issuer");
            return Err(Problem::new(Code::Forbidden, detail));
        }

        let id = step.next_id();
        let text = mint(id, step);
        let mut token = Token {
            hash: TokenHash::of(&text),
            user: self.body.user.take().unwrap_or_else(|| id.to_string().parse().expect("an id is a valid tag")),
            grants: self.body.grants.clone().unwrap_or_default(),
            created_at: step.clock.wall(),
            expires_at,
            issuer: caller.token,
            retired: false,
            rights: None,
        };
        token.derive_rights();
        state.tokens.insert_as(id, token, step);
        Ok(Ran::of(vec![id], true).showing(Some(text)))
    }

    fn look(&mut self, ran: &mut Ran, state: &mut State, _: &Caller, step: &mut Step) -> Result<Look<api::Token>> {
        let id = ran.ids[0];
        Look::answer(api::Token { token: ran.secret.take(), ..state.tokens[id].view(id, &step.clock) })
    }
}
