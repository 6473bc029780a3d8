//! A real nginx on loopback, with a folder of its own.

use std::{
    fs,
    process::{Command, Stdio},
};

use tempfile::TempDir;

use crate::{
    Client, Port,
    programs::{self, KillOnDrop},
    until,
};

/// A running nginx. Dropping it kills the process and removes its folder.
pub struct Nginx {
    _process: KillOnDrop,
    address: String,
    _port: Port,
    _folder: TempDir,
}

impl Nginx {
    /// Starts nginx with `server` as the inside of its one `server` block. All else is as nginx has it by default.
    #[track_caller]
    pub fn start(server: &str) -> Self {
        let (folder, port) = (tempfile::Builder::new().prefix("anteroom-nginx-").tempdir().unwrap(), Port::reserve());
        let (address, file) = (port.address(), |name: &str| folder.path().join(name));
        let config = format!(
            "daemon off; master_process off; pid nginx.pid; error_log error.log; events {{}}
            http {{
                access_log off;
                client_body_temp_path body; proxy_temp_path proxy;
                fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
                server {{
                    listen {address};
                    {server}
                }}
            }}"
        );
        fs::write(file("nginx.conf"), config).unwrap();
        let mut command = Command::new("nginx");
        command.env("PATH", programs::path()).arg("-p").arg(folder.path()).args([
            "-c",
            "nginx.conf",
            "-e",
            "error.log",
        ]);
        let mut process = KillOnDrop(command.stdin(Stdio::null()).stderr(Stdio::null()).spawn().expect("no nginx"));
        // The file is written once the port is bound.
        until("nginx listens", || {
            assert!(
                process.0.try_wait().unwrap().is_none(),
                "nginx gave up: {:?}",
                fs::read_to_string(file("error.log"))
            );
            file("nginx.pid").exists()
        });
        Self { _process: process, address, _port: port, _folder: folder }
    }

    /// Such as `127.0.0.1:40000`.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// A client without a token, whose requests go through nginx.
    pub fn client(&self) -> Client {
        Client::new(&format!("http://{}", self.address))
    }
}
