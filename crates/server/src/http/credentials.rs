//! Reads who a request claims to be from, and so which namespace it is for.

use std::{borrow::Cow, sync::Arc};

use anteroom_api::{Code, IDEMPOTENCY_HEADER, NAMESPACE_HEADER, Name, Problem, namespaces::DEFAULT, parse};
use anteroom_core::{Credential, TokenHash};
use http::{Method, header::AUTHORIZATION, request::Parts};

use super::App;
use crate::engine::Engine;

const MAX_KEY_BYTES: usize = 255;

/// The namespace that a request is for, and who it says that it is from. A token is yet to be checked by its core.
///
/// Routing and serving both start from it, so that they cannot differ on the namespace.
pub struct Claim {
    pub namespace: Name,
    pub credential: Credential,
}

fn named(head: &Parts) -> Option<Cow<'_, str>> {
    head.headers.get(NAMESPACE_HEADER).map(|name| String::from_utf8_lossy(name.as_bytes()))
}

fn no_namespace(name: &str) -> Problem {
    Problem::not_found("namespace", name.chars().take(200).collect::<String>()).at("Anteroom-Namespace")
}

pub fn claim(app: &App, head: &Parts) -> Result<Claim, Problem> {
    let in_url = if head.headers.contains_key(AUTHORIZATION) { None } else { head.uri.query().and_then(parse::token) };
    let token = match &in_url {
        Some(token) if head.method == Method::GET => token.as_str(),
        Some(_) => return Err(unauthorized("`?token=` works only on GET: send `Authorization: Bearer TOKEN`")),
        None => bearer(head).ok_or_else(|| unauthorized("send a token, as `Authorization: Bearer TOKEN`"))?,
    };
    let hash = TokenHash::of(token);
    if !app.admin_token.is(hash) {
        let (namespace, credential) = Credential::parse(token, hash, in_url.is_some())?;
        return Ok(Claim { namespace, credential });
    }
    if in_url.is_some() {
        return Err(Credential::refusal_in_url());
    }
    let name = named(head).unwrap_or(DEFAULT.into());
    Ok(Claim { namespace: name.parse().map_err(|_| no_namespace(&name))?, credential: Credential::Admin })
}

impl Claim {
    pub fn is_admin(&self) -> bool {
        matches!(self.credential, Credential::Admin)
    }

    pub fn follow(&self, app: &App, head: &Parts) -> Result<(Arc<Engine>, Credential), Problem> {
        let Self { ref namespace, credential } = *self;
        let engine = app.namespaces.find(namespace)?;
        if self.is_admin() {
            return Ok((engine.ok_or_else(|| no_namespace(namespace))?, credential));
        }
        let engine = engine.ok_or_else(Credential::refusal)?;
        if named(head).is_some_and(|name| *name != **namespace) {
            engine.authenticate(&credential)?;
            let detail =
                format!("this token belongs to namespace `{namespace}`; only the admin token can name another");
            return Err(Problem::new(Code::Forbidden, detail).at("Anteroom-Namespace"));
        }
        Ok((engine, credential))
    }
}

/// The refusal of a bad token, which takes the place of any other so that a stranger learns nothing.
pub fn stranger(app: &App, claim: &Result<Claim, Problem>, head: &Parts) -> Option<Problem> {
    let check = || {
        let (engine, credential) = claim.as_ref().map_err(Problem::clone)?.follow(app, head)?;
        engine.authenticate(&credential)
    };
    check().err().filter(|refusal| refusal.code == Code::Unauthorized)
}

pub fn bearer(head: &Parts) -> Option<&str> {
    let (scheme, token) = head.headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

fn unauthorized(detail: &str) -> Problem {
    Problem::new(Code::Unauthorized, detail)
}

/// The `Idempotency-Key`, which may be quoted or bare.
pub fn idempotency_key(head: &Parts) -> Result<Option<&str>, Problem> {
    let Some(value) = head.headers.get(IDEMPOTENCY_HEADER) else { return Ok(None) };
    let text = std::str::from_utf8(value.as_bytes()).unwrap_or_default();
    let key = text.strip_prefix('"').and_then(|text| text.strip_suffix('"')).unwrap_or(text);
    if key.is_empty() || key.len() > MAX_KEY_BYTES {
        let detail = format!("it has {} bytes; a key is 1 to {MAX_KEY_BYTES} bytes of UTF-8", key.len());
        return Err(Problem::invalid("Idempotency-Key", detail));
    }
    Ok(Some(key))
}
