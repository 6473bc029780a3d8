//! Reads who a request claims to be from, and so which namespace it is for.

use std::{borrow::Cow, sync::Arc};

use anteroom_api::{Code, IDEMPOTENCY_HEADER, NAMESPACE_HEADER, Name, Problem, namespaces::DEFAULT, parse};
use anteroom_core::{Credential, TokenHash};
use http::{Method, header::AUTHORIZATION, request::Parts};

use super::App;
use crate::engine::Engine;

const MAX_KEY_BYTES: usize = 255;

/// What a request shows. Routing and serving both start from it, so that they cannot differ on the namespace.
struct Shown<'a> {
    token: Cow<'a, str>,
    is_in_url: bool,
    named: Option<Cow<'a, str>>,
}

fn shown(head: &Parts) -> Result<Shown<'_>, Problem> {
    let named = head.headers.get(NAMESPACE_HEADER).map(|name| String::from_utf8_lossy(name.as_bytes()));
    let in_url = if head.headers.contains_key(AUTHORIZATION) { None } else { head.uri.query().and_then(parse::token) };
    let is_in_url = in_url.is_some();
    let token = match in_url {
        Some(token) if head.method == Method::GET => Cow::Owned(token),
        Some(_) => return Err(unauthorized("`?token=` works only on GET: send `Authorization: Bearer TOKEN`")),
        None => {
            Cow::Borrowed(bearer(head).ok_or_else(|| unauthorized("send a token, as `Authorization: Bearer TOKEN`"))?)
        }
    };
    Ok(Shown { token, is_in_url, named })
}

pub fn read(app: &App, head: &Parts) -> Result<(Arc<Engine>, Credential), Problem> {
    let Shown { token, is_in_url, named } = shown(head)?;
    let hash = TokenHash::of(&token);
    if app.admin_token.is(hash) {
        if is_in_url {
            return Err(Credential::refusal_in_url());
        }
        let name = named.as_deref().unwrap_or(DEFAULT);
        let missing =
            || Problem::not_found("namespace", name.chars().take(200).collect::<String>()).at("Anteroom-Namespace");
        return Ok((app.namespaces.find(name)?.ok_or_else(missing)?, Credential::Admin));
    }

    let (namespace, credential) = Credential::parse(&token, hash, is_in_url)?;
    let engine = app.namespaces.find(&namespace)?.ok_or_else(Credential::refusal)?;
    if named.is_some_and(|name| *name != *namespace) {
        engine.authenticate(&credential)?;
        let detail = format!("this token belongs to namespace `{namespace}`; only the admin token can name another");
        return Err(Problem::new(Code::Forbidden, detail).at("Anteroom-Namespace"));
    }
    Ok((engine, credential))
}

/// The namespace and credential that [`read`] will find, if it finds any. Nothing is checked yet.
pub fn claim(app: &App, head: &Parts) -> Option<(Name, Credential)> {
    let Shown { token, is_in_url, named } = shown(head).ok()?;
    let hash = TokenHash::of(&token);
    if !app.admin_token.is(hash) {
        return Credential::parse(&token, hash, is_in_url).ok();
    }
    Some((named.as_deref().unwrap_or(DEFAULT).parse().ok()?, Credential::Admin)).filter(|_| !is_in_url)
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
