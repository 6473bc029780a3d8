//! HTTP in front of the engines: connection, route, credential, body, call, answer.

mod answer;
mod body;
mod connection;
mod credentials;
mod namespace_calls;
mod open_routes;
mod pass_check;
mod routes;

use std::sync::Arc;

use anteroom_api::{Code, Problem};
use anteroom_core::{Credential, TokenHash};
pub use connection::accept;
use http::{HeaderValue, header::CONNECTION, request::Parts};
use hyper::body::{Body as _, Incoming};
use tokio::sync::Semaphore;

use self::{
    answer::Response,
    body::{Bodies, Body},
    routes::{Answering, Routes},
};
use crate::{Config, engine::Engine, namespaces::Namespaces};

/// Everything that a request may need.
pub struct App {
    pub namespaces: Namespaces,
    routes: Routes,
    admin_token: TokenHash,
    bodies: Bodies,
    max_connections: usize,
    /// One permit per request that may wait.
    waiting: Arc<Semaphore>,
}

/// A request that has found its route and its namespace, and has been read.
struct Admitted<'a> {
    app: &'a Arc<App>,
    engine: &'a Arc<Engine>,
    credential: Credential,
    head: &'a Parts,
    params: &'a [&'a str],
    body: &'a [u8],
}

impl App {
    pub fn new(config: &Config, admin_token: &str, namespaces: Namespaces) -> Self {
        Self {
            namespaces,
            routes: Routes::new(),
            admin_token: TokenHash::of(admin_token),
            bodies: Bodies::new(config.max_request),
            max_connections: config.max_connections,
            waiting: Arc::new(Semaphore::new(config.max_waiting.min(Semaphore::MAX_PERMITS))),
        }
    }

    async fn serve(self: Arc<Self>, request: http::Request<Incoming>) -> Response {
        let (head, mut body) = request.into_parts();
        if let Some(response) = open_routes::serve(&self, &head) {
            return response;
        }
        if let Some(target) = pass_check::target(&head) {
            return Box::pin(pass_check::serve(&self, &head, target)).await;
        }
        let (call, response) = match self.submit(&head, &mut body).await {
            Ok((call, answering)) => {
                // A waiting request should hold on to as little as it can.
                drop((head, body));
                (call, answering.await.unwrap_or_else(|problem| answer::problem(&problem)))
            }
            Err(problem) => {
                let mut response = self.routes.refusal(&problem, head.uri.path());
                // A body that was left unread ends the connection, and the client must not send another request on it.
                if !body.is_end_stream() {
                    response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
                }
                ("refused", response)
            }
        };
        // Never the path or query: they may hold a lease or a token.
        tracing::debug!(call, status = response.status().as_u16(), "answered");
        response
    }

    /// Takes a request as far as the core. Returns the call's name and its coming answer.
    async fn submit(self: &Arc<Self>, head: &Parts, body: &mut Incoming) -> Result<(&'static str, Answering), Problem> {
        let (engine, credential) = credentials::read(self, head)?;
        // The core checks the token within the call's own step. It is checked beforehand only where a stranger could
        // otherwise cost us something, and afterwards so that a stranger learns nothing from another refusal.
        let submitted = async {
            let (route, params) = self.routes.find(head)?;
            if !Bodies::is_small(body) {
                engine.authenticate(&credential)?;
            }
            let Body { bytes, .. } = &self.bodies.read(body).await?;
            let params: Vec<&str> = params.iter().map(AsRef::as_ref).collect();
            let admitted = Admitted { app: self, engine: &engine, credential, head, params: &params, body: bytes };
            Ok((route.call, (route.handle)(&admitted)?))
        };
        submitted.await.map_err(|problem: Problem| match engine.authenticate(&credential) {
            Err(refusal) if refusal.code == Code::Unauthorized => refusal,
            _ => problem,
        })
    }
}
