//! Making tokens.

use anteroom_api::{
    Batch,
    tokens::{self as api, Grant, IssueToken, NewToken},
};

use crate::{
    base::Steady,
    prelude::*,
    tokens::{
        Token, TokenHash,
        credential::mint,
        token::{MAX_ISSUERS, authorize_grants, check_grants, lineage},
    },
};

impl Op for IssueToken {
    type Output = Batch<api::Token>;

    fn check(&self, _: &Limits) -> Result<()> {
        self.body.check(|new| {
            check_grants(new.grants.as_deref().unwrap_or_default())?;
            positive("expires_in", new.expires_in)
        })
    }

    fn authorize(&self, state: &State, caller: &Caller) -> Result<()> {
        caller.require_grant(&Grant::IssueTokens)?;
        self.body.check(|new| authorize_grants(state, caller, new.grants.as_deref().unwrap_or_default()))
    }

    // The secrets exist only in the answer, so there is no `run`.
    fn look(
        &mut self,
        ran: &mut Ran,
        state: &mut State,
        caller: &Caller,
        step: &mut Step,
    ) -> Result<Look<Self::Output>> {
        step.admit()?;
        if lineage(state, caller.token).count() >= MAX_ISSUERS {
            let detail = format!("tokens may be issued by tokens only {MAX_ISSUERS} deep: ask an earlier issuer");
            return Err(Problem::new(Code::Forbidden, detail));
        }
        self.body.check(|new| match caller.rights.expires_at {
            Some(limit) if expiry(new, caller, step) > Some(limit) => {
                let detail =
                    format!("the new token would outlive this one, which expires at {}", step.clock.shown(limit));
                Err(Problem::new(Code::Forbidden, detail).at("expires_in"))
            }
            _ => Ok(()),
        })?;
        ran.created = true;
        Look::answer(self.body.answer(self.body.items.iter().map(|new| issue(state, new, caller, step)).collect()))
    }
}

fn expiry(new: &NewToken, caller: &Caller, step: &Step) -> Option<Steady> {
    new.expires_in.map(|period| step.now() + period).or(caller.rights.expires_at)
}

fn issue(state: &mut State, new: &NewToken, caller: &Caller, step: &mut Step) -> api::Token {
    let id = step.next_id();
    let text = mint(id, step);
    let mut token = Token {
        hash: TokenHash::of(&text),
        user: new.user.clone().unwrap_or_else(|| id.to_string().parse().expect("an id is a valid tag")),
        grants: new.grants.clone().unwrap_or_default(),
        created_at: step.clock.wall(),
        expires_at: expiry(new, caller, step),
        issuer: caller.token,
        retired: false,
        was_changed: false,
        rights: None,
    };
    token.derive_rights();
    let shown = api::Token { token: Some(text), ..token.view(id, &step.clock) };
    state.tokens.insert_as(id, token, step);
    shown
}
