//! The routes that need no token.

use std::sync::LazyLock;

use anteroom_api::{Code, Problem, namespaces::DEFAULT};
use bytes::Bytes;
use http::{Method, StatusCode, request::Parts};
use serde_json::json;

use super::{
    App,
    answer::{self, Response},
};

static OPENAPI: LazyLock<Bytes> = LazyLock::new(|| anteroom_api::openapi().to_string().into());

pub fn serve(app: &App, head: &Parts) -> Option<Response> {
    if !matches!(head.method, Method::GET | Method::HEAD) {
        return None;
    }
    Some(match head.uri.path() {
        "/healthz" => answer::json(StatusCode::OK, &json!({"status": "alive"})),
        "/readyz" if is_ready(app) => answer::json(StatusCode::OK, &json!({"status": "ready"})),
        "/readyz" => answer::problem(&Problem::new(Code::Unavailable, "the server is stopping, or reloading its data")),
        "/openapi.json" => answer::with_body(StatusCode::OK, "application/json", OPENAPI.clone()),
        _ => return super::pages::serve(head, &app.origins),
    })
}

fn is_ready(app: &App) -> bool {
    app.namespaces.get(DEFAULT).is_some_and(|engine| !engine.closing.is_cancelled() && engine.records().is_ok())
}
