//! `examples/smart-home`.

use anteroom_testkit::{BrowserScript, Script};

use super::*;

struct Home {
    script: Script,
    links: Vec<String>,
}

impl Home {
    /// Without a server, the example starts its own.
    fn start(server: Option<&Server>) -> Self {
        let mut command = Script::command("examples/smart-home/run", BINARY);
        if let Some(server) = server {
            command.env("ANTEROOM_URL", server.url()).env("ANTEROOM_TOKEN", server.admin_token());
        }
        let mut script = Script::start(command.args(["--port", "0"]));
        let said = script.lines_until("Ctrl-C").into_iter();
        let links: Vec<_> = said.filter(|line| line.contains("token=")).map(|line| line.trim().to_owned()).collect();
        assert_eq!(links.len(), 4);
        Self { script, links }
    }
}

#[test]
#[ignore = "needs Python, curl and Chromium"]
fn each_family_s_phone_switches_its_own_lights_and_sees_its_gateway_come_and_go() {
    let mut home = Home::start(None);
    BrowserScript::new("tests/http/mailboxes/browser.js", "smartHome").run_with(json!(home.links), |family| {
        home.script.type_line(text(&family));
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
