//! A token's text, and the one check of it.
//!
//! A token is `ant.NAMESPACE.ID.SECRET`. It names its namespace so that a server can route it without a look-up.

use std::sync::Arc;

use anteroom_api::{Code, Id, Name, Problem, tokens::Grant};
use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use minicbor::{Decode, Encode};
use rand::RngExt;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{
    base::{Caller, Result, Step},
    state::State,
};

/// All that is kept of a token. Comparing two takes a time that tells an attacker nothing about the token itself.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Encode, Decode, Serialize, Deserialize)]
#[cbor(transparent)]
pub struct TokenHash(#[cbor(n(0), with = "minicbor::bytes")] [u8; 32]);

impl TokenHash {
    pub fn of(token: &str) -> Self {
        Self(Sha256::digest(token).into())
    }
}

/// Who a request claims to be from.
#[derive(Clone, Copy, Hash)]
pub enum Credential {
    /// The server has checked the admin token, or is calling by itself.
    Admin,
    Token {
        id: Id,
        hash: TokenHash,
        /// URLs end up in histories and proxy logs, so a token with the `admin` grant is refused there.
        in_url: bool,
    },
}

impl Credential {
    /// Reads a token that is not the admin token. Returns its namespace too.
    pub fn parse(token: &str, hash: TokenHash, in_url: bool) -> Result<(Name, Self)> {
        let parse = || {
            let (namespace, rest) = token.strip_prefix("ant.")?.split_once('.')?;
            let namespace = String::from_utf8(URL_SAFE_NO_PAD.decode(namespace).ok()?).ok()?.parse().ok()?;
            Some((namespace, Self::Token { id: rest.split_once('.')?.0.parse().ok()?, hash, in_url }))
        };
        parse().ok_or_else(Self::refusal)
    }

    /// The same for every bad token, so that it tells nothing about good ones.
    pub fn refusal() -> Problem {
        Problem::new(Code::Unauthorized, "this token is not known here, or has expired or been revoked")
    }

    pub fn refusal_in_url() -> Problem {
        Problem::new(
            Code::Unauthorized,
            "an admin token is not accepted as `?token=`: send `Authorization: Bearer TOKEN`",
        )
    }

    /// `None` for the admin token.
    pub fn token(&self) -> Option<Id> {
        match self {
            Self::Admin => None,
            Self::Token { id, .. } => Some(*id),
        }
    }
}

pub fn mint(id: Id, step: &mut Step) -> String {
    let secret: [u8; 24] = step.rng.random();
    format!("ant.{}.{id}.{}", URL_SAFE_NO_PAD.encode(&*step.namespace), URL_SAFE_NO_PAD.encode(secret))
}

pub fn authenticate(state: &State, credential: &Credential, step: &Step) -> Result<Caller> {
    let Credential::Token { id, hash, in_url } = *credential else { return Ok(Caller::admin()) };
    let caller = super::token::live(state, id)
        .filter(|token| token.hash == hash && token.expires_at.is_none_or(|at| at > step.now()))
        .and_then(|token| Some(Caller { token: Some(id), rights: Arc::clone(token.rights.as_ref()?) }))
        .ok_or_else(Credential::refusal)?;
    if in_url && caller.covers(&Grant::Admin) { Err(Credential::refusal_in_url()) } else { Ok(caller) }
}
