//! The route that proxies ask before they let a request through to a resource.

use std::borrow::Cow;

use anteroom_api::{
    Code, Param, Problem, parse,
    pools::{Checking, Pass},
};
use anteroom_core::CheckPass;
use http::{Method, StatusCode, request::Parts};
use percent_encoding::percent_decode_str;

use super::{
    App,
    answer::{self, Response},
    credentials,
};

/// The pool and the resource, if this is the route.
pub fn target(head: &Parts) -> Option<(&str, &str)> {
    let (pool, rest) = head.uri.path().strip_suffix("/check")?.strip_prefix("/v1/pools/")?.split_once('/')?;
    Some((pool, rest.strip_prefix("resources/")?)).filter(|_| matches!(head.method, Method::GET | Method::HEAD))
}

/// Whatever is wrong, the answer is 403: to a proxy any other refusal is a fault of ours, which it shows as a 500.
pub async fn serve(app: &App, head: &Parts, target: (&str, &str)) -> Response {
    match check(app, head, target).await {
        Ok(()) => answer::empty(StatusCode::NO_CONTENT),
        Err(problem) => refusal(problem),
    }
}

pub fn refusal(problem: Problem) -> Response {
    answer::problem(&Problem { code: Code::NotHolding, ..problem })
}

pub fn pass(head: &Parts) -> Option<Pass> {
    let in_url = || parse::token(head.uri.query()?).map(Cow::from);
    credentials::bearer(head).map(Cow::from).or_else(in_url)?.parse().ok()
}

async fn check(app: &App, head: &Parts, (pool, resource): (&str, &str)) -> Result<(), Problem> {
    let query = head.uri.query().unwrap_or_default();
    let Checking { active } = parse::query(query)?;
    let name = |field, text| Param::from_path(field, &percent_decode_str(text).decode_utf8_lossy());
    let (pool, resource) = (name("pool", pool)?, name("name", resource)?);
    let pass = pass(head).ok_or_else(CheckPass::refusal)?;
    let engine = app.namespaces.get(&pass.namespace).ok_or_else(CheckPass::refusal)?;
    engine.call(CheckPass { pool, resource, pass, is_active: active.unwrap_or(false) }).await
}
