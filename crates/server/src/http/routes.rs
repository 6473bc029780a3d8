//! The table of routes. A call that the core answers is in it without being named here.

use std::{borrow::Cow, collections::BTreeMap};

use anteroom_api::{
    Call, Code, Lane, NamespacedCalls, Problem, ServerCalls,
    documents::{DeleteDocument, UploadDocument, files},
    mailboxes::ReadMessages,
    monitoring::METRICS_PATH,
    operator::{ADMIN_TOKEN_PATH, EXPORT_PATH, IMPORT_PATH},
    pools::{CHECK_PATH, ListTickets},
};
use anteroom_core::Op;
use futures_util::{FutureExt, future::BoxFuture};
use http::{Method, StatusCode, request::Parts};
use percent_encoding::percent_decode_str;

use super::{
    App,
    answer::Response,
    documents, history_csv, metrics,
    namespace_calls::{self, NamespaceCall},
    open_routes, operator, pages, pass_check,
    request::{self, Admitted, Answering, Arrived},
    streams,
};

const MAX_PARAMS: usize = 2;
const READS: [Method; 2] = [Method::GET, Method::HEAD];

pub struct Route {
    pub name: &'static str,
    method: Method,
    pub venue: Venue,
    pub handler: Handler,
}

/// Which node of a cluster serves a route.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Venue {
    /// The owner of the token's namespace.
    OfToken,
    /// The owner of the pass's namespace.
    OfPass,
    /// For the admin token, the owner of the namespace in the path.
    OfPath,
    /// For the admin token, whichever node is asked.
    Any,
    /// Whichever node is asked, for the admin token if it names no namespace.
    AnyUnlessNamed,
}

#[derive(Clone, Copy)]
pub enum Handler {
    /// Needs no token, and answers at once.
    Open(fn(&App, &Parts) -> Result<Response, Problem>),
    /// Is given the whole body, when it is the token's turn in that lane.
    InTurn(Lane, InTurn),
    /// Does everything else by itself.
    Own(Own),
}

type InTurn = fn(&Admitted<'_>) -> Result<Answering, Problem>;
type Own = for<'a> fn(Arrived<'a>) -> BoxFuture<'a, Result<Response, Problem>>;

/// A path's parameters, decoded. Those that it does not have are empty.
pub type Params<'a> = [Cow<'a, str>; MAX_PARAMS];

pub struct Routes(matchit::Router<Vec<Route>>);

impl Routes {
    pub fn new() -> Self {
        let mut table = Table::default();
        <NamespacedCalls as Routed<InNamespace>>::add(&mut table);
        <ServerCalls as Routed<OnNamespaces>>::add(&mut table);
        <files::Calls as Routed<FromFiles>>::add(&mut table);

        // These need more than their rule.
        table.in_turn::<ReadMessages>(streams::handle);
        table.in_turn::<ListTickets>(history_csv::handle);
        table.in_turn::<DeleteDocument>(documents::delete);

        table.own(UploadDocument::NAME, UploadDocument::METHOD, UploadDocument::PATH, Venue::OfToken, |request| {
            documents::upload(request).boxed()
        });

        // These are no calls.
        table.own("Export", Method::GET, EXPORT_PATH, Venue::OfToken, |request| operator::export(request).boxed());
        table.own("Import", Method::POST, IMPORT_PATH, Venue::OfToken, |request| operator::import(request).boxed());
        table.own("ReplaceAdminToken", Method::POST, ADMIN_TOKEN_PATH, Venue::OfToken, |request| {
            operator::replace_admin_token(request).boxed()
        });
        table.own("GetMetrics", Method::GET, METRICS_PATH, Venue::AnyUnlessNamed, |request| {
            metrics::serve(request).boxed()
        });
        for method in READS {
            table.own("CheckPass", method, CHECK_PATH, Venue::OfPass, |request| pass_check::serve(request).boxed());
        }
        table.open("/healthz", open_routes::health);
        table.open("/readyz", open_routes::readiness);
        table.open("/openapi.json", open_routes::openapi);
        table.open("/console", |_, head| Ok(pages::file("console.html", head)));
        table.open("/console/", |_, _| Ok(pages::redirect(StatusCode::PERMANENT_REDIRECT, "../console")));
        // Not for good, since a browser would remember that for whatever listens on this port next.
        table.open("/", |_, _| Ok(pages::redirect(StatusCode::TEMPORARY_REDIRECT, "console")));
        table.open("/wait/{pool}", |_, head| Ok(pages::file("wait.html", head)));
        table.open("/view/{id}", |app, head| Ok(pages::viewer(head, &app.origins)));
        table.open("/assets/{*name}", |_, head| pages::asset(head).ok_or_else(no_route));

        let mut router = matchit::Router::new();
        for (path, routes) in table.0 {
            assert!(path.matches('{').count() <= MAX_PARAMS, "{path} has more than MAX_PARAMS parameters");
            router.insert(path, routes).expect("paths that differ do so in more than their parameters' names");
        }
        Self(router)
    }

