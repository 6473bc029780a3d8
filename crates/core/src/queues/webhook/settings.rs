//! A queue's webhook settings.

use std::collections::BTreeMap;

use anteroom_api::{Problem, queues::WebhookChanges};
use base64::{
    Engine,
    engine::general_purpose::{STANDARD, STANDARD_PAD_INDIFFERENT},
};
use http::{HeaderName, HeaderValue};
use minicbor::{Decode, Encode};
use rand::RngExt;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::base::{
    Limits, Result, Step,
    limits::{in_range, within_size},
};

const SECRET_PREFIX: &str = "whsec_";
/// As Standard Webhooks prescribes.
const SECRET_BYTES: std::ops::RangeInclusive<usize> = 24..=64;
const MAX_SECRETS: usize = 4;

/// Headers that frame the request, or that the sender sets itself.
const RESERVED_HEADERS: &[&str] = &[
    "anteroom-source",
    "connection",
    "content-length",
    "expect",
    "host",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
    "webhook-id",
    "webhook-signature",
    "webhook-timestamp",
];

#[derive(Clone, Default, Encode, Decode, Serialize, Deserialize)]
pub struct Webhook {
    #[n(0)]
    pub url: String,
    /// Each signs every delivery, so that a receiver can move from one to the next.
    #[n(1)]
    pub secrets: Vec<String>,
    #[n(2)]
    pub headers: BTreeMap<String, String>,
}

/// The key that a `whsec_...` secret stands for.
pub fn secret_bytes(secret: &str) -> Option<Vec<u8>> {
    STANDARD_PAD_INDIFFERENT.decode(secret.strip_prefix(SECRET_PREFIX)?).ok()
}

/// Errors never repeat a secret or a header's value.
pub fn check(changes: &WebhookChanges, limits: &Limits) -> Result<()> {
    if let Some(url) = &changes.url {
        within_size("url", url.len(), limits.field)?;
        let allowed = read_url(url).and_then(|url| limits.webhook_allow.check_setting(&url));
        allowed.map_err(|why| Problem::invalid("url", why))?;
    }
    changes.secret.iter().try_for_each(|secrets| check_secrets(&secrets.items))?;
    let headers = changes.headers.value().into_iter().flatten();
    within_size("headers", headers.clone().map(|(name, value)| name.len() + value.len()).sum(), limits.field)?;
    changes.headers.value().map_or(Ok(()), check_headers)
}

/// Leaves out what depends on the server's flags, which may have been others when the webhook was set.
pub fn check_stored(webhook: &Webhook) -> Result<()> {
    read_url(&webhook.url).map_err(|why| Problem::invalid("url", why))?;
    check_secrets(&webhook.secrets)?;
    check_headers(&webhook.headers)
}

fn check_secrets(secrets: &[String]) -> Result<()> {
    in_range("secret", Some(secrets.len()), 1..=MAX_SECRETS)?;
    if !secrets.iter().all(|secret| secret_bytes(secret).is_some_and(|key| SECRET_BYTES.contains(&key.len()))) {
        let detail = "a secret is `whsec_` and then 24 to 64 bytes in base64; leave it out to have one made";
        return Err(Problem::invalid("secret", detail));
    }
    Ok(())
}

fn check_headers(headers: &BTreeMap<String, String>) -> Result<()> {
    for (name, value) in headers {
        let why = match HeaderName::try_from(name) {
            Err(_) => "is not a header name",
            Ok(name) if RESERVED_HEADERS.contains(&name.as_str()) => "is set by the server itself",
            Ok(_) if HeaderValue::try_from(value).is_err() => {
                "has a line break or another control character in its value"
            }
            Ok(_) => continue,
        };
        return Err(Problem::invalid("headers", format!("{name:?} {why}")));
    }
    Ok(())
}

fn read_url(text: &str) -> Result<Url, String> {
    let url =
        Url::parse(text).map_err(|error| format!("this is not a URL such as https://example.com/hook: {error}"))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(format!("the scheme is `{}`; only http and https are allowed", url.scheme()));
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err("a URL is shown to managers, so it cannot hold a password: use `headers`, which are not".to_owned());
    }
    Ok(url)
}

/// Returns the secret, if one had to be made.
pub fn apply(changes: &WebhookChanges, webhook: &mut Option<Webhook>, step: &mut Step) -> Result<Option<String>> {
    if webhook.is_none() && changes.url.is_none() {
        return Err(Problem::invalid("url", "a new webhook needs a `url`"));
    }
    let webhook = webhook.get_or_insert_default();
    if let Some(url) = &changes.url {
        // Headers are credentials for one origin. Whoever may change the URL must not be able to collect them.
        let origin = |url: &str| Url::parse(url).ok().map(|url| url.origin());
        if origin(url) != origin(&webhook.url) {
            webhook.headers.clear();
        }
        webhook.url.clone_from(url);
    }
    if !changes.headers.is_keep() {
        webhook.headers = changes.headers.value().cloned().unwrap_or_default();
    }
    if let Some(secrets) = &changes.secret {
        webhook.secrets.clone_from(&secrets.items);
    }
    if !webhook.secrets.is_empty() {
        return Ok(None);
    }
    let secret = format!("{SECRET_PREFIX}{}", STANDARD.encode(step.rng.random::<[u8; 32]>()));
    webhook.secrets.push(secret.clone());
    Ok(Some(secret))
}
