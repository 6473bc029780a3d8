//! Lets pages from the origins in `--cors-origin` call the API.

use anteroom_api::{Code, Problem};
use http::{HeaderValue, Method, StatusCode, header::*, request::Parts};

use super::answer::{self, Response};
use crate::Origins;

/// What the response to one request says about its origin.
pub struct Verdict {
    /// Ours and not the request's, which would keep the whole buffer of a waiting request alive.
    allowed: Option<HeaderValue>,
    varies: bool,
}

impl Verdict {
    pub fn of(origins: &Origins, head: &Parts) -> Self {
        Self { allowed: origins.matching(&head.headers).cloned(), varies: !origins.is_empty() }
    }

    /// The answer to a browser's question whether it may send a request. That never has a token.
    pub fn preflight(&self, head: &Parts) -> Option<Response> {
        if head.method != Method::OPTIONS || !head.headers.contains_key(ACCESS_CONTROL_REQUEST_METHOD) {
            return None;
        }
        if self.allowed.is_none() {
            let detail = "pages from this origin may not call the server: name it in --cors-origin";
            return Some(answer::problem(&Problem::new(Code::Forbidden, detail).at("Origin")));
        }
        let mut response = answer::empty(StatusCode::NO_CONTENT);
        let headers = response.headers_mut();
        headers.insert(ACCESS_CONTROL_ALLOW_METHODS, HeaderValue::from_static("GET, POST, PUT, DELETE"));
        if let Some(asked) = head.headers.get(ACCESS_CONTROL_REQUEST_HEADERS) {
            headers.insert(ACCESS_CONTROL_ALLOW_HEADERS, asked.clone());
        }
        // The longest that Chromium obeys.
        headers.insert(ACCESS_CONTROL_MAX_AGE, HeaderValue::from_static("7200"));
        Some(response)
    }

    pub fn mark(self, mut response: Response) -> Response {
        let headers = response.headers_mut();
        if self.varies {
            headers.append(VARY, HeaderValue::from_static("Origin"));
        }
        if let Some(origin) = self.allowed {
            headers.insert(ACCESS_CONTROL_ALLOW_ORIGIN, origin);
            headers.insert(ACCESS_CONTROL_EXPOSE_HEADERS, HeaderValue::from_static("Retry-After, *"));
        }
        response
    }
}
