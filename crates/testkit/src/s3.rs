//! An S3 service on loopback, played by moto.

use std::process::Stdio;

use crate::{Client, Launch, Port, programs::KillOnDrop, python_tool, until};

pub struct S3 {
    _process: KillOnDrop,
    _port: Port,
    url: String,
}

impl S3 {
    pub const SECRET: &str = "s3-5ecret-f0r-tests";

    /// Starts a service that has this one bucket.
    pub fn start(bucket: &str) -> Self {
        let (port, mut moto) = (Port::reserve(), python_tool("s3", "moto_server"));
        moto.args(["-H", "127.0.0.1", "-p", &port.number().to_string()]);
        // It is only ever a server, and has no use for credentials of its own.
        moto.env("AWS_EC2_METADATA_DISABLED", "true").stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let url = format!("http://{}", port.address());
        let s3 = Self { _process: KillOnDrop(moto.spawn().unwrap()), _port: port, url };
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
