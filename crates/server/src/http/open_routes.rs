//! The routes that need no token.

use std::sync::LazyLock;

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
        "/readyz" => match app.namespaces.check_ready() {
            Ok(()) => answer::json(StatusCode::OK, &json!({"status": "ready"})),
            Err(problem) => answer::problem(&problem),
        },
        "/openapi.json" => answer::with_body(StatusCode::OK, "application/json", OPENAPI.clone()),
        _ => return super::pages::serve(head, &app.origins),
    })
}
