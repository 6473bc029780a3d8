//! One request and its answer, without retries.

use std::{error::Error as _, io, path::PathBuf, time::Duration};

use anteroom_api::{Code, Problem, nodes::STOPPING_HEADER};
use reqwest::{Request, Response, StatusCode, header};
use tokio::time::{sleep, timeout};
use url::{Host, Url};

use crate::{ConfigError, Error, nodes::Nodes, pin};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// Below the idle limit of servers and proxies, so that no request meets a connection just as it is being closed.
const KEEP_IDLE: Duration = Duration::from_secs(5);

/// Whether `url` names this machine.
pub fn is_loopback(url: &str) -> bool {
    Url::parse(url).is_ok_and(|url| match url.host() {
        Some(Host::Domain(name)) => name.trim_end_matches('.').rsplit('.').next() == Some("localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback() || address.is_unspecified(),
        None => false,
    })
}

pub(crate) fn connector(url: &Url, pinned: Option<PathBuf>) -> Result<reqwest::Client, ConfigError> {
    // This fails only if the program has chosen a provider already, which then serves us too.
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but is the one provider of this project")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut builder = reqwest::Client::builder()
        .user_agent(concat!("anteroom-client/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        .connect_timeout(CONNECT_TIMEOUT)
        .pool_idle_timeout(KEEP_IDLE);
    if url.scheme() == "http" {
        // Loading the system's certificates takes time, and fails where there are none.
        builder = builder.tls_certs_only([]);
    } else if let Some(file) = pinned {
        builder = builder.tls_backend_preconfigured(pin::only(file));
    }
    if is_loopback(url.as_str()) {
        builder = builder.no_proxy();
    }
    builder.build().map_err(|error| ConfigError::Tls(root_cause(&error)))
}

/// Sends a request and reads the body of a successful answer.
pub(crate) async fn exchange(http: &reqwest::Client, nodes: &Nodes, request: Request) -> Result<Vec<u8>, Error> {
    let body = open(http, nodes, request).await?.bytes().await;
    body.map(Vec::from).map_err(|error| broken(nodes.current(), &error))
}

/// Asks a node whether it is alive, each `patience` from the end of `wait` on. Returns once that goes unanswered.
pub(crate) async fn until_frozen(http: &reqwest::Client, server: &str, wait: Duration, patience: Duration) -> Error {
    sleep(wait).await;
    loop {
        sleep(patience).await;
        if timeout(patience, http.get(format!("{server}/healthz")).send()).await.is_err() {
            return Error::OutcomeUnknown(format!("no answer from {server}, nor to a check of its health"));
        }
    }
}

fn broken(server: &str, error: &reqwest::Error) -> Error {
    let cause = root_cause(error);
    match error.is_connect() {
        true if is_tls_refusal(error) => Error::Protocol(format!("cannot set up TLS with {server}: {cause}")),
        true => Error::Unreachable(format!("cannot reach {server}: {cause}")),
        false => Error::OutcomeUnknown(format!("no answer from {server}: {cause}")),
    }
}

/// Sends a request, and returns a successful answer with its body still to be read.
pub(crate) async fn open(http: &reqwest::Client, nodes: &Nodes, mut request: Request) -> Result<Response, Error> {
    let place = nodes.aim(&mut request);
    let server = &nodes.urls[place];
    let response = http.execute(request).await.map_err(|error| broken(server, &error))?;
    if response.headers().contains_key(STOPPING_HEADER) {
        nodes.leave(place);
    }
    let (status, retry_after) = (response.status(), retry_after(&response));
    if status.is_success() {
        return Ok(response);
    }
    let body = response.bytes().await.map_err(|error| broken(server, &error))?;
    Err(match serde_json::from_slice::<Problem>(&body) {
        Ok(problem) if problem.code == Code::OutcomeUnknown => Error::OutcomeUnknown(problem.detail),
        // A code that is new to us could be of either kind.
        Ok(problem) if problem.code == Code::Unknown && status.is_server_error() => {
            Error::OutcomeUnknown(problem.detail)
        }
        Ok(problem) if matches!(status.as_u16(), 429 | 503) => Error::Busy { problem, retry_after },
        Ok(problem) => Error::Refused(problem),
        Err(_) => foreign_answer(server, status, retry_after),
    })
}

/// An answer that is not a problem comes from a proxy, or from some other server.
fn foreign_answer(server: &str, status: StatusCode, retry_after: Option<Duration>) -> Error {
    let said = format!("{server} answered {status}");
    match status.as_u16() {
        300..400 => Error::Protocol(format!("{said}; redirects are not followed, so use the server's own URL")),
        413 => Error::Refused(Problem::new(Code::TooLarge, said)),
        429 => Error::Busy { problem: Problem::new(Code::Overloaded, said), retry_after },
        500.. => Error::OutcomeUnknown(said),
        _ => Error::Protocol(format!("{said}, and not as Anteroom would: check the URL")),
    }
}

fn retry_after(response: &Response) -> Option<Duration> {
    response.headers().get(header::RETRY_AFTER)?.to_str().ok()?.parse().ok().map(Duration::from_secs)
}

fn root_cause(error: &reqwest::Error) -> String {
    let causes = std::iter::successors(error.source(), |&cause| cause.source());
    causes.last().map_or_else(|| "the request failed".to_owned(), ToString::to_string)
}

fn is_tls_refusal(error: &reqwest::Error) -> bool {
    // The `source` of an I/O error skips the error that it wraps.
    let mut causes = std::iter::successors(error.source(), |&cause| match cause.downcast_ref::<io::Error>() {
        Some(error) => error.get_ref().map(|inner| inner as _),
        None => cause.source(),
    });
    causes.any(|cause| cause.is::<rustls::Error>())
}

pub(crate) fn silent(url: &str, patience: Duration) -> String {
    format!("nothing moved to or from {url} for {} s", patience.as_secs())
}
