//! `examples/smart-home`.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, Command, Stdio},
};

use anteroom_testkit::BrowserScript;
use rustix::process::{Pid, Signal, kill_process};

use super::*;

struct Home {
    process: Child,
    links: Vec<String>,
}

impl Home {
    /// Without a server, the example starts its own.
    fn start(server: Option<&Server>) -> Self {
        let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/smart-home/run"));
        command.args(["--port", "0"]).env("ANTEROOM_BINARY", BINARY).env_remove("ANTEROOM_URL");
        if let Some(server) = server {
            command.env("ANTEROOM_URL", server.url()).env("ANTEROOM_TOKEN", server.admin_token());
        }
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let said = BufReader::new(process.stdout.as_mut().unwrap()).lines().map_while(Result::ok);
        let said = said.take_while(|line| !line.contains("Ctrl-C"));
        let links: Vec<_> = said.filter(|line| line.contains("token=")).map(|line| line.trim().to_owned()).collect();
        assert_eq!(links.len(), 4);
        Self { process, links }
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        let _ = kill_process(Pid::from_child(&self.process), Signal::TERM);
        let _ = self.process.wait();
    }
}

#[test]
#[ignore = "needs Python, curl and Chromium"]
fn each_family_s_phone_switches_its_own_lights_and_sees_its_gateway_come_and_go() {
    let mut home = Home::start(None);
    BrowserScript::new("tests/http/mailboxes/browser.js", "smartHome").run_with(json!(home.links), |family| {
        writeln!(home.process.stdin.as_mut().unwrap(), "{}", text(&family)).unwrap();
        Value::Null
    });
}

#[test]
#[ignore = "needs Python and curl"]
fn every_gateway_outlasts_a_kill_of_the_server() {
    let mut server = serve(&[]);
    let home = Home::start(Some(&server));
    for (light, lit) in [("porch", json!(["porch"])), ("kitchen", json!(["kitchen", "porch"]))] {
        for link in &home.links {
            let phone = server.anonymous().with_token(link.split_once("token=").unwrap().1);
            let command = json!({"payload": {"light": light, "on": true}});
            assert_eq!(phone.post("/v1/mailboxes/me/messages?wait=60s", command).expect(201)["reply"]["lit"], lit);
        }
        server.restart();
    }
}
