//! `scripts/cluster`

use anteroom_testkit::Script;

use super::*;

#[test]
#[ignore = "needs PostgreSQL"]
fn one_command_starts_three_nodes_and_stops_them_again() {
    let mut command = Script::command("scripts/cluster", BINARY);
    // It takes three ports in a row. These are below those that the system hands out.
    command.arg(rand::random_range(10_000..14_000).to_string());
    let mut script = Script::start(command.env("ANTEROOM_LOG", "error"));
    let (urls, token) = (script.after("ANTEROOM_URL="), script.after("ANTEROOM_TOKEN="));
    let nodes: Vec<_> = urls.split(',').map(|url| Client::new(url).with_token(&token)).collect();
    nodes[1].put_job("q", json!(1));
    assert_eq!(nodes[2].list("/v1/nodes").len(), 3);
    script.stop();
    assert!(nodes.iter().all(|node| node.try_send("GET", "/healthz", "").is_err()));
}
