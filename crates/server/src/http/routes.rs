//! The router, derived from the calls.

use std::{borrow::Cow, collections::BTreeMap, pin::Pin};

use anteroom_api::{
    Call, Code, NamespacedCalls, Problem, ServerCalls, Success,
    documents::{DeleteDocument, UploadDocument, files},
    mailboxes::ReadMessages,
    parse,
    pools::ListTickets,
};
use anteroom_core::{IdempotencyKey, Op, Request};
use futures_util::TryFutureExt;
use http::{HeaderValue, Method, header::ALLOW, request::Parts};
use percent_encoding::percent_decode_str;

use super::{
    Admitted,
    answer::{self, Response},
    credentials, documents, history_csv,
    lanes::Lane,
    namespace_calls::{self, NamespaceCall},
    streams,
};

/// The rest of a request, once its call has been made.
pub type Answering = Pin<Box<dyn Future<Output = Result<Response, Problem>> + Send>>;

pub struct Route {
    pub call: &'static str,
    method: Method,
    pub lane: Lane,
    /// The upload, which reads its body by itself and has no use for `handle`.
    pub streams_body: bool,
    pub handle: fn(&Admitted<'_>) -> Result<Answering, Problem>,
}

impl Route {
    fn of<C: Call>(handle: fn(&Admitted<'_>) -> Result<Answering, Problem>) -> Self {
        Self { call: C::NAME, method: C::METHOD, lane: C::LANE, streams_body: false, handle }
    }
}

type ByPath = BTreeMap<&'static str, Vec<Route>>;

pub struct Routes(matchit::Router<Vec<Route>>);

impl Routes {
    pub fn new() -> Self {
        let mut by_path = ByPath::new();
        <NamespacedCalls as Routed<InNamespace>>::add(&mut by_path);
        <ServerCalls as Routed<OnNamespaces>>::add(&mut by_path);
        <files::Calls as Routed<FromFiles>>::add(&mut by_path);
        let upload = Route::of::<UploadDocument>(|_| unreachable!("an upload is never read whole"));
        by_path.entry(UploadDocument::PATH).or_default().push(Route { streams_body: true, ..upload });
        // Listed so that another method gets 405.
        let handle = |_: &Admitted<'_>| unreachable!("a scrape is served before the router is asked");
        let scrape = Route { call: "GetMetrics", method: Method::GET, lane: Lane::Reads, streams_body: false, handle };
        by_path.insert(anteroom_api::monitoring::METRICS_PATH, vec![scrape]);
        for route in by_path.values_mut().flatten() {
            route.handle = match route.call {
                ReadMessages::NAME => streams::handle,
                ListTickets::NAME => history_csv::handle,
                DeleteDocument::NAME => documents::delete,
                _ => route.handle,
            };
        }
        let mut router = matchit::Router::new();
        for (path, routes) in by_path {
            router.insert(path, routes).expect("paths that differ do so in more than their parameters' names");
        }
        Self(router)
    }

    /// A request's route, with its path parameters decoded.
    pub fn find<'a>(&'a self, head: &'a Parts) -> Result<(&'a Route, Vec<Cow<'a, str>>), Problem> {
        let path = head.uri.path();
        let found = self.0.at(path).map_err(|_| {
            Problem::new(Code::NoRoute, "there is no route with this path; /openapi.json lists those that exist")
        })?;
        let route = found.value.iter().find(|route| route.method == head.method).ok_or_else(|| {
            let detail = format!("this path takes {}, not {}", self.methods(path), head.method);
            Problem::new(Code::MethodNotAllowed, detail)
        })?;
        let params = found.params.iter().map(|(name, text)| {
            percent_decode_str(text)
                .decode_utf8()
                .map_err(|_| Problem::invalid(name, "it is not percent-encoded UTF-8"))
        });
        Ok((route, params.collect::<Result<_, _>>()?))
    }

    fn methods(&self, path: &str) -> String {
        let routes = self.0.at(path).into_iter().flat_map(|found| found.value);
        routes.map(|route| route.method.as_str()).collect::<Vec<_>>().join(", ")
    }

    /// The response to a request that never became a call.
    pub fn refusal(&self, problem: &Problem, path: &str) -> Response {
        let mut response = answer::problem(problem);
        if problem.code == Code::MethodNotAllowed {
            response.headers_mut().insert(ALLOW, HeaderValue::try_from(self.methods(path)).expect("methods are words"));
        }
        response
    }
}

/// A list of calls that are all served in the way that `By` names.
trait Routed<By> {
    fn add(by_path: &mut ByPath);
}

/// Served by a rule of the core.
struct InNamespace;
/// Served by the server itself.
struct OnNamespaces;
/// Allowed by a rule of the core, and answered with a file.
struct FromFiles;

impl<By> Routed<By> for () {
    fn add(_: &mut ByPath) {}
}

impl<By, A: Routed<By>, B: Routed<By>> Routed<By> for (A, B) {
    fn add(by_path: &mut ByPath) {
        A::add(by_path);
        B::add(by_path);
    }
}

impl<C: Call + Op<Output = C::Answer>> Routed<InNamespace> for (C,) {
    fn add(by_path: &mut ByPath) {
        by_path.entry(C::PATH).or_default().push(Route::of::<C>(submit::<C>));
    }
}

impl<C: NamespaceCall> Routed<OnNamespaces> for (C,) {
    fn add(by_path: &mut ByPath) {
        let handle = namespace_calls::handle::<C>;
        by_path.entry(C::PATH).or_default().push(Route::of::<C>(handle));
    }
}

impl<C: documents::Download> Routed<FromFiles> for (C,) {
    fn add(by_path: &mut ByPath) {
        let route = |method| Route { method, ..Route::of::<C>(documents::download::<C>) };
        by_path.entry(C::PATH).or_default().extend([Method::GET, Method::HEAD].map(route));
    }
}

pub fn read_call<C: Call>(request: &Admitted<'_>) -> Result<C, Problem> {
    C::assemble(request.params, parse::query(request.head.uri.query().unwrap_or_default())?, parse::body(request.body)?)
}

/// Parses, checks and hashes outside the lock, and then hands the call to its engine.
pub fn submit<C: Call + Op<Output = C::Answer>>(request: &Admitted<'_>) -> Result<Answering, Problem> {
    let Admitted { app, engine, line, credential, head, body, .. } = *request;
    let op: C = read_call(request)?;
    let key = if C::SUCCESS == Success::Creates { credentials::idempotency_key(head)? } else { None };
    let key = key.map(|key| IdempotencyKey::new(&credential, key, head.uri.path(), body));
    let outcome = app.calling.call(engine, line, Request { op, credential, key })?;
    Ok(Box::pin(outcome.map_ok(|(answered, room)| answer::success(C::SUCCESS, &answered, room))))
}
