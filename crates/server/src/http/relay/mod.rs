//! Takes a request to the node that owns its namespace, in one hop, and holds it while no node does.

mod exchange;

use std::{
    ops::ControlFlow::{self, Break, Continue},
    sync::Arc,
    time::{Duration, Instant},
};

use anteroom_api::{Code, Name, Problem, nodes::STOPPING_HEADER};
use anteroom_core::Credential;
use http::{HeaderValue, StatusCode, header::CONNECTION, request::Parts};
use hyper::body::Body as _;

use self::exchange::{Cargo, Exchanged};
use super::{
    App,
    answer::{self, Response},
    body::Incoming,
    credentials::{self, Claim},
    line::Line,
    metrics,
    namespace_calls::{self, Scope},
    pass_check, streams,
};
use crate::cluster::{Cluster, Whereabouts};

/// Names the node that forwarded a request. It gives no right, so it needs no proof.
const VIA: &str = "anteroom-via";
const LONGEST_PAUSE: Duration = Duration::from_millis(100);

/// A request that cannot simply be given to an engine of this node.
pub struct Detour<'a> {
    app: &'a Arc<App>,
    cluster: &'a Cluster,
    head: &'a Parts,
    line: &'a Arc<Line>,
    goal: Goal,
}

enum Goal {
    Engine(Name),
    /// A call on namespaces or nodes, which needs no engine.
    Server(Scope),
}

enum Arrival {
    Here(Incoming),
    Forwarded(Response),
    Answered(Response),
}

/// Leaves in `claimed` what it has made of the token, for a request that turns out to be served here.
pub fn detour<'a>(
    app: &'a Arc<App>,
    head: &'a Parts,
    line: &'a Arc<Line>,
    claimed: &mut Option<Claim>,
) -> Option<Detour<'a>> {
    let cluster = app.namespaces.cluster.as_deref()?;
    let is_scrape = metrics::is_asked(head) && !metrics::is_for_whole_server(app, head);
    if !is_scrape && !head.uri.path().starts_with("/v1/") {
        return None;
    }
    // Whatever has no namespace is refused in the same way on every node.
    let goal = if pass_check::target(head).is_some() {
        Goal::Engine(pass_check::pass(head)?.namespace)
    } else {
        let Claim { namespace, credential } = claimed.insert(credentials::claim(app, head).ok()?);
        let scope = matches!(credential, Credential::Admin).then(|| namespace_calls::scope(app, head)).flatten();
        scope.map_or_else(|| Goal::Engine(namespace.clone()), Goal::Server)
    };
    let is_here = matches!(&goal, Goal::Engine(name) if app.namespaces.get(name).is_some());
    (!is_here || !note_via(cluster, head, line)).then_some(Detour { app, cluster, head, line, goal })
}

/// Has a forwarded request stop waiting when its node leaves. Returns false if that node is not known yet.
fn note_via(cluster: &Cluster, head: &Parts, line: &Line) -> bool {
    let Some(via) = head.headers.get(VIA) else { return true };
    let peer = via.to_str().ok().and_then(|id| cluster.peer(id.parse().ok()?));
    *line.relay.lock() = peer.as_ref().map(|peer| peer.gone.clone());
    peer.is_some()
}

impl Detour<'_> {
    /// Answers the request, or gives its body back once it can be served here.
    pub async fn follow(self, body: Incoming) -> ControlFlow<Response, Incoming> {
        let Self { app, cluster, head, line, .. } = self;
        let mut closes = false;
        let has_body = !body.is_end_stream();
        let mut response = match self.travel(body).await {
            Ok(Arrival::Here(body)) => return Continue(body),
            Ok(Arrival::Forwarded(response)) => response,
            Ok(Arrival::Answered(response)) => app.origins.judge(head).mark(response),
            Err(problem) => {
                closes = has_body;
                app.origins.judge(head).mark(self.refusal(problem).await)
            }
        };
        // A stream keeps its place among the waiting.
        if response.body().size_hint().upper().is_some() {
            line.note_activity();
        }
        if cluster.is_stopping() {
            cluster.note_request();
            response.headers_mut().insert(STOPPING_HEADER, HeaderValue::from_static("true"));
            closes = true;
        }
        if closes {
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        Break(response)
    }

    async fn refusal(&self, problem: Problem) -> Response {
        if pass_check::target(self.head).is_some() {
            return pass_check::refusal(problem);
        }
        let in_stream = streams::refusal(&problem, self.head, &self.app.routes, self.line).await;
        in_stream.unwrap_or_else(|| answer::problem(&problem))
    }

    async fn travel(&self, mut body: Incoming) -> Result<Arrival, Problem> {
        let Self { app, cluster, head, line, .. } = *self;
        let (name, needs_engine) = match &self.goal {
            Goal::Engine(name) => (name, true),
            Goal::Server(Scope::Owner(name)) => (name, false),
            Goal::Server(Scope::AnyNode) => {
                return namespace_calls::serve(app, head, &mut body).await.map(Arrival::Answered);
            }
        };
        let (began, is_forwarded) = (Instant::now(), head.headers.contains_key(VIA));
        let (mut cargo, mut is_fresh) = (Cargo::Unread(body), false);
        loop {
            let is_via_known = note_via(cluster, head, line);
            let mut obstacle = "it is moving to another node, or being loaded".to_owned();
            let (is_here, peer) = match cluster.find(name)? {
                Whereabouts::Own if needs_engine && app.namespaces.get(name).is_none() => {
                    cluster.check_loading(name)?;
                    (false, None)
                }
                Whereabouts::Own => (is_via_known || is_fresh, None),
                Whereabouts::Nowhere => (is_fresh, None),
                Whereabouts::With(_) if is_forwarded && is_fresh => return Ok(Arrival::Answered(misdirected())),
                Whereabouts::With(peer) => (false, Some(peer).filter(|_| !is_forwarded)),
                Whereabouts::BetweenOwners => (false, None),
            };
            let peer = match cargo {
                Cargo::Unread(body) if is_here && needs_engine => return Ok(Arrival::Here(body)),
                Cargo::Unread(mut body) if is_here => {
                    return namespace_calls::serve(app, head, &mut body).await.map(Arrival::Answered);
                }
                // Its body was read for a node that turned it away, so it comes in again as any other would.
                Cargo::Read(_) if is_here => cluster.peer(cluster.id()),
                _ => peer,
            };
            if let Some(peer) = peer {
                match self.exchange(&peer, cargo).await? {
                    Exchanged::Answered(response) => return Ok(Arrival::Forwarded(response)),
                    Exchanged::NotTaken(kept, why) => {
                        (cargo, obstacle) = (kept, format!("its owner, {}, {why}", peer.address));
                    }
                }
            }
            if began.elapsed() > cluster.patience() {
                return Err(Problem::new(Code::Unavailable, format!("the namespace is not being served: {obstacle}")));
            }
            if is_fresh {
                tokio::time::sleep((began.elapsed() / 8).min(LONGEST_PAUSE)).await;
            }
            cluster.refresh().await;
            is_fresh = true;
        }
    }
}

/// Tells the forwarding node that nothing was done, and that it should look again. It passes this on to no client.
fn misdirected() -> Response {
    let mut response = answer::empty(StatusCode::MISDIRECTED_REQUEST);
    response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    response
}
