//! The connection to one server, and the one place where calls are retried.

use std::{path::PathBuf, sync::Arc, time::Duration};

use anteroom_api::{self as api, Call, Code, IDEMPOTENCY_HEADER, NAMESPACE_HEADER, Name, Problem, Success};
use reqwest::{
    Method, Request,
    header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue},
};
use serde::de::DeserializeOwned;
use tokio::time::{Instant, sleep};
use url::Url;

use crate::{
    ConfigError, Error,
    gather::Gatherings,
    nodes::Nodes,
    retry::{Backoff, Effect},
    transport,
};

/// Where a server listens unless it is told otherwise.
pub const DEFAULT_URL: &str = "http://127.0.0.1:7117";

/// A `wait` for calls that are made again and again: below the minute after which many proxies cut a silent request.
pub const LONG_POLL: api::Duration = api::Duration::secs(25);

/// The server remembers a key for 10 minutes. A repeat after that would create everything again.
const KEY_LIFE: Duration = Duration::from_secs(9 * 60);

/// A connection to one server, as one token. Clones are cheap and share their connections.
#[derive(Clone, Debug)]
pub struct Client {
    http: reqwest::Client,
    nodes: Arc<Nodes>,
    headers: Arc<HeaderMap>,
    timeout: Duration,
    retry_for: Duration,
    gatherings: Arc<Gatherings>,
}

/// A request for [`Client::raw`].
#[derive(Clone, Debug, Default)]
pub struct RawRequest {
    /// GET by default.
    pub method: Method,
    /// The path and query, such as `/v1/queues?limit=10`.
    pub target: String,
    /// JSON text.
    pub body: Option<Vec<u8>>,
    /// Makes a creating POST safe to repeat.
    pub idempotency_key: Option<String>,
}

impl Client {
    /// Checks `url` and `token`. Nothing is sent until the first call.
    ///
    /// For a cluster, list the nodes' URLs with commas between them. Calls go to one until it fails or stops.
    pub fn new(url: &str, token: &str) -> Result<Self, ConfigError> {
        Self::pinned(url, token, None)
    }

    /// Like [`Self::new`]. Over HTTPS it accepts just the certificate in this DER file, whatever its names and issuer.
    ///
    /// The file is read for each new connection. A server keeps its own as `certificate.der` in its data folder.
    pub fn pinned(url: &str, token: &str, certificate: Option<PathBuf>) -> Result<Self, ConfigError> {
        let (nodes, url) = Nodes::parse(url)?;
        let token = Some(token.trim()).filter(|token| !token.is_empty()).ok_or(ConfigError::Token)?;
        let mut bearer = HeaderValue::try_from(format!("Bearer {token}")).map_err(|_| ConfigError::Token)?;
        bearer.set_sensitive(true);
        Ok(Self {
            http: transport::connector(&url, certificate)?,
            nodes: Arc::new(nodes),
            headers: Arc::new(HeaderMap::from_iter([(AUTHORIZATION, bearer)])),
            timeout: Duration::from_secs(30),
            retry_for: Duration::from_secs(30),
            gatherings: Arc::default(),
        })
    }

    /// Reads `ANTEROOM_TOKEN`, and `ANTEROOM_URL` and `ANTEROOM_NAMESPACE` if they are set.
    pub fn from_env() -> Result<Self, ConfigError> {
        let read = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let token = read("ANTEROOM_TOKEN").ok_or(ConfigError::NoToken)?;
        let client = Self::new(read("ANTEROOM_URL").as_deref().unwrap_or(DEFAULT_URL), &token)?;
        match read("ANTEROOM_NAMESPACE") {
            Some(name) => client.in_namespace(&name.parse().map_err(ConfigError::Namespace)?),
            None => Ok(client),
        }
    }

    /// Works in another namespace than `default`. Only the admin token has the choice.
    pub fn in_namespace(mut self, name: &Name) -> Result<Self, ConfigError> {
        // HTTP drops the spaces around a header's value, which would name another namespace.
        let value = HeaderValue::from_bytes(name.as_bytes()).ok().filter(|_| name.trim_ascii().len() == name.len());
        let value = value.ok_or_else(|| ConfigError::Namespace(format!("`{name}` starts or ends with a space")))?;
        Arc::make_mut(&mut self.headers).insert(NAMESPACE_HEADER, value);
        Ok(Self { gatherings: Arc::default(), ..self })
    }

