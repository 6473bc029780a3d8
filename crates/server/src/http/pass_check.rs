//! The route that proxies ask before they let a request through to a resource.

use std::borrow::Cow;

use anteroom_api::{
    Code, Param, Problem, parse,
    pools::{Checking, Pass},
};
use anteroom_core::CheckPass;
use http::{Method, StatusCode, request::Parts};

use super::{
    answer::{self, Response},
    credentials,
    request::Arrived,
};

pub async fn serve(request: Arrived<'_>) -> Result<Response, Problem> {
    let Checking { active } = parse::query(request.query())?;
    let (pool, resource) = (Param::from_path("pool", request.params[0])?, Param::from_path("name", request.params[1])?);
    let pass = pass(request.head).ok_or_else(CheckPass::refusal)?;
    let engine = request.app.engines.get(&pass.namespace).ok_or_else(CheckPass::refusal)?;
    engine.call(CheckPass { pool, resource, pass, is_active: active.unwrap_or(false) }).await?;
    Ok(answer::empty(StatusCode::NO_CONTENT))
}

/// Whether a request that matches no route is a check all the same, of a name that no resource can have.
pub fn is_meant(head: &Parts) -> bool {
    let names = head.uri.path().strip_prefix("/v1/pools/").and_then(|path| path.strip_suffix("/check"));
    matches!(head.method, Method::GET | Method::HEAD) && names.is_some_and(|names| names.contains("/resources/"))
}

/// Whatever is wrong, the answer is 403: to a proxy any other refusal is a fault of ours, which it shows as a 500.
pub fn refusal(problem: Problem) -> Response {
    answer::problem(&Problem { code: Code::NotHolding, ..problem })
}

pub fn pass(head: &Parts) -> Option<Pass> {
    let in_url = || parse::token(head.uri.query()?).map(Cow::from);
    credentials::bearer(head).map(Cow::from).or_else(in_url)?.parse().ok()
}
