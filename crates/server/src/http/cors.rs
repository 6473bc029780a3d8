//! Lets pages from the origins in `--cors-origin` call the API.

use std::str::FromStr;

use http::{HeaderValue, Method, StatusCode, header::*, request::Parts};
use url::Url;

use super::answer::{self, Response};

/// Origins as browsers write them, or `*` for any.
#[derive(Clone, Debug, Default)]
pub struct Origins(Vec<HeaderValue>);

impl FromStr for Origins {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        list.split(',').map(str::trim).filter(|entry| !entry.is_empty()).map(origin).collect::<Result<_, _>>().map(Self)
    }
}

fn origin(entry: &str) -> Result<HeaderValue, String> {
    let is_bare = |url: &Url| {
        url.host_str().is_some_and(|host| !host.contains('*'))
            && matches!(&url[url::Position::BeforePath..], "" | "/")
            && url.username().is_empty()
    };
    // Not `Url::origin`, which has none for the schemes of packaged apps, such as capacitor://localhost.
    let written = Url::parse(entry).ok().filter(is_bare).map(|url| url[..url::Position::BeforePath].to_owned());
    let written = if entry == "*" { Some(entry.to_owned()) } else { written };
    written.and_then(|origin| origin.try_into().ok()).ok_or_else(|| {
        format!("`{entry}` is not an origin: write it as https://app.example or http://localhost:3000, or `*` for any")
    })
}

/// What the response to one request says about its origin.
pub struct Verdict {
    /// Ours and not the request's, which would keep the whole buffer of a waiting request alive.
    allowed: Option<HeaderValue>,
    varies: bool,
}

impl Origins {
    /// As a content security policy lists them.
    pub fn as_sources(&self) -> String {
        self.0.iter().filter_map(|origin| origin.to_str().ok()).collect::<Vec<_>>().join(" ")
    }

    pub fn judge(&self, head: &Parts) -> Verdict {
        let allowed =
            self.0.iter().find(|own| head.headers.get(ORIGIN).is_some_and(|given| given == *own || *own == "*"));
        Verdict { allowed: allowed.cloned(), varies: !self.0.is_empty() }
    }
}

impl Verdict {
    /// The answer to a browser's question whether it may send a request. That never has a token.
    pub fn preflight(&self, head: &Parts) -> Option<Response> {
        if head.method != Method::OPTIONS || !head.headers.contains_key(ACCESS_CONTROL_REQUEST_METHOD) {
            return None;
        }
        if self.allowed.is_none() {
            let detail = "pages from this origin may not call the server: name it in --cors-origin";
            return Some(answer::problem(
                &anteroom_api::Problem::new(anteroom_api::Code::Forbidden, detail).at("Origin"),
            ));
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn origins_are_written_as_browsers_send_them() {
        let origins: Origins = "HTTPS://App.Example:443/, http://localhost:3000,capacitor://localhost".parse().unwrap();
        assert_eq!(origins.0, ["https://app.example", "http://localhost:3000", "capacitor://localhost"]);
        for mistake in ["app.example", "localhost:3000", "https://app.example/page", "https://*.example", "null"] {
            assert!(mistake.parse::<Origins>().unwrap_err().contains("not an origin"), "{mistake}");
        }
    }
}
