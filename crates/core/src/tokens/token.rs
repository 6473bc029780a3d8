//! The token record, and how revoking one reaches those it issued.

use std::sync::Arc;

use anteroom_api::{
    Id, Problem, Tag, Timestamp,
    tokens::{self as api, Grant},
};
use minicbor::{Decode, Encode};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::TokenHash;
use crate::{
    base::{
        Alarms, Caller, Clock, Due, Record, Result, STEP_RECORDS, Sorted, Steady, Step, Topic, caller::Rights,
        limits::in_range, roster::ids_under,
    },
    documents,
    state::State,
    subject::Subject,
};

/// Every call walks its token's issuers.
pub const MAX_ISSUERS: usize = 8;
/// Every call walks its token's grants.
const MAX_GRANTS: usize = 100;

#[skip_serializing_none]
#[derive(Encode, Decode, Serialize, Deserialize)]
pub struct Token {
    #[n(0)]
    pub hash: TokenHash,
    #[n(1)]
    pub user: Tag,
    #[n(2)]
    pub grants: Vec<Grant>,
    #[n(3)]
    pub created_at: Timestamp,
    #[n(4)]
    pub expires_at: Option<Steady>,
    /// A token is good only while its issuer's record exists, so one removal revokes any number of them at once.
    #[n(5)]
    pub issuer: Option<Id>,
    /// Revoked, but kept for the sake of the tokens that it issued.
    #[n(6)]
    pub retired: bool,
    /// Its grants have been replaced, so those that it issued may be stronger than it is now.
    #[n(7)]
    pub was_changed: bool,
    /// What callers with this token share.
    #[cbor(skip)]
    #[serde(skip)]
    pub rights: Option<Arc<Rights>>,
}

impl Token {
    pub fn derive_rights(&mut self) {
        let rights = Rights { user: Some(self.user.clone()), grants: self.grants.clone(), expires_at: self.expires_at };
        self.rights = Some(Arc::new(rights));
    }

    /// Whether it is no stronger and no longer-lived than the caller's own.
    pub fn is_within(&self, state: &State, caller: &Caller) -> bool {
        let outlives = caller.rights.expires_at.is_some_and(|limit| self.expires_at.is_none_or(|at| at > limit));
        // A document's deletion must not put a token beyond the reach of its issuer.
        let is_covered = |grant| may_give(state, caller, grant) || documents::names_no_document(state, grant);
        !outlives && self.grants.iter().all(is_covered)
    }

    pub fn view(&self, id: Id, clock: &Clock) -> api::Token {
        api::Token {
            id,
            token: None,
            user: self.user.clone(),
            grants: self.grants.clone(),
            created_at: self.created_at,
            expires_at: self.expires_at.map(|at| clock.shown(at)),
            issued_by: self.issuer,
        }
    }
}

#[derive(Default)]
pub struct Tokens {
    by_issuer: Sorted<(Id, Id)>,
    pub by_user: Sorted<(Tag, Id)>,
}

impl Record for Token {
    type Index = Tokens;

    fn file(&self, id: Id, tokens: &mut Tokens, member: bool) {
        tokens.by_user.set((self.user.clone(), id), member);
        if let Some(issuer) = self.issuer {
            tokens.by_issuer.set((issuer, id), member);
        }
    }

    fn deadline(&self) -> Option<Due> {
        self.expires_at.map(Due::Steady)
    }

    fn on_deadline(state: &mut State, id: Id, step: &mut Step) {
        remove(state, id, step);
    }

    fn subject(&self, id: Id) -> Option<Subject> {
        Some(Subject::Token(id))
    }

    fn revive(&mut self, _: &Clock) {
        self.derive_rights();
    }

    fn weight(&self) -> usize {
        220 + 160 * self.grants.len()
    }
}

/// A token, its issuer, that one's issuer and so on, as far as their records exist.
pub fn lineage(state: &State, id: Option<Id>) -> impl Iterator<Item = &Token> {
    std::iter::successors(id.and_then(|id| state.tokens.get(id)), |token| state.tokens.get(token.issuer?))
}

/// The token, unless it or one of its issuers has been revoked.
pub fn live(state: &State, id: Id) -> Option<&Token> {
    let token = state.tokens.get(id).filter(|token| !token.retired)?;
    lineage(state, token.issuer).last().unwrap_or(token).issuer.is_none().then_some(token)
}

/// The token, if the caller may know of it.
pub fn find<'a>(state: &'a State, id: Id, caller: &Caller) -> Result<&'a Token> {
    live(state, id).filter(|token| token.is_within(state, caller)).ok_or_else(|| Problem::not_found("token", id))
}

pub fn check_grants(grants: &[Grant]) -> Result<()> {
    in_range("grants", Some(grants.len()), 0..=MAX_GRANTS)
}

fn may_give(state: &State, caller: &Caller, grant: &Grant) -> bool {
    caller.covers(grant) || documents::may_pass_on(state, grant, caller)
}

/// A token can pass on only what it has.
pub fn authorize_grants(state: &State, caller: &Caller, grants: &[Grant]) -> Result<()> {
    caller.require_grant(&Grant::IssueTokens)?;
    let lacking = grants.iter().find(|grant| !may_give(state, caller, grant));
    lacking.map_or(Ok(()), |grant| caller.require_grant(grant)).map_err(|problem| problem.at("grants"))
}

pub fn remove(state: &mut State, id: Id, step: &mut Step) {
    if let Some(issuer) = state.tokens.remove(id, step).and_then(|token| token.issuer) {
        step.touch(Subject::Token(issuer));
    }
}

/// Has the token's open requests checked again, and removes the records that a revocation left behind.
pub fn tend(state: &mut State, id: Id, rung: bool, step: &mut Step) -> Alarms {
    step.wake(Topic::Of(Subject::Token(id)));
    let has_issued = |state: &State| ids_under(&state.tokens.index().by_issuer, &id, None).next().is_some();
    if let Some(token) = state.tokens.get(id) {
        let is_orphan = token.issuer.is_some_and(|issuer| state.tokens.get(issuer).is_none());
        let is_needed = !token.retired || has_issued(state);
        if is_needed && !is_orphan {
            return Alarms::default();
        }
        remove(state, id, step);
    }
    let issued: Vec<_> =
        ids_under(&state.tokens.index().by_issuer, &id, None).take(if rung { STEP_RECORDS } else { 0 }).collect();
    issued.into_iter().for_each(|token| remove(state, token, step));
    Alarms::default().and(has_issued(state).then(|| step.soon()))
}
