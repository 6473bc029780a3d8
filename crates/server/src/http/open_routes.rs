//! The routes that need no token, other than the pages.

use std::sync::LazyLock;

use anteroom_api::Problem;
use bytes::Bytes;
use http::{StatusCode, request::Parts};
use serde_json::json;

use super::{
    App,
    answer::{self, Response},
};

static OPENAPI: LazyLock<Bytes> = LazyLock::new(|| anteroom_api::openapi().to_string().into());

pub fn health(_: &App, _: &Parts) -> Result<Response, Problem> {
    Ok(answer::json(StatusCode::OK, &json!({"status": "alive"})))
}

pub fn readiness(app: &App, _: &Parts) -> Result<Response, Problem> {
    app.namespaces.check_ready().map(|()| answer::json(StatusCode::OK, &json!({"status": "ready"})))
}

pub fn openapi(_: &App, _: &Parts) -> Result<Response, Problem> {
    Ok(answer::with_body(StatusCode::OK, "application/json", OPENAPI.clone()))
}
