//! A bucket in S3, or in a service like it, set up by the usual `AWS_*` variables.

use std::{
    io::{self, ErrorKind},
    sync::Arc,
    time::Duration,
};

use bytes::Bytes;
use object_store::{
    ClientConfigKey, ClientOptions, ObjectStore, ObjectStoreExt, RetryConfig,
    aws::{AmazonS3Builder, AmazonS3ConfigKey},
    path::Path,
    prefix::PrefixStore,
};

/// The smallest part that S3 takes.
pub const PART_BYTES: usize = 5 << 20;
/// S3 takes 10,000 parts.
pub const MAX_BYTES: u64 = 10_000 * PART_BYTES as u64;
/// How long a transfer may stand still. A whole one has no limit, since a download goes at its client's pace.
const STALL: Duration = Duration::from_secs(60);

pub fn open(place: &str) -> io::Result<Arc<dyn ObjectStore>> {
    let (bucket, prefix) = parse(place).ok_or_else(|| {
        let form = "write a folder's path, or s3://BUCKET or s3://BUCKET/PREFIX; credentials, region and endpoint go in \
                    AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_REGION and AWS_ENDPOINT_URL";
        io::Error::new(ErrorKind::InvalidInput, form)
    })?;
    anteroom_store::tls_provider();
    let options = ClientOptions::new().with_timeout_disabled().with_read_timeout(STALL);
    let mut builder = AmazonS3Builder::new().with_client_options(options);
    for (name, value) in std::env::vars_os() {
        if let (Some(name), Some(value)) = (name.to_str().filter(|name| name.starts_with("AWS_")), value.to_str())
            // Compose files and unit files set what they have no value for to nothing.
            && !value.is_empty()
            && let Ok(key) = name.to_ascii_lowercase().parse()
        {
            // Whoever writes http:// means it.
            if matches!(key, AmazonS3ConfigKey::Endpoint | AmazonS3ConfigKey::S3Endpoint)
                && value.starts_with("http://")
            {
                builder = builder.with_config(AmazonS3ConfigKey::Client(ClientConfigKey::AllowHttp), "true");
            }
            builder = builder.with_config(key, value);
        }
    }
    // A caller is waiting, and can try again itself. The library's own default goes on for three minutes.
    let retry = RetryConfig { max_retries: 3, retry_timeout: Duration::from_secs(10), ..RetryConfig::default() };
    Ok(Arc::new(PrefixStore::new(builder.with_bucket_name(bucket).with_retry(retry).build()?, prefix)))
}

fn parse(place: &str) -> Option<(&str, Path)> {
    let rest = place.strip_prefix("s3://").filter(|rest| !rest.contains(['@', '?']))?;
    let (bucket, prefix) = rest.split_once('/').unwrap_or((rest, ""));
    let is_name =
        !bucket.is_empty() && bucket.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte));
    Some((bucket, Path::parse(prefix).ok()?)).filter(|_| is_name)
}

/// Writes, reads, lists and deletes, as serving documents will.
pub async fn check(store: &dyn ObjectStore) -> io::Result<()> {
    let path = Path::from(format!("probe/{:016x}", rand::random::<u64>()));
    let trial = async {
        store.put(&path, Bytes::new().into()).await?;
        store.head(&path).await?;
        store.list_with_delimiter(path.parent().as_ref()).await?;
        store.delete(&path).await?;
        // To one who may not list the bucket in full, S3 says "forbidden" of a file that is missing.
        match store.head(&path).await {
            Ok(_) | Err(object_store::Error::NotFound { .. }) => Ok(()),
            Err(error) => Err(error),
        }
    };
    trial.await.map_err(|error| {
        let hint = match error {
            object_store::Error::NotFound { .. } => "the bucket does not exist",
            object_store::Error::PermissionDenied { .. } | object_store::Error::Unauthenticated { .. } => {
                "the credentials are wrong, or may not put, get, list and delete in the bucket"
            }
            _ => "the bucket cannot be reached",
        };
        io::Error::other(format!("{hint} ({})", describe(&error)))
    })
}

/// A failure in words that may be logged. The service's own answer repeats the request, with its key and session token.
pub fn describe(error: &(dyn std::error::Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |&cause| cause.source());
    let (said, root) = (error.to_string(), causes.last().map(ToString::to_string).unwrap_or_default());
    let said = if said.contains(&root) { said } else { format!("{said} {root}") };
    let Some((before, answer)) = said.split_once('<') else { return said };
    let code = answer.split_once("Code>").and_then(|(_, rest)| rest.split('<').next());
    format!("{} {}", before.trim_end(), code.unwrap_or_default())
}
