//! Namespaces over nodes.

use std::{process::Command, thread};

use anteroom_testkit::count;

use super::*;

fn shares(api: &Client) -> Vec<u64> {
    let mut shares: Vec<_> = api.list("/v1/nodes").iter().map(|node| node["namespaces"].as_u64().unwrap()).collect();
    shares.sort();
    shares
}

#[test]
#[ignore = "needs PostgreSQL"]
fn namespaces_are_spread_evenly_as_nodes_go_and_come() {
    let database = Database::new();
    let mut cluster = Cluster::on(&database, LEASE);
    let api = cluster.nodes[0].admin().patient();
    let jobs: Vec<_> =
        (1..6).map(|n| (format!("t{n}"), api.namespace(&format!("t{n}")).put_job("q", json!(n)))).collect();
    until("each has two", || shares(&api) == [2, 2, 2]);
    assert!(cluster.nodes[2].terminate().success());
    until("the others have its share", || shares(&api) == [3, 3]);
    cluster.nodes[2].restart();
    until("it has its share again", || shares(&api) == [2, 2, 2]);
    until("counts reach every node", || api.list("/v1/namespaces")[1..].iter().all(|each| each["records"] != 0));

    let mut list = Command::new(BINARY);
    list.args(["node", "list", "--url", cluster.nodes[1].url()]).env("ANTEROOM_TOKEN", cluster.nodes[1].admin_token());
    let listed = String::from_utf8(list.output().unwrap().stdout).unwrap();
    for node in &cluster.nodes {
        assert!(listed.contains(node.url()), "{listed}");
        let metrics = node.admin().patient().get("/metrics").body;
        assert!(metrics.contains("anteroom_nodes{state=\"serving\"}"), "{metrics}");
    }

    for (place, (name, job)) in jobs.iter().enumerate() {
        let inside = |node: usize| cluster.nodes[node % 3].admin().patient().with_header("Anteroom-Namespace", name);
        inside(place).job(job);
        inside(place).delete(&format!("/v1/namespaces/{name}")).expect(200);
        inside(place + 1).get("/v1/queues").problem(404, "not_found");
    }
    assert_eq!(database.sql("SELECT count(*) FROM anteroom.namespaces"), "1");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn idle_namespaces_take_no_connections_and_make_no_commits() {
    let (database, many) = (Database::new(), count(100, 1000));
    let launch = Launch::new(BINARY).flags(&["--node-lease", LONG_LEASE, "--database-connections", "3"]);
    let cluster = Cluster::start(launch, database.port(), |port| database.url_at(port));
    thread::scope(|scope| {
        for first in 0..10 {
            let api = cluster.nodes[first % 3].admin().patient();
            scope.spawn(move || {
                (first..many).step_by(10).for_each(|n| drop(api.namespace(&format!("t{n}")).put_job("q", json!(n))));
            });
        }
    });
    let commits = || database.sql("SELECT sum(seq) FROM anteroom.namespaces");
    let (before, api) = (commits(), cluster.nodes[0].admin());
    assert_eq!(api.list("/v1/namespaces").len(), many + 1);
    let shares = shares(&api);
    assert!(shares[2] - shares[0] <= 1, "{shares:?}");
    let ours = "datname = current_database() AND application_name = 'anteroom'";
    let connections: usize =
        database.sql(&format!("SELECT count(*) FROM pg_stat_activity WHERE {ours}")).parse().unwrap();
    assert!((3..=12).contains(&connections), "{connections} connections");
    assert_eq!(commits(), before);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_damaged_namespace_is_refused_alone_and_can_be_deleted() {
    let database = Database::new();
    let mut server = Launch::new(BINARY).on_database(&database.url()).start();
    server.admin().namespace("broken").put_job("q", json!(1));
    server.kill();
    database.sql("UPDATE anteroom.commits SET checksum = 0");
    server.restart();
    let api = server.admin();
    let refusal = api.with_header("Anteroom-Namespace", "broken").get("/v1/queues").problem(503, "unavailable");
    assert!(text(&refusal["detail"]).contains("cannot be loaded") && server.log().contains("fails its checksum"));
    api.patient().get("/v1/queues").expect(200);
    api.delete("/v1/namespaces/broken").expect(200);
}
