//! A real nginx on loopback, with a folder of its own.

use std::{
    fs,
    net::TcpListener,
    path::Path,
    process::{Command, Stdio},
};

use tempfile::TempDir;

use crate::{Client, eventually, server::KillOnDrop};

/// A running nginx. Dropping it kills the process and removes its folder.
pub struct Nginx {
    _process: KillOnDrop,
    url: String,
    folder: TempDir,
}

impl Nginx {
    /// Starts nginx with `server` as the inside of its one `server` block. All else is as nginx has it by default.
    #[track_caller]
    pub fn start(server: &str) -> Self {
        Self::start_with("", server)
    }

    /// The same, with `http` added to the `http` block, where `map` and `upstream` belong.
    #[track_caller]
    pub fn start_with(http: &str, server: &str) -> Self {
        // nginx cannot pick a port itself, and another test may take the one picked for it.
        for _ in 0..5 {
            let folder = tempfile::Builder::new().prefix("anteroom-nginx-").tempdir().unwrap();
            let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
            let config = format!(
                "daemon off; master_process off; pid nginx.pid; error_log error.log; events {{}}
                http {{
                    access_log off;
                    client_body_temp_path body; proxy_temp_path proxy;
                    fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
                    {http}
                    server {{
                        listen {address};
                        {server}
                    }}
                }}"
            );
            fs::write(folder.path().join("nginx.conf"), config).unwrap();
            if let Some(process) = spawn(folder.path()) {
                return Self { _process: process, url: format!("http://{address}"), folder };
            }
            let log = log(folder.path());
            assert!(log.contains("Address already in use"), "nginx did not start: {log}");
        }
        panic!("nginx found no free port");
    }

    /// Such as `http://127.0.0.1:40000`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Such as `127.0.0.1:40000`.
    pub fn address(&self) -> &str {
        self.url.trim_start_matches("http://")
    }

    /// A client without a token, whose requests go through nginx.
    pub fn client(&self) -> Client {
        Client::new(&self.url)
    }

    /// The error log.
    pub fn log(&self) -> String {
        log(self.folder.path())
    }
}

/// Waits until nginx listens, or has given up.
fn spawn(folder: &Path) -> Option<KillOnDrop> {
    // Debian leaves /usr/sbin off the PATH of ordinary users.
    let path = format!("{}:/usr/sbin", std::env::var("PATH").unwrap_or_default());
    let mut command = Command::new("nginx");
    command.env("PATH", path).arg("-p").arg(folder).args(["-c", "nginx.conf", "-e", "error.log"]);
    let mut process = KillOnDrop(command.stdin(Stdio::null()).stderr(Stdio::null()).spawn().expect("no nginx"));
    // The file is written once the port is bound.
    let listens = eventually("nginx listens or exits", || {
        folder.join("nginx.pid").exists().then_some(true).or_else(|| process.0.try_wait().unwrap().map(|_| false))
    });
    listens.then_some(process)
}

fn log(folder: &Path) -> String {
    fs::read_to_string(folder.join("error.log")).unwrap_or_default()
}

#[test]
#[ignore = "needs nginx"]
fn nginx_serves_the_given_configuration() {
    let nginx = Nginx::start("location / { return 200 hello; }");
    assert_eq!(nginx.client().get("/").body, "hello");
}
