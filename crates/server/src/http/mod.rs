//! HTTP in front of the engines: connection, route, credential, body, call, answer.

mod answer;
mod body;
mod budget;
mod calling;
mod connection;
mod cors;
mod credentials;
mod direct;
#[cfg(test)]
mod direct_against_hyper;
mod documents;
mod history_csv;
mod lanes;
mod line;
mod metrics;
mod namespace_calls;
mod open_routes;
mod operator;
mod pages;
mod pass_check;
mod relay;
mod routes;
mod socket;
mod streams;
mod turns;
mod unreadable;

use std::{
    ops::ControlFlow,
    sync::{Arc, atomic::AtomicU64},
};

use anteroom_api::{Code, Problem};
use anteroom_core::Credential;
pub use connection::accept;
pub use cors::Origins;
use futures_util::FutureExt;
use http::{HeaderValue, Method, header::CONNECTION, request::Parts};
use hyper::body::Body as _;
use tokio::sync::Semaphore;

use self::{
    answer::Response,
    body::{Bodies, Body, Incoming},
    calling::Calling,
    direct::Manner,
    line::{Line, Lines, Takeover},
    routes::{Answering, Routes},
};
use crate::{Config, admin_token::AdminToken, engine::Engine, namespaces::Namespaces};

/// Everything that a request may need.
pub struct App {
    pub namespaces: Arc<Namespaces>,
    routes: Routes,
    admin_token: AdminToken,
    bodies: Bodies,
    uploads: documents::Uploads,
    fresh_previews: documents::FreshPreviews,
    lines: Arc<Lines>,
    calling: Arc<Calling>,
    /// One permit per request that is being forwarded to another node.
    relaying: Arc<Semaphore>,
    forwarded: AtomicU64,
    origins: Origins,
}

/// A request that has found its route and its namespace, and has been read.
struct Admitted<'a> {
    app: &'a Arc<App>,
    engine: &'a Arc<Engine>,
    line: &'a Arc<Line>,
    credential: Credential,
    head: &'a Parts,
    params: &'a [&'a str],
    body: &'a [u8],
}

impl App {
    pub fn new(config: &Config, admin_token: &str, namespaces: Arc<Namespaces>) -> Self {
        Self {
            namespaces,
            routes: Routes::new(),
            admin_token: AdminToken::new(admin_token, config),
            bodies: Bodies::new(config.max_request),
            uploads: documents::Uploads::new(config.max_upload),
            fresh_previews: documents::FreshPreviews::default(),
            lines: Lines::new(config.max_connections),
            calling: Calling::new(config.max_waiting),
            relaying: Arc::new(Semaphore::new(Config::waiting_share(config.max_connections))),
            forwarded: AtomicU64::new(0),
            origins: config.cors_origins.clone(),
        }
    }

    async fn serve(self: &Arc<Self>, request: http::Request<Incoming>, line: &Arc<Line>) -> Response {
        line.note_activity();
        let (head, mut body) = request.into_parts();
        let cors = self.origins.judge(&head);
        if let Some(response) = cors.preflight(&head).or_else(|| open_routes::serve(self, &head)) {
            return cors.mark(response);
        }
        let mut claimed = None;
        if let Some(detour) = relay::detour(self, &head, line, &mut claimed) {
            match Box::pin(detour.follow(body)).await {
                ControlFlow::Break(response) => return response,
                ControlFlow::Continue(unread) => body = unread,
            }
        }
        if metrics::is_asked(&head) {
            return cors.mark(Box::pin(metrics::serve(self, &head)).await);
        }
        if let Some(target) = pass_check::target(&head) {
            return cors.mark(Box::pin(pass_check::serve(self, &head, target)).await);
        }
        if let Some(route) = operator::Route::of(&head) {
            return cors.mark(Box::pin(route.serve(self, &head, body, line)).await);
        }
        let (call, answering) = match self.submit(&head, claimed, &mut body, line).await {
            Ok(submitted) => submitted,
            Err(problem) => {
                let in_stream = Box::pin(streams::refusal(&problem, &head, &self.routes, line)).await;
                let mut response = in_stream.unwrap_or_else(|| self.routes.refusal(&problem, head.uri.path()));
                // A body that was left unread ends the connection, and the client must not send another request on it.
                if !body.is_end_stream() {
                    response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
                }
                return cors.mark(logged("refused", response));
            }
        };
        let response =
            answering.map(move |outcome| cors.mark(logged(call, outcome.unwrap_or_else(|why| answer::problem(&why)))));
        // A waiting request should hold on to as little as it can.
        if line.is_waiting() && head.method == Method::GET {
            let manner = Manner::of(head.version, &head.headers);
            return line.hand_over(Takeover::Park { response: response.boxed(), manner }).await;
        }
        drop((head, body));
        response.await
    }

    /// Takes a request as far as the core. Returns the call's name and its coming answer.
    async fn submit(
        self: &Arc<Self>,
        head: &Parts,
        claimed: Option<credentials::Claim>,
        body: &mut Incoming,
        line: &Arc<Line>,
    ) -> Result<(&'static str, Answering), Problem> {
        let (engine, credential) = claimed.map_or_else(|| credentials::claim(self, head), Ok)?.follow(self, head)?;
        line.note_credential(&credential);
        // The core checks the token within the call's own step. It is checked beforehand only where a stranger could
        // otherwise cost us something, and afterwards so that a stranger learns nothing from another refusal.
        let submitted = async {
            let (route, params) = self.routes.find(head)?;
            if route.streams_body {
                return Ok((
                    route.call,
                    Box::pin(documents::upload(self, &engine, credential, head, body, line)).await?,
                ));
            }
            if !Bodies::is_small(body) {
                engine.authenticate(&credential)?;
            }
            let Body { bytes, .. } = &self.bodies.read(body, &credential, route.lane).await?;
            let params: Vec<&str> = params.iter().map(AsRef::as_ref).collect();
            let admitted =
                Admitted { app: self, engine: &engine, line, credential, head, params: &params, body: bytes };
            let handle = || (route.handle)(&admitted);
            Ok((route.call, self.calling.turns.take(&engine, &credential, route.lane, bytes.len(), handle).await??))
        };
        submitted.await.map_err(|problem: Problem| match engine.authenticate(&credential) {
            Err(refusal) if refusal.code == Code::Unauthorized => refusal,
            _ => problem,
        })
    }
}

fn logged(call: &str, response: Response) -> Response {
    // Never the path or query: they may hold a lease or a token.
    tracing::debug!(call, status = response.status().as_u16(), "answered");
    response
}
