//! `scripts/cluster`

use std::{
    io::{BufRead, BufReader},
    process::{Command, Stdio},
};

use rustix::process::{Pid, Signal, kill_process};

use super::*;

#[test]
#[ignore = "needs PostgreSQL"]
fn one_command_starts_three_nodes_and_stops_them_again() {
    let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/cluster"));
    command.arg(rand::random_range(10_000..14_000).to_string()).env("ANTEROOM_BINARY", BINARY);
    let mut script = command.env("ANTEROOM_LOG", "error").stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(script.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut exported = |name| lines.find_map(|line| Some(line.split_once(name)?.1.to_owned())).expect(name);
    let (urls, token) = (exported("ANTEROOM_URL="), exported("ANTEROOM_TOKEN="));
    let nodes: Vec<_> = urls.split(',').map(|url| Client::new(url).with_token(&token)).collect();
    let put = nodes[1].try_send("POST", "/v1/queues/q/jobs", "");
    let listed = nodes[2].try_send("GET", "/v1/nodes", "");

    kill_process(Pid::from_child(&script), Signal::TERM).unwrap();
    assert!(script.wait().unwrap().success());
    put.unwrap().expect(201);
    assert_eq!(items(&listed.unwrap().expect(200)["items"]).len(), 3);
    assert!(nodes.iter().all(|node| node.try_send("GET", "/healthz", "").is_err()));
}
