//! What a route's handler is given, and the handler that serves nearly every call.

use std::sync::Arc;

use anteroom_api::{Call, Code, Problem, Success, parse};
use anteroom_core::{Credential, IdempotencyKey, Op, Request};
use futures_util::{TryFutureExt, future::BoxFuture};
use http::request::Parts;

use super::{
    App,
    answer::{self, Response},
    body::Incoming,
    credentials::{self, Claim},
    line::Line,
};
use crate::engine::Engine;

/// The rest of a request, once its call has been made.
pub type Answering = BoxFuture<'static, Result<Response, Problem>>;

/// A request that has found its route, and the node that serves it.
pub struct Arrived<'a> {
    pub app: &'a Arc<App>,
    pub line: &'a Arc<Line>,
    pub claim: &'a Result<Claim, Problem>,
    pub head: &'a Parts,
    pub params: &'a [&'a str],
    pub body: &'a mut Incoming,
}

/// A request that has also found its namespace, has been read, and has its turn.
pub struct Admitted<'a> {
    pub app: &'a Arc<App>,
    pub engine: &'a Arc<Engine>,
    pub line: &'a Arc<Line>,
    pub credential: Credential,
    pub head: &'a Parts,
    pub params: &'a [&'a str],
    pub body: &'a [u8],
}

impl<'a> Arrived<'a> {
    pub fn claim(&self) -> Result<&'a Claim, Problem> {
        self.claim.as_ref().map_err(Problem::clone)
    }

    /// The engine of its namespace, and the credential that its core is yet to check.
    pub fn enter(&self) -> Result<(Arc<Engine>, Credential), Problem> {
        self.claim()?.follow(self.app, self.head)
    }

    /// `deed` completes "only the server's admin token can".
    pub fn require_admin(&self, deed: &str) -> Result<(), Problem> {
        let refusal = || Problem::new(Code::Forbidden, format!("only the server's admin token can {deed}"));
        self.claim()?.is_admin().then_some(()).ok_or_else(refusal)
    }

    pub fn query(&self) -> &'a str {
        self.head.uri.query().unwrap_or_default()
    }
}

impl Admitted<'_> {
    pub fn read_call<C: Call>(&self) -> Result<C, Problem> {
        parse::call(self.params, self.head.uri.query().unwrap_or_default(), self.body)
    }
}

/// Parses, checks and hashes outside the lock, and then hands the call to its engine.
pub fn submit<C: Call + Op<Output = C::Answer>>(request: &Admitted<'_>) -> Result<Answering, Problem> {
    let Admitted { app, engine, line, credential, head, body, .. } = *request;
    let op: C = request.read_call()?;
    let key = if C::SUCCESS == Success::Creates { credentials::idempotency_key(head)? } else { None };
    let key = key.map(|key| IdempotencyKey::new(&credential, key, head.uri.path(), body));
    let outcome = app.calling.call(engine, line, Request { op, credential, key })?;
    Ok(Box::pin(outcome.map_ok(|(answered, room)| answer::success(C::SUCCESS, &answered, room))))
}
