//! HTTPS, as curl, the CLI and the webhook sender see it.

use std::{
    fs,
    io::{BufRead, BufReader},
    path::Path,
    process::{Command, Output, Stdio},
};

use tempfile::TempDir;

use crate::support::*;

/// An authority, and the certificates `first` and `second` that it has signed for localhost.
pub struct Certificates(TempDir);

impl Certificates {
    pub fn new() -> Self {
        let script = "new() { name=$1; shift; openssl req -x509 -nodes -days 1 -subj /CN=$name -keyout $name.key \
                -out $name.pem \"$@\"; }
            leaf='-CA authority.pem -CAkey authority.key -addext subjectAltName=DNS:localhost \
                -addext basicConstraints=CA:FALSE'
            new authority -newkey ed25519
            new first -newkey ec -pkeyopt ec_paramgen_curve:P-256 $leaf
            new second -newkey rsa:2048 $leaf
            openssl pkey -in first.key -aes128 -passout pass:secret -out locked.key
            cp first.pem served.pem; cp first.key served.key";
        let folder = tempfile::tempdir().unwrap();
        succeeded(Command::new("sh").args(["-ec", script]).current_dir(&folder).output().unwrap());
        Self(folder)
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().to_owned()
    }

    pub fn launch(&self, certificate: &str, key: &str) -> Launch {
        Launch::new(BINARY).flags(&["--tls-cert", &self.path(certificate), "--tls-key", &self.path(key)])
    }

    fn serve(&self) -> Server {
        self.launch("served.pem", "served.key").without_admin_token().start()
    }

    pub fn curl(&self, server: &Server, paths: &[&str]) -> Command {
        let mut curl = Command::new("curl");
        curl.args(["-sS", "--fail", "--noproxy", "*", "--cacert", &self.path("authority.pem")]);
        curl.args(["--oauth2-bearer", &server.admin_token()]);
        curl.args(paths.iter().map(|path| by_name(server) + path));
        curl
    }

    fn served(&self, server: &Server) -> String {
        let output = self.curl(server, &["/healthz"]).arg("--verbose").output().unwrap();
        let told = String::from_utf8(output.stderr).unwrap();
        let subject = told.lines().find(|line| line.contains("subject:")).unwrap_or_else(|| panic!("{told}"));
        subject.rsplit('=').next().unwrap().trim().to_owned()
    }
}

fn by_name(server: &Server) -> String {
    server.url().replace("127.0.0.1", "localhost")
}