    pub fn find<'a>(&'a self, head: &'a Parts) -> Result<(&'a Route, Params<'a>), Problem> {
        let path = head.uri.path();
        let found = self.0.at(path).map_err(|_| no_route())?;
        let route = found.value.iter().find(|route| route.method == head.method).ok_or_else(|| {
            let detail = format!("this path takes {}, not {}", self.methods(path), head.method);
            Problem::new(Code::MethodNotAllowed, detail)
        })?;
        let mut params = Params::default();
        // A page reads its address by itself.
        if matches!(route.handler, Handler::Open(_)) {
            return Ok((route, params));
        }
        for (param, (name, text)) in params.iter_mut().zip(found.params.iter()) {
            let decoded = percent_decode_str(text).decode_utf8();
            *param = decoded.map_err(|_| Problem::invalid(name, "it is not percent-encoded UTF-8"))?;
        }
        Ok((route, params))
    }

    /// The methods that a path takes, as `Allow` lists them.
    pub fn methods(&self, path: &str) -> String {
        let routes = self.0.at(path).into_iter().flat_map(|found| found.value);
        routes.map(|route| route.method.as_str()).collect::<Vec<_>>().join(", ")
    }
}

fn no_route() -> Problem {
    Problem::new(Code::NoRoute, "there is no route with this path; /openapi.json lists those that exist")
}

#[derive(Default)]
struct Table(BTreeMap<&'static str, Vec<Route>>);

impl Table {
    /// A later route takes the place of an earlier one with the same path and method.
    fn set(&mut self, name: &'static str, method: Method, path: &'static str, venue: Venue, handler: Handler) {
        let routes = self.0.entry(path).or_default();
        let route = Route { name, method, venue, handler };
        match routes.iter_mut().find(|earlier| earlier.method == route.method) {
            Some(earlier) => *earlier = route,
            None => routes.push(route),
        }
    }

    fn in_turn<C: Call>(&mut self, handle: InTurn) {
        self.set(C::NAME, C::METHOD, C::PATH, Venue::OfToken, Handler::InTurn(C::LANE, handle));
    }

    fn own(&mut self, name: &'static str, method: Method, path: &'static str, venue: Venue, serve: Own) {
        self.set(name, method, path, venue, Handler::Own(serve));
    }

    fn open(&mut self, path: &'static str, serve: fn(&App, &Parts) -> Result<Response, Problem>) {
        READS.into_iter().for_each(|method| self.set(path, method, path, Venue::Any, Handler::Open(serve)));
    }
}

/// A list of calls that are all served in the way that `By` names.
trait Routed<By> {
    fn add(table: &mut Table);
}

/// Served by a rule of the core.
struct InNamespace;
/// Served by the server itself.
struct OnNamespaces;
/// Allowed by a rule of the core, and answered with a file.
struct FromFiles;

impl<By> Routed<By> for () {
    fn add(_: &mut Table) {}
}

impl<By, A: Routed<By>, B: Routed<By>> Routed<By> for (A, B) {
    fn add(table: &mut Table) {
        A::add(table);
        B::add(table);
    }
}

impl<C: Call + Op<Output = C::Answer>> Routed<InNamespace> for (C,) {
    fn add(table: &mut Table) {
        table.in_turn::<C>(request::submit::<C>);
    }
}

impl<C: NamespaceCall> Routed<OnNamespaces> for (C,) {
    fn add(table: &mut Table) {
        let venue = if C::NEEDS_OWNER { Venue::OfPath } else { Venue::Any };
        table.own(C::NAME, C::METHOD, C::PATH, venue, |request| namespace_calls::serve::<C>(request).boxed());
    }
}

impl<C: documents::Download> Routed<FromFiles> for (C,) {
    fn add(table: &mut Table) {
        let handler = Handler::InTurn(C::LANE, documents::download::<C>);
        READS.into_iter().for_each(|method| table.set(C::NAME, method, C::PATH, Venue::OfToken, handler));
    }
}