    /// How long one try may take beyond the call's own `wait`: by default 30 s.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, gatherings: Arc::default(), ..self }
    }

    /// For how long after its first failure a call is tried again: by default 30 s. Zero means one try.
    pub fn retry_for(self, retry_for: Duration) -> Self {
        Self { retry_for, gatherings: Arc::default(), ..self }
    }

    /// The URL of the server, or of the node in use, without a slash at the end.
    pub fn url(&self) -> &str {
        self.nodes.current()
    }

    /// The URLs of all nodes.
    pub fn urls(&self) -> &[String] {
        &self.nodes.urls
    }

    /// Makes a call. One that creates something gets a fresh idempotency key, so that its retries create nothing more.
    pub async fn call<C: Call>(&self, call: C) -> Result<C::Answer, Error> {
        self.call_ref(&call, None).await
    }

    /// Makes a call that the caller keeps. A key of the caller's own still counts if the caller itself starts over.
    pub async fn call_ref<C: Call>(&self, call: &C, idempotency_key: Option<&str>) -> Result<C::Answer, Error> {
        let effect = Effect::of(call);
        self.read_answer(&self.send(self.request_for(call, idempotency_key)?, effect).await?, effect)
    }

    /// Makes a call without adding its state to the size of the caller's future, which gathered calls would pay for.
    pub(crate) async fn call_apart<C: Call>(&self, call: C) -> Result<C::Answer, Error> {
        Box::pin(self.call(call)).await
    }

    pub(crate) fn request_for<C: Call>(&self, call: &C, idempotency_key: Option<&str>) -> Result<Request, Error> {
        self.prepare(RawRequest {
            method: C::METHOD,
            target: call.target(),
            body: call.body().map(|body| serde_json::to_vec(body).expect("bodies are plain JSON")),
            idempotency_key: idempotency_key
                .map(str::to_owned)
                .or_else(|| (C::SUCCESS == Success::Creates).then(fresh_key)),
        })
    }

    /// Sends any request, and returns the body of its answer. Without an idempotency key it is repeated only when it
    /// is known to have changed nothing.
    pub async fn raw(&self, request: RawRequest) -> Result<Vec<u8>, Error> {
        let is_keyed = request.idempotency_key.is_some() && request.method == Method::POST;
        self.send(self.prepare(request)?, if is_keyed { Effect::Repeatable } else { Effect::Once }).await
    }

    pub(crate) fn http(&self) -> &reqwest::Client {
        &self.http
    }

    pub(crate) fn gatherings(&self) -> &Gatherings {
        &self.gatherings
    }

    pub(crate) fn nodes(&self) -> &Nodes {
        &self.nodes
    }

    /// How long a transfer may stand still.
    pub(crate) fn patience(&self) -> Duration {
        self.timeout
    }

    pub(crate) fn prepare(
        &self,
        RawRequest { method, target, body, idempotency_key }: RawRequest,
    ) -> Result<Request, Error> {
        // The slash ends the host, so that no target can send the token elsewhere.
        let url = Url::parse(&format!("{}/{}", self.url(), target.trim_start_matches('/'))).map_err(|error| {
            Error::Refused(Problem::new(Code::Malformed, format!("the path is not valid: {error}")))
        })?;
        let wait = url.query_pairs().find(|(name, _)| name == "wait").and_then(|(_, wait)| wait.parse().ok());
        let mut request = Request::new(method, url);
        *request.timeout_mut() = Some(self.timeout.saturating_add(wait.unwrap_or(api::Duration::ZERO).into()));
        *request.headers_mut() = HeaderMap::clone(&self.headers);
        if let Some(key) = idempotency_key {
            let refusal =
                |_| Error::Refused(Problem::invalid("Idempotency-Key", "a key cannot have control characters"));
            request.headers_mut().insert(IDEMPOTENCY_HEADER, key.try_into().map_err(refusal)?);
        }
        if let Some(body) = body {
            request.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
            *request.body_mut() = Some(body.into());
        }
        Ok(request)
    }

    async fn send(&self, request: Request, effect: Effect) -> Result<Vec<u8>, Error> {
        let is_keyed = request.headers().contains_key(IDEMPOTENCY_HEADER);
        self.persist(is_keyed, effect, || self.exchange(&request)).await
    }

    /// One try.
    pub(crate) async fn exchange(&self, request: &Request) -> Result<Vec<u8>, Error> {
        let url = self.url();
        let answer =
            transport::exchange(&self.http, &self.nodes, request.try_clone().expect("bodies are held in memory"));
        if self.nodes.urls.len() == 1 {
            return answer.await;
        }
        // The others take over from a frozen node within seconds, so its silence is not waited out.
        let wait = request.timeout().map_or(Duration::ZERO, |whole| whole.saturating_sub(self.timeout));
        let patience = (self.timeout / 10).max(Duration::from_secs(1));
        tokio::select! {
            biased;
            answer = answer => answer,
            error = Box::pin(transport::until_frozen(&self.http, url, wait, patience)) => Err(error),
        }
    }

    pub(crate) fn read_answer<T: DeserializeOwned>(&self, body: &[u8], effect: Effect) -> Result<T, Error> {
        // Checking the whole text at once is faster than the parser's check of each string.
        let text = str::from_utf8(body).map_err(|error| error.to_string());
        text.and_then(|text| serde_json::from_str(text).map_err(|error| error.to_string())).map_err(|error| {
            let why = format!("the answer of {} cannot be read: {error}", self.url());
            if effect == Effect::Reads { Error::Protocol(why) } else { Error::OutcomeUnknown(why) }
        })
    }

    /// Makes attempts for as long as that is safe and wanted.
    pub(crate) async fn persist<T, F: Future<Output = Result<T, Error>>>(
        &self,
        is_keyed: bool,
        effect: Effect,
        attempt: impl Fn() -> F,
    ) -> Result<T, Error> {
        let began = Instant::now();
        let mut backoff = Backoff::default();
        let mut first_failure = None;
        // Once one try may have got through, a later "nothing was changed" speaks only for itself.
        let mut doubt = None;
        let mut untried = self.nodes.urls.len() - 1;
        loop {
            let place = self.nodes.place();
            let outcome = attempt().await;
            let is_untouched = match &outcome {
                Err(Error::Busy { problem, .. }) => problem.code == Code::Unavailable,
                outcome => matches!(outcome, Err(Error::Unreachable(_))),
            };
            if is_untouched || matches!(outcome, Err(Error::OutcomeUnknown(_))) {
                self.nodes.leave(place);
            }
            // A node that is known to have done nothing is passed over without a pause.
            if is_untouched && untried > 0 {
                untried -= 1;
                continue;
            }
            untried = self.nodes.urls.len() - 1;
            let error = match outcome {
                Ok(body) => return Ok(body),
                Err(Error::OutcomeUnknown(why)) if effect == Effect::Reads => Error::Unreachable(why),
                Err(error @ Error::OutcomeUnknown(_)) if effect == Effect::Once => return Err(error),
                Err(error @ Error::OutcomeUnknown(_)) => doubt.insert(error).clone(),
                Err(error) if error.settles_doubt() => return Err(error),
                Err(error) => error,
            };
            let pause = backoff.pause_after(&error);
            let failing_for = first_failure.get_or_insert_with(Instant::now).elapsed();
            let key_runs_out = is_keyed && doubt.is_some() && began.elapsed() + pause > KEY_LIFE;
            if !error.is_temporary() || failing_for + pause > self.retry_for || key_runs_out {
                return Err(doubt.unwrap_or(error));
            }
            tracing::debug!(%error, ?pause, "trying again");
            sleep(pause).await;
        }
    }
}

pub(crate) fn fresh_key() -> String {
    format!("{:032x}", rand::random::<u128>())
}
