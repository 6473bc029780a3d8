//! The path of one request: route, credential, node, body, turn, call, answer.

use std::{ops::ControlFlow, sync::Arc};

use anteroom_api::{Call, Code, Lane, NAMESPACE_HEADER, Problem, mailboxes::ReadMessages};
use futures_util::FutureExt;
use http::{HeaderValue, Method, header::ALLOW, request::Parts};
use hyper::body::Body as _;

use super::{
    App,
    answer::{self, Response},
    body::{Bodies, Body, Incoming},
    cors::Verdict,
    credentials::{self, Claim},
    direct::Manner,
    line::{Line, Takeover},
    pass_check,
    relay::{self, Goal},
    request::{Admitted, Answering, Arrived},
    routes::{Handler, Params, Route, Venue},
    streams,
};

pub async fn serve(app: &Arc<App>, request: http::Request<Incoming>, line: &Arc<Line>) -> Response {
    line.note_activity();
    let (head, mut body) = request.into_parts();
    let cors = Verdict::of(&app.origins, &head);
    if let Some(response) = cors.preflight(&head) {
        return cors.mark(response);
    }
    let found = app.routes.find(&head);
    let route = found.as_ref().ok().map(|(route, _)| *route);
    if let Some(Route { handler: Handler::Open(serve), .. }) = route {
        return cors.mark(serve(app, &head).unwrap_or_else(|problem| answer::problem(&problem)));
    }
    let claim = credentials::claim(app, &head);
    line.note_admin(claim.as_ref().is_ok_and(Claim::is_admin));
    let refuse = |problem, is_unread| Box::pin(refusal(problem, is_unread, app, route, &claim, &head, line));
    // For the answers that this node gives without a call to an engine.
    let finish = |cors: Verdict, response| relay::mark_if_stopping(app, cors.mark(response));

    if let Some(detour) = relay::detour(app, &head, line, || goal(found.as_ref().ok(), claim.as_ref().ok(), &head)) {
        let has_body = !body.is_end_stream();
        match Box::pin(detour.follow(body)).await {
            Ok(ControlFlow::Continue(unread)) => body = unread,
            Ok(ControlFlow::Break(response)) => return relay::mark_if_stopping(app, response),
            Err(problem) => return finish(cors, refuse(problem, has_body).await),
        }
    }
    let (route, params) = match found {
        Ok(found) => found,
        Err(problem) => return finish(cors, refuse(problem, !body.is_end_stream()).await),
    };
    let texts = params.each_ref().map(|param| &**param);
    let request = Arrived { app, line, claim: &claim, head: &head, params: &texts, body: &mut body };
    let begun = match route.handler {
        Handler::InTurn(lane, handle) => admit(request, lane, handle).await,
        Handler::Own(serve) => match serve(request).await {
            Ok(response) => return finish(cors, logged(route.name, response)),
            Err(problem) => Err(problem),
        },
        Handler::Open(_) => unreachable!("it has been answered"),
    };
    let answering = match begun {
        Ok(answering) => answering,
        Err(problem) => return finish(cors, refuse(problem, !body.is_end_stream()).await),
    };

    let call = route.name;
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

/// Where in a cluster a request belongs. What names no namespace is answered in the same way on every node.
fn goal(found: Option<&(&Route, Params<'_>)>, claim: Option<&Claim>, head: &Parts) -> Option<Goal> {
    let (venue, params) = found.map(|(route, params)| (route.venue, params)).unzip();
    match venue {
        Some(Venue::OfPass) => Some(Goal::Engine(pass_check::pass(head)?.namespace)),
        Some(Venue::OfPath) if claim?.is_admin() => params?[0].parse().ok().map(Goal::Owner),
        Some(Venue::Any) if claim?.is_admin() => None,
        Some(Venue::AnyUnlessNamed) if claim?.is_admin() && !head.headers.contains_key(NAMESPACE_HEADER) => None,
        _ => Some(Goal::Engine(claim?.namespace.clone())),
    }
}

/// Takes a request as far as the core.
async fn admit(
    request: Arrived<'_>,
    lane: Lane,
    handle: fn(&Admitted<'_>) -> Result<Answering, Problem>,
) -> Result<Answering, Problem> {
    let (engine, credential) = request.enter()?;
    let Arrived { app, line, head, params, body, .. } = request;
    // The core checks the token within the call's own step. It is asked beforehand only where a stranger could
    // otherwise cost us something.
    if !Bodies::is_small(body) {
        engine.authenticate(&credential)?;
    }
    let Body { bytes, .. } = &app.bodies.read(body, &credential, lane).await?;
    let admitted = Admitted { app, engine: &engine, line, credential, head, params, body: bytes };
    app.calling.turns.take(&engine, &credential, lane, bytes.len(), || handle(&admitted)).await?
}

/// The response to a request that never became a call, in the form that its sender can take.
async fn refusal(
    problem: Problem,
    is_body_unread: bool,
    app: &App,
    route: Option<&Route>,
    claim: &Result<Claim, Problem>,
    head: &Parts,
    line: &Line,
) -> Response {
    let mut response = if route.map_or_else(|| pass_check::is_meant(head), |route| route.venue == Venue::OfPass) {
        pass_check::refusal(problem)
    } else {
        let problem = credentials::stranger(app, claim, head).unwrap_or(problem);
        let is_read = route.is_some_and(|route| route.name == ReadMessages::NAME);
        let mut response =
            streams::refusal(&problem, head, is_read, line).await.unwrap_or_else(|| answer::problem(&problem));
        if problem.code == Code::MethodNotAllowed {
            let methods = HeaderValue::try_from(app.routes.methods(head.uri.path())).expect("methods are words");
            response.headers_mut().insert(ALLOW, methods);
        }
        response
    };
    // The client must not send another request behind it.
    if is_body_unread {
        answer::close_after(&mut response);
    }
    logged("refused", response)
}

fn logged(call: &str, response: Response) -> Response {
    // Never the path or query: they may hold a lease or a token.
    tracing::debug!(call, status = response.status().as_u16(), "answered");
    response
}
