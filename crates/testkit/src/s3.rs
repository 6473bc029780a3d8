//! An S3 service on loopback, played by moto.

use std::{
    path::Path,
    process::{Command, Stdio},
};

use crate::{Client, Launch, server::KillOnDrop, service::free_port, until};

pub struct S3 {
    _process: KillOnDrop,
    url: String,
}

impl S3 {
    pub const SECRET: &str = "s3-5ecret-f0r-tests";

    /// Starts a service that has this one bucket.
    pub fn start(bucket: &str) -> Self {
        // Where scripts/test installs it, for a test that is run by itself.
        let tools = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/tools/s3/bin");
        let path = format!("{}:{}", std::env::var("PATH").unwrap_or_default(), tools.display());
        let (port, mut moto) = (free_port(), Command::new("moto_server"));
        moto.env("PATH", path).args(["-H", "127.0.0.1", "-p", &port.to_string()]);
        // It is only ever a server, and has no use for credentials of its own.
        moto.env("AWS_EC2_METADATA_DISABLED", "true").stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let s3 = Self { _process: KillOnDrop(moto.spawn().expect("no moto")), url: format!("http://127.0.0.1:{port}") };
        until("the bucket is made", || {
            s3.client().try_send("PUT", &format!("/{bucket}"), "").is_ok_and(|reply| reply.status == 200)
        });
        s3
    }

    fn client(&self) -> Client {
        Client::new(&self.url)
            .with_header("Authorization", "AWS4-HMAC-SHA256 Credential=test/20270101/us-east-1/s3/aws4_request")
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// Has a server keep its files at `place` behind `endpoint`. With explicit credentials it asks nobody else for any.
    pub fn configure(launch: Launch, endpoint: &str, place: &str) -> Launch {
        let launch =
            launch.env("ANTEROOM_FILES", place).env("AWS_ENDPOINT_URL", endpoint).env("AWS_REGION", "us-east-1");
        launch.env("AWS_ACCESS_KEY_ID", "test").env("AWS_SECRET_ACCESS_KEY", Self::SECRET)
    }

    pub fn keys(&self, bucket: &str) -> Vec<String> {
        let listing = self.client().get(&format!("/{bucket}?list-type=2"));
        assert_eq!(listing.status, 200, "{listing}");
        listing.body.split("<Key>").skip(1).filter_map(|rest| Some(rest.split_once('<')?.0.to_owned())).collect()
    }
}