#[track_caller]
fn succeeded(output: Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn cli(data: &Path) -> Command {
    let mut command = Command::new(BINARY);
    command.env_clear().env("ANTEROOM_DATA", data).args(["queue", "list"]);
    command
}

#[test]
#[ignore = "needs openssl and curl"]
fn calls_parked_polls_and_streams_work_over_tls_and_plain_http_is_told_so() {
    let certificates = Certificates::new();
    let server = certificates.serve();
    let curl = |paths: &[&str]| certificates.curl(&server, paths);
    let is_online =
        |name: &str| succeeded(curl(&[&format!("/v1/mailboxes/{name}")]).output().unwrap()).contains("true");
    let send = |name: &str, payload: Value| {
        fs::write(certificates.path("body"), json!({"payload": payload}).to_string()).unwrap();
        let body = format!("@{}", certificates.path("body"));
        succeeded(curl(&[&format!("/v1/mailboxes/{name}/messages")]).args(["--data-binary", &body]).output().unwrap());
    };

    // The second request goes over the connection of the first, which was parked and whose answer fills every buffer.
    let poll = curl(&["/v1/mailboxes/m/messages?ack=&wait=60s", "/v1/mailboxes/m"]).stdout(Stdio::piped()).spawn();
    until("the poll is parked", || is_online("m"));
    send("m", string_of(1 << 20));
    let answers = succeeded(poll.unwrap().wait_with_output().unwrap());
    let answers: Vec<Value> = serde_json::Deserializer::from_str(&answers).into_iter().map(Result::unwrap).collect();
    assert!(answers[0]["messages"][0]["payload"] == string_of(1 << 20) && answers[1]["depth"] == 1);

    let mut stream = curl(&["/v1/mailboxes/s/messages?ack=auto"]);
    let mut stream = stream.args(["-N", "-H", "Accept: text/event-stream"]).stdout(Stdio::piped()).spawn().unwrap();
    send("s", json!("lights on"));
    assert!(BufReader::new(stream.stdout.take().unwrap()).lines().any(|line| line.unwrap().contains("lights on")));
    stream.kill().and_then(|()| stream.wait()).unwrap();

    let plain = Client::new(&server.url().replace("https", "http")).get("/healthz").problem(400, "malformed");
    assert!(text(&plain["detail"]).contains("https://"));
}

#[test]
#[ignore = "needs openssl and curl"]
fn a_renewed_certificate_is_served_once_its_key_has_come_too() {
    let certificates = Certificates::new();
    let server = certificates.serve();
    succeeded(cli(&server.data()).output().unwrap());

    fs::copy(certificates.path("second.pem"), certificates.path("served.pem")).unwrap();
    until("the half-done renewal is noticed", || {
        assert_eq!(certificates.served(&server), "first");
        server.log().contains("is not the key of the first certificate")
    });
    fs::copy(certificates.path("second.key"), certificates.path("served.key")).unwrap();
    until("the new certificate is served", || certificates.served(&server) == "second");
    succeeded(cli(&server.data()).output().unwrap());
}

#[test]
#[ignore = "needs openssl"]
fn commands_accept_only_a_certificate_that_an_authority_or_the_data_folder_vouches_for() {
    let certificates = Certificates::new();
    let (server, other) = (certificates.serve(), certificates.launch("second.pem", "second.key").start());
    let from_afar = |url: &str, authority: &str| {
        let mut command = cli(certificates.0.path());
        command.env("ANTEROOM_URL", url).env("ANTEROOM_TOKEN", server.admin_token());
        command.env("SSL_CERT_FILE", certificates.path(authority)).output().unwrap()
    };
    succeeded(from_afar(&by_name(&server), "authority.pem"));
    fs::copy(other.data().join("certificate.der"), server.data().join("certificate.der")).unwrap();
    for refused in [
        from_afar(&by_name(&server), "second.pem"),
        from_afar(server.url(), "authority.pem"),
        cli(&server.data()).output().unwrap(),
    ] {
        assert!(String::from_utf8_lossy(&refused.stderr).contains("cannot set up TLS"), "{refused:?}");
    }
}

#[test]
#[ignore = "needs openssl"]
fn webhooks_check_the_receivers_certificate() {
    let certificates = Certificates::new();
    let receiver = certificates.serve();
    // The receiver wants a token, so its 401 shows that the request got through.
    for (authority, error) in [("authority.pem", "401"), ("second.pem", "certificate")] {
        let launch = Launch::new(BINARY).flags(&["--webhook-allow", "localhost"]);
        let sender = launch.env("SSL_CERT_FILE", &certificates.path(authority)).start();
        let (api, url) = (sender.admin(), by_name(&receiver) + "/v1/queues/q/jobs");
        api.put("/v1/queues/hook", json!({"max_attempts": 1, "webhook": {"url": url}})).expect(201);
        let job = api.post("/v1/queues/hook/jobs?wait=60s", json!({"payload": 1})).expect(201);
        let errors = api.get(&format!("/v1/jobs/{}", text(&job["id"]))).json()["errors"].to_string();
        assert!(errors.contains(error), "{errors}");
    }
}

#[test]
#[ignore = "needs openssl"]
fn unusable_files_are_named_at_start() {
    let certificates = Certificates::new();
    for (certificate, key, cause) in [
        ("missing.pem", "first.key", "cannot read --tls-cert"),
        ("first.key", "first.pem", "holds no certificate"),
        ("first.pem", "locked.key", "without a passphrase"),
        ("first.pem", "second.key", "is not the key"),
    ] {
        let refusal = certificates.launch(certificate, key).refusal();
        assert!(refusal.log.contains(cause), "{refusal:?}");
    }
}
