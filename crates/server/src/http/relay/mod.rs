//! Takes a request to the node that owns its namespace, in one hop, and holds it while no node does.

mod exchange;

use std::{
    ops::ControlFlow::{self, Break, Continue},
    sync::Arc,
    time::{Duration, Instant},
};

use anteroom_api::{Code, Name, Problem, nodes::STOPPING_HEADER};
use http::{HeaderValue, StatusCode, request::Parts};
use hyper::body::Body as _;

use self::exchange::{Cargo, Exchanged};
use super::{
    App,
    answer::{self, Response},
    body::Incoming,
    line::Line,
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

pub enum Goal {
    /// The node on which this namespace is loaded.
    Engine(Name),
    /// The node that owns this namespace, whether or not it can load it.
    Owner(Name),
}

/// `None` for a request that can be served here at once, as all can on a server that is alone.
pub fn detour<'a>(
    app: &'a Arc<App>,
    head: &'a Parts,
    line: &'a Arc<Line>,
    goal: impl FnOnce() -> Option<Goal>,
) -> Option<Detour<'a>> {
    let (cluster, goal) = (app.namespaces.cluster()?, goal()?);
    let is_here = matches!(&goal, Goal::Engine(name) if app.engines.get(name).is_some());
    (!is_here || !note_via(cluster, head, line)).then_some(Detour { app, cluster, head, line, goal })
}

/// Has the client of a node that is handing over turn to another.
pub fn mark_if_stopping(app: &App, mut response: Response) -> Response {
    if let Some(cluster) = app.namespaces.cluster().filter(|cluster| cluster.is_stopping()) {
        cluster.note_request();
        response.headers_mut().insert(STOPPING_HEADER, HeaderValue::from_static("true"));
        answer::close_after(&mut response);
    }
    response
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
    pub async fn follow(self, body: Incoming) -> Result<ControlFlow<Response, Incoming>, Problem> {
        let outcome = self.travel(body).await;
        // A stream keeps its place among the waiting.
        if !matches!(&outcome, Ok(Break(response)) if response.body().size_hint().upper().is_none()) {
            self.line.note_activity();
        }
        outcome
    }

    async fn travel(&self, body: Incoming) -> Result<ControlFlow<Response, Incoming>, Problem> {
        let Self { app, cluster, head, line, .. } = *self;
        let (Goal::Engine(name) | Goal::Owner(name), needs_engine) = (&self.goal, matches!(self.goal, Goal::Engine(_)));
        let (began, is_forwarded) = (Instant::now(), head.headers.contains_key(VIA));
        let (mut cargo, mut is_fresh) = (Cargo::Unread(body), false);
        loop {
            let is_via_known = note_via(cluster, head, line);
            let mut obstacle = "it is moving to another node, or being loaded".to_owned();
            let (is_here, peer) = match cluster.find(name)? {
                Whereabouts::Own if needs_engine && app.engines.get(name).is_none() => {
                    cluster.check_loading(name)?;
                    (false, None)
                }
                Whereabouts::Own => (is_via_known || is_fresh, None),
                Whereabouts::Nowhere => (is_fresh, None),
                Whereabouts::With(_) if is_forwarded && is_fresh => return Ok(Break(misdirected())),
                Whereabouts::With(peer) => (false, Some(peer).filter(|_| !is_forwarded)),
                Whereabouts::BetweenOwners => (false, None),
            };
            let peer = match cargo {
                Cargo::Unread(body) if is_here => return Ok(Continue(body)),
                // Its body was read for a node that turned it away, so it comes in again as any other would.
                Cargo::Read(_) if is_here => cluster.peer(cluster.id()),
                _ => peer,
            };
            if let Some(peer) = peer {
                match self.exchange(&peer, cargo).await? {
                    Exchanged::Answered(response) => return Ok(Break(response)),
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
    answer::close_after(&mut response);
    response
}
