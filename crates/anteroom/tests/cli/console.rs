//! The link to the console that `anteroom serve` prints.

use std::{
    io::{BufRead, BufReader},
    process::Command,
};

use anteroom_testkit::Client;
use serde_json::json;

use crate::rig::*;

#[test]
fn the_link_to_the_console_is_shown_on_a_terminal_and_in_no_log() {
    let (rig, (screen, terminal)) = (Rig::new(), terminal());
    let mut serve = Command::new(env!("CARGO_BIN_EXE_anteroom"));
    serve.args(["serve", "--listen", "127.0.0.1:0", "--data"]).arg(rig.path("data")).env_clear().stderr(terminal);
    let mut server = serve.spawn().unwrap();
    drop(serve);
    let mut lines = BufReader::new(&screen).lines().map_while(Result::ok);
    let link = lines.find_map(|line| Some(line.strip_prefix("Open the console: ")?.to_owned())).unwrap_or_default();
    let me = link.split_once("/console#token=").map(|(url, token)| Client::new(url).with_token(token).get("/v1/me"));
    server.kill().unwrap();
    server.wait().unwrap();
    assert_eq!(me.expect("no link was shown").expect(200)["grants"], json!(["admin"]));
    assert!(!rig.server.log().contains("token="));
}
