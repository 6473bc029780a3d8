//! The addresses of one server or cluster, and which of them is in use.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use reqwest::Request;
use url::Url;

use crate::ConfigError;

#[derive(Debug)]
pub(crate) struct Nodes {
    /// Without a slash at the end.
    pub(crate) urls: Vec<String>,
    current: AtomicUsize,
}

impl Nodes {
    /// Reads URLs with commas between them. Returns the first too, whose scheme all of them have.
    pub(crate) fn parse(list: &str) -> Result<(Self, Url), ConfigError> {
        let mut urls: Vec<_> = list.split(',').map(parse_one).collect::<Result<_, _>>()?;
        if urls.iter().any(|url| url.scheme() != urls[0].scheme()) {
            return Err(ConfigError::Url("mixes http and https".into()));
        }
        // Clients that were given the same list spread over it.
        let current = AtomicUsize::new(rand::random_range(0..urls.len()));
        let nodes = Self { urls: urls.iter().map(|url| url.as_str().trim_end_matches('/').into()).collect(), current };
        Ok((nodes, urls.swap_remove(0)))
    }

    pub(crate) fn place(&self) -> usize {
        self.current.load(Relaxed)
    }

    pub(crate) fn current(&self) -> &str {
        &self.urls[self.place()]
    }

    /// Points a request for any of the nodes at the current one, and returns that one's place.
    pub(crate) fn aim(&self, request: &mut Request) -> usize {
        let place = self.place();
        if self.urls.len() > 1 {
            let targets =
                self.urls.iter().filter_map(|url| request.url().as_str().strip_prefix(url)?.strip_prefix('/'));
            let target = targets.min_by_key(|target| target.len()).expect("it was made from one of them");
            *request.url_mut() = format!("{}/{target}", self.urls[place]).parse().expect("both parts were parsed");
        }
        place
    }

    /// Turns to the next node, unless another call that failed there has done so already.
    pub(crate) fn leave(&self, place: usize) {
        let _ = self.current.compare_exchange(place, (place + 1) % self.urls.len(), Relaxed, Relaxed);
    }
}

fn parse_one(url: &str) -> Result<Url, ConfigError> {
    let url = Url::parse(url).map_err(|error| ConfigError::Url(format!("cannot be read ({error})")))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(ConfigError::Url("does not start with http:// or https://".into()));
    }
    if url.query().or(url.fragment()).or(url.password()).is_some() || !url.username().is_empty() {
        return Err(ConfigError::Url("has a user, a query or a fragment".into()));
    }
    Ok(url)
}
