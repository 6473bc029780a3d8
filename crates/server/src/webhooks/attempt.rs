//! One POST of a job's payload, and what its answer means.

use std::{error::Error, fmt::Write, time::SystemTime};

use anteroom_api::{Duration, Id, Name, namespaces::DEFAULT};
use anteroom_core::{Delivery, Limits};
use http::{
    HeaderMap, HeaderValue, StatusCode,
    header::{CONTENT_TYPE, RETRY_AFTER},
};
use reqwest::{Response, Url};
use sha2::{Digest, Sha256};

use super::{clients::Clients, signature::sign};

/// How much of a refusing answer goes into the job's error.
const QUOTED_BYTES: usize = 500;
/// A receiver cannot put a job off for longer than this.
const MAX_RETRY_AFTER: Duration = Duration::days(7);

/// Why an attempt failed.
pub struct Refusal {
    pub error: String,
    pub retry_in: Option<Duration>,
    /// The receiver wants no more.
    pub is_gone: bool,
}

impl From<String> for Refusal {
    fn from(error: String) -> Self {
        Self { error, retry_in: None, is_gone: false }
    }
}

impl From<reqwest::Error> for Refusal {
    /// Only the root cause: the rest repeats the URL, which those who put jobs have no right to see.
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let cause = std::iter::successors(Some(&error as &dyn Error), |&error| error.source()).last();
        format!("the webhook could not be sent: {}", cause.unwrap_or(&error)).into()
    }
}

pub async fn send(clients: &Clients, namespace: &Name, delivery: &Delivery, limits: &Limits) -> Result<(), Refusal> {
    let url = Url::parse(delivery.url()).map_err(|error| format!("the webhook's URL cannot be read: {error}"))?;
    // An address skips the resolver, and what is allowed may have changed since the URL was set.
    limits.webhook_allow.check_literal(&url)?;
    let request = clients.for_url(&url)?.post(url).headers(headers(namespace, delivery));
    let mut response = request.body(delivery.job.payload.as_str().to_owned()).send().await?;

    let status = response.status();
    if status.is_success() {
        // An answer counts once it is whole, which also frees the connection for the next job.
        return read(&mut response, limits.answer).await;
    }
    let retry_in = retry_after(response.headers());
    let quoted = if status.is_redirection() {
        Vec::new()
    } else {
        response.chunk().await.ok().flatten().unwrap_or_default().into()
    };
    let quoted = String::from_utf8_lossy(&quoted[..quoted.len().min(QUOTED_BYTES)]);
    let error = match status {
        StatusCode::GONE => format!("the receiver answered {status}, so the queue is paused"),
        _ if status.is_redirection() => format!("the receiver answered {status}; a redirect is not followed"),
        _ if quoted.trim().is_empty() => format!("the receiver answered {status}"),
        _ => format!("the receiver answered {status}: {}", quoted.trim()),
    };
    Err(Refusal { error, retry_in, is_gone: status == StatusCode::GONE })
}

/// Reads an answer to its end and keeps none of it.
async fn read(response: &mut Response, limit: usize) -> Result<(), Refusal> {
    let mut length = 0;
    while let Some(chunk) = response.chunk().await? {
        length += chunk.len();
        if length > limit {
            return Err(format!("the receiver's answer went on past {limit} bytes").into());
        }
    }
    Ok(())
}

/// A receiver drops a delivery whose id it has seen, and jobs of two namespaces may well have the same id.
fn webhook_id(namespace: &Name, job: Id) -> String {
    if **namespace == *DEFAULT {
        return job.to_string();
    }
    format!("{job}-{}", hex::encode(&Sha256::digest(namespace.as_bytes())[..8]))
}

fn headers(namespace: &Name, delivery: &Delivery) -> HeaderMap {
    let (job, timestamp) = (&delivery.job, jiff::Timestamp::now().as_second());
    let id = webhook_id(namespace, job.id);
    let own = [
        ("webhook-signature", Some(sign(delivery.secrets(), &id, timestamp, job.payload.as_str()))),
        ("webhook-timestamp", Some(timestamp.to_string())),
        ("webhook-id", Some(id)),
        ("anteroom-source", job.source.as_ref().map(|source| in_ascii(source.as_str()))),
    ];
    let own = own.iter().filter_map(|(name, value)| Some((*name, value.as_ref()?)));
    let mut headers = HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
    for (name, value) in delivery.headers().iter().map(|(name, value)| (name.as_str(), value)).chain(own) {
        // Those that a manager set were checked then.
        if let (Ok(name), Ok(mut value)) = (http::HeaderName::try_from(name), HeaderValue::try_from(value)) {
            value.set_sensitive(true);
            headers.insert(name, value);
        }
    }
    headers
}

/// The same JSON with every other character escaped, since receivers disagree on what such bytes mean in a header.
fn in_ascii(json: &str) -> String {
    json.encode_utf16().fold(String::new(), |mut text, unit| {
        match u8::try_from(unit) {
            Ok(byte @ b' '..=b'~') => text.push(byte.into()),
            _ => write!(text, "\\u{unit:04x}").expect("writing to memory cannot fail"),
        }
        text
    })
}

/// `Retry-After` is a number of seconds, or a date in any of HTTP's three forms.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let text = headers.get(RETRY_AFTER)?.to_str().ok()?;
    let wait = match text.parse() {
        Ok(seconds) => std::time::Duration::from_secs(seconds),
        Err(_) => httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok()?,
    };
    // "At once" would use up every attempt in a moment, so that gets the queue's backoff.
    (!wait.is_zero()).then(|| wait.min(MAX_RETRY_AFTER.into()).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_retry_after_is_read() {
        for text in [
            "99999999999",
            "Sun, 01 Jan 2068 00:00:00 GMT",
            "Sunday, 01-Jan-68 00:00:00 GMT",
            "Sun Jan  1 00:00:00 2068",
        ] {
            let headers = HeaderMap::from_iter([(RETRY_AFTER, HeaderValue::from_static(text))]);
            assert_eq!(retry_after(&headers), Some(MAX_RETRY_AFTER), "{text}");
        }
    }

    #[test]
    fn jobs_of_one_id_in_several_namespaces_are_different_webhooks() {
        let [own, first, second] = [DEFAULT, "a.b", "办"].map(|name| webhook_id(&name.parse().unwrap(), Id(7)));
        assert!(own == Id(7).to_string() && first != own && first != second);
        assert!(first.starts_with(&own) && !first.contains('.') && second.is_ascii());
    }
}
