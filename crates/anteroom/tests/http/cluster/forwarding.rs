//! Any node serves any request.

use super::*;
use crate::{
    mailboxes::line::{Line, TRANSPORTS},
    tls::Certificates,
};

#[test]
#[ignore = "needs PostgreSQL"]
fn waits_streams_websockets_and_disconnects_pass_through_another_node() {
    let database = Database::new();
    let cluster = Cluster::on(&database, LONG_LEASE);
    let (owner, relay) = (cluster.nodes[0].admin(), &cluster.nodes[1]);
    let claim = park_claim(&owner, &relay.admin(), "q");
    let job = cluster.nodes[2].admin().put_job("q", json!(1));
    assert_eq!(claim.answer().expect(200)["jobs"][0]["id"], job);

    for transport in TRANSPORTS {
        let mailbox = format!("{transport:?}");
        owner.put(&format!("/v1/mailboxes/{mailbox}"), json!({"offline_after": "1s"})).expect(201);
        let token = owner.issue("hub", &[&format!("mailboxes/{mailbox}:read")]);
        let is_online = || owner.get(&format!("/v1/mailboxes/{mailbox}")).expect(200)["online"] == true;
        let mut line = Line::open(relay, transport, text(&token["token"]), "ack=");
        until("the reader has arrived", is_online);
        let message = owner.send_message(&mailbox, json!("hello"));
        let received = line.next();
        assert_eq!(received["payload"], "hello");
        if let Line::WebSocket(_) = line {
            line.say(json!({"id": message, "reply": "hi"})).unwrap();
            assert_eq!(relay.admin().get(&format!("/v1/messages/{message}?wait=60s")).expect(200)["reply"], "hi");
        }
        drop(line);
        until("the owner has seen the reader leave", || !is_online());

        // This one leaves while it waits.
        relay.admin().post(&format!("/v1/messages/{message}/ack"), json!({})).expect(200);
        let line = Line::open(relay, transport, text(&token["token"]), "ack=");
        until("the reader is back", is_online);
        drop(line);
        until("the owner has seen it leave again", || !is_online());
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn large_bodies_refusals_passes_and_pages_of_other_origins_pass_through_unchanged() {
    let database = Database::new();
    let launch = Launch::new(BINARY).flags(&["--node-lease", LONG_LEASE, "--cors-origin", "https://app.example"]);
    let cluster = Cluster::start(launch.env("ANTEROOM_LOG", "trace"), database.port(), |port| database.url_at(port));
    let api = cluster.nodes[1].admin();
    let job = api.put_job("q", string_of(900_000));
    assert_eq!(api.job(&job)["payload"], string_of(900_000));
    api.put_job("q", json!("private-words"));
    api.post("/v1/queues/q/jobs", json!({"payload": string_of(2 << 20)})).problem(413, "too_large");
    api.with_token("ant.ZGVmYXVsdA.1.wrong").get("/v1/queues").problem(401, "unauthorized");
    api.with_token("ant.bm9uZQ.1.wrong").get("/v1/queues").problem(401, "unauthorized");
    api.with_header("Anteroom-Namespace", "none").get("/v1/queues").problem(404, "not_found");
    api.user("ann", &["admin"]).get("/v1/nodes").problem(403, "forbidden");
    for path in ["/v1/queues", "/v1/nodes", "/v1/namespaces/none"] {
        let reply = api.with_header("Origin", "https://app.example").get(path);
        assert_eq!(reply.headers.get_all("access-control-allow-origin").iter().count(), 1, "{path}");
        assert_eq!(reply.headers.get_all("date").iter().count(), 1, "{path}");
    }

    api.make_pool("lab");
    let ticket = api.post("/v1/pools/lab/tickets", json!({})).expect(201);
    assert_eq!(api.with_token(text(&ticket["pass"])).get("/v1/pools/lab/resources/bench/check").status, 204);
    assert!(api.with_header("Accept", "text/csv").get("/v1/pools/lab/tickets").body.contains(&id(&ticket)));

    for node in &cluster.nodes {
        let log = node.log();
        assert!([Postgres::PASSWORD, &node.admin_token(), "private-words"].iter().all(|secret| !log.contains(secret)));
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_node_that_stops_answers_the_waits_that_it_forwards_and_disturbs_no_others() {
    let database = Database::new();
    let mut cluster = Cluster::on(&database, LONG_LEASE);
    let [owner, stopping, staying] = [0, 1, 2].map(|node| cluster.nodes[node].admin());
    let (through, beside) = (park_claim(&owner, &stopping, "a"), park_claim(&owner, &staying, "b"));
    assert!(cluster.nodes[1].terminate().success());
    assert_eq!(through.answer().expect(200)["jobs"], json!([]));
    let job = owner.put_job("b", json!(1));
    assert_eq!(beside.answer().expect(200)["jobs"][0]["id"], job);

    // The lease is far longer than the test, so only a hand-over can have moved the namespace.
    assert!(cluster.nodes[0].terminate().success());
    assert_eq!(staying.job(&job)["state"], "running");
    assert_eq!(staying.list("/v1/nodes").len(), 1);
}

#[test]
#[ignore = "needs PostgreSQL, openssl and curl"]
fn nodes_that_serve_tls_forward_only_to_a_certificate_that_they_trust() {
    let (database, certificates) = (Database::new(), Certificates::new());
    let launch = certificates.launch("first.pem", "first.key").flags(&["--node-lease", LONG_LEASE]);
    let files = tempfile::tempdir().unwrap();
    let launch = launch.on_database(&database.url()).env("ANTEROOM_FILES", files.path().to_str().unwrap());
    let get = |node: &Server| certificates.curl(node, &["/v1/queues"]).output().unwrap();
    let line = Proxy::to_be_aimed();
    let owner = launch.clone().flags(&["--advertise", &format!("https://localhost:{}", line.port())]).start();
    line.aim(owner.url().rsplit(':').next().unwrap().parse().unwrap());
    assert!(get(&owner).status.success());
    assert!(get(&launch.clone().env("SSL_CERT_FILE", &certificates.path("authority.pem")).start()).status.success());

    let wary = launch.start();
    let mut refused = certificates.curl(&wary, &["/v1/queues"]).stderr(std::process::Stdio::null()).spawn().unwrap();
    until("it has refused the owner", || wary.log().contains("UnknownIssuer"));
    drop(wary);
    assert!(!refused.wait().unwrap().success());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn forwarded_waits_leave_room_for_the_call_that_wakes_them() {
    let (database, files) = (Database::new(), tempfile::tempdir().unwrap());
    let launch = Launch::new(BINARY).env("ANTEROOM_NODE_LEASE", LONG_LEASE).on_database(&database.url());
    let launch = launch.env("ANTEROOM_FILES", files.path().to_str().unwrap());
    let owner = launch.clone().start();
    owner.admin().patient().get("/v1/queues").expect(200);
    let relay = launch.flags(&["--max-connections", "40"]).start();
    let (admin, api) = (owner.admin(), relay.admin());
    let mut claims: Vec<_> = (0..36).map(|queue| park_claim(&admin, &api, &format!("q{queue}"))).collect();

    api.post("/v1/queues/more/claim?wait=1s", json!({})).problem(503, "overloaded");
    let job = api.put_job("q0", json!(1));
    assert_eq!(claims.remove(0).answer().expect(200)["jobs"][0]["id"], job);
}
