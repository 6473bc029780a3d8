//! The web pages and their assets, which are built into the binary and need no token.
//!
//! Pages name their assets and the API by relative paths, so that they work behind a proxy under any prefix.

use std::sync::LazyLock;

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use bytes::Bytes;
use http::{
    HeaderValue, StatusCode,
    header::{
        ACCESS_CONTROL_ALLOW_ORIGIN, CACHE_CONTROL, CONTENT_SECURITY_POLICY, ETAG, LOCATION, REFERRER_POLICY,
        X_CONTENT_TYPE_OPTIONS,
    },
    request::Parts,
};
use sha2::{Digest, Sha256};

use super::{
    answer::{self, Response},
    conditions::Conditions,
};
use crate::Origins;

macro_rules! files {
    ($($name:literal)+) => { &[$(($name, include_str!(concat!("../../web/", $name)))),+] };
}

/// Each is served at `/assets/NAME`, except for the pages themselves.
const FILES: &[(&str, &str)] = files! {
    "base.css" "dom.js" "icon.svg" "language.js"
    "pools.js" "wait.html" "wait/alerts.js" "wait/main.js" "wait/notifier.js" "wait/style.css" "wait/words.js"
    "view.html" "view/desk.js" "view/main.js" "view/page.js" "view/search.js" "view/source.js" "view/style.css"
    "view/words.js"
    "console.html" "console/actions.js" "console/api.js" "console/charts.css" "console/format.js" "console/kinds.js"
    "console/layout.css" "console/live.js" "console/main.js" "console/pages/document.js" "console/pages/documents.js"
    "console/pages/job.js" "console/pages/lines.js" "console/pages/mailbox.js" "console/pages/message.js"
    "console/pages/namespaces.js" "console/pages/nodes.js" "console/pages/overview.js" "console/pages/pool.js"
    "console/pages/queue.js" "console/pages/schedule.js" "console/pages/schedules.js" "console/pages/search.js"
    "console/pages/sign-in.js" "console/pages/ticket.js" "console/pages/tokens.js" "console/parts.css"
    "console/parts/chart.js" "console/parts/dialogs.js" "console/parts/history.js" "console/parts/icons.js"
    "console/parts/json.js" "console/parts/layout.js" "console/parts/table.js" "console/parts/timeline.js"
    "console/parts/values.js" "console/route.js" "console/sections.js" "console/session.js" "console/settings.js"
    "console/shell.js" "console/types.js" "console/view.js"
};

/// Pages load nothing but our own files, so text that slipped into one could not run.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/// One for all files, since they change together.
static VERSION: LazyLock<String> = LazyLock::new(|| {
    let digest = FILES.iter().fold(Sha256::new(), |digest, (_, text)| digest.chain_update(text)).finalize();
    format!("\"{}\"", URL_SAFE_NO_PAD.encode(&digest[..12]))
});

pub fn asset(head: &Parts) -> Option<Response> {
    let name = head.uri.path().strip_prefix("/assets/").filter(|name| !name.ends_with(".html"))?;
    FILES.iter().any(|(known, _)| *known == name).then(|| file(name, head))
}

/// The viewer makes its images from what it fetches, and may stand in a frame of the origins that may call the API.
pub fn viewer(head: &Parts, origins: &Origins) -> Response {
    let policy = POLICY.replace("img-src 'self'", "img-src 'self' blob:");
    let policy = policy.replace("frame-ancestors 'none'", &format!("frame-ancestors 'self' {}", origins.as_sources()));
    let policy = HeaderValue::try_from(policy.trim_end()).expect("origins are header values");
    let mut response = file("view.html", head);
    response.headers_mut().insert(CONTENT_SECURITY_POLICY, policy);
    response
}

pub fn redirect(status: StatusCode, to: &'static str) -> Response {
    let mut response = answer::empty(status);
    response.headers_mut().insert(LOCATION, HeaderValue::from_static(to));
    response
}

pub fn file(name: &str, head: &Parts) -> Response {
    let (_, text) = FILES.iter().find(|(known, _)| *known == name).expect("routes name only files that are listed");
    let content_type = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => unreachable!("`{name}` is of no known type"),
    };
    let is_cached = Conditions::of(&head.headers).is_cached(&VERSION);
    let (status, body) = if is_cached { (StatusCode::NOT_MODIFIED, "") } else { (StatusCode::OK, *text) };
    let mut response = answer::with_body(status, content_type, Bytes::from_static(body.as_bytes()));
    let headers = response.headers_mut();
    headers.insert(ETAG, HeaderValue::from_static(&VERSION));
    for (name, value) in [
        (CACHE_CONTROL, "no-cache"),
        (CONTENT_SECURITY_POLICY, POLICY),
        (REFERRER_POLICY, "no-referrer"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        // Applications import the modules from their own origins.
        (ACCESS_CONTROL_ALLOW_ORIGIN, "*"),
    ] {
        headers.insert(name, HeaderValue::from_static(value));
    }
    response
}
