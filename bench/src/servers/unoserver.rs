use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use super::Peer;
use crate::net::{self, http::Connection, http::Request};
use crate::options::{Options, in_target};

/// The system's own, since only that one can import LibreOffice's `uno`.
const PYTHON: &str = "/usr/bin/python3";

pub struct Unoserver(pub Peer);

impl Unoserver {
    pub async fn start(options: &Options) -> Result<Self> {
        let peer = Peer::start(options, |address, folder| {
            let mut command = Command::new(PYTHON);
            command.args(["-m", "unoserver.server", "--interface", "127.0.0.1", "--port", &address.port().to_string()]);
            command.args(["--uno-port", &net::free_address()?.port().to_string(), "--quiet"]);
            command.arg("--user-installation").arg(std::path::absolute(folder.join("profile"))?);
            command.env("PYTHONPATH", in_target("tools/unoserver")?).env("TMPDIR", folder).process_group(0);
            Ok(command)
        });
        peer.await.map(Self)
    }

    /// By paths and without updating indexes, which is its fastest way.
    pub async fn convert(&self, input: &Path, pdf: &Path) -> Result<()> {
        let path = |path: &Path| {
            format!("<string>{}</string>", path.display().to_string().replace('&', "&amp;").replace('<', "&lt;"))
        };
        let (input, pdf, nil) = (path(input), path(pdf), "<nil/>");
        let values = [&input, nil, &pdf, "<string>pdf</string>", nil, "<array><data/></array>", "<boolean>0</boolean>"];
        let params = values.map(|value| format!("<param><value>{value}</value></param>")).concat();
        let call = format!("<methodCall><methodName>convert</methodName><params>{params}</params></methodCall>");
        // It closes the connection after each answer.
        let mut connection = Connection::open(self.0.address).await?;
        let answer = connection.send(&Request::new("POST /RPC2", None), call.as_bytes(), 200).await?;
        let answer = String::from_utf8_lossy(answer);
        ensure!(!answer.contains("<fault>"), "unoserver refused: {answer}");
        Ok(())
    }
}

impl Drop for Unoserver {
    /// LibreOffice would outlive it.
    fn drop(&mut self) {
        self.0.process.kill_group();
    }
}

pub fn describe() -> Result<String> {
    let office = super::version(Path::new("soffice"), "--version", "LibreOffice")?;
    Ok(format!("unoserver 3.7 on LibreOffice {office}, warm, by RPC with paths; it stores and syncs nothing"))
}
