//! What a deposed owner must not do.

use std::io::{Read, Write};

use anteroom_testkit::Receiver;

use super::*;

#[test]
#[ignore = "needs PostgreSQL"]
fn a_thawed_owner_shows_nothing_stale_and_sends_no_webhook() {
    let (database, receiver) = (Database::new(), Receiver::answering(200));
    let launch = Launch::new(BINARY).flags(&["--node-lease", LEASE, "--webhook-allow", "127.0.0.1"]);
    let cluster = Cluster::start(launch, database.port(), |port| database.url_at(port));
    let owner = cluster.owner("default", 0);
    let (old, other) = (&cluster.nodes[owner], cluster.nodes[(owner + 1) % 3].admin().patient());
    other.put("/v1/queues/hooks", json!({"webhook": {"url": receiver.url()}})).expect(201);
    other.make_pool("lab");
    let ticket = other.post("/v1/pools/lab/tickets", json!({})).expect(201);
    let waiting = park_claim(&old.admin(), &old.admin(), "idle");
    let job = id(&other.post("/v1/queues/hooks/jobs", json!({"delay": "1s"})).expect(201));

    old.freeze();
    assert_eq!(other.ended_job(&job)["state"], "done");
    other.delete(&format!("/v1/tickets/{}", id(&ticket))).expect(200);
    let sent = receiver.requests().len();
    let read = write_request(old, &format!("GET /v1/tickets/{}", id(&ticket)), "\r\n");
    let holder = old.anonymous().with_token(text(&ticket["pass"]));
    let check = holder.begin("GET", "/v1/pools/lab/resources/bench/check", "");
    old.thaw();

    let read = read_answer(read);
    assert!(read.starts_with("HTTP/1.1 503") || read.contains(r#""state":"ended""#), "{read}");
    assert_eq!(check.answer().status, 403);
    assert_eq!(waiting.answer().status, 503);
    cluster.settle();
    assert_eq!(old.admin().patient().job(&job)["state"], "done");
    assert_eq!(receiver.requests().len(), sent);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_cut_off_owner_has_stopped_answering_before_another_begins() {
    let database = Database::new();
    let cluster = Cluster::on(&database, LEASE);
    let owner = cluster.owner("default", 0);
    let (old, other) = (cluster.nodes[owner].admin(), (owner + 1) % 3);
    let job = old.put_job("q", json!(1));

    cluster.lines[owner].cut();
    let write = old.begin("POST", "/v1/queues/late/jobs", "");
    until("another node has taken over", || cluster.owner("default", other) != owner);
    old.get(&format!("/v1/jobs/{job}")).problem(503, "unavailable");
    old.get("/readyz").problem(503, "unavailable");
    assert_eq!(old.get("/healthz").status, 200);
    assert_eq!(write.answer().status, 503);
    cluster.nodes[other].admin().patient().job(&job);

    // Its commit reaches the database only now, and is fenced out.
    cluster.lines[owner].mend();
    cluster.settle();
    old.patient().get("/v1/queues/late").problem(404, "not_found");
}

/// Returns the path of its original.
fn store_letter(api: &Client) -> String {
    api.put("/v1/settings/documents", json!({"paused": true})).expect(200);
    let letter = api.send("POST", "/v1/documents?name=letter.txt", "Dear reader").expect(201);
    format!("/v1/documents/{}/original", id(&letter))
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_deletion_that_outlasts_its_owner_spares_the_next_owners_files() {
    let database = Database::new();
    let cluster = Cluster::on(&database, LEASE);
    cluster.settle();
    cluster.nodes[0].admin().namespace("tenant").patient().get("/v1/queues").expect(200);
    let owner = cluster.owner("tenant", 0);
    let (old, other) = (&cluster.nodes[owner], (owner + 1) % 3);
    // Being asked for the body shows that the node has taken the call for its own.
    let headers = "Expect: 100-continue\r\nContent-Length: 2\r\n\r\n";
    let (mut deletion, mut asked) = (write_request(old, "DELETE /v1/namespaces/tenant", headers), [0; 25]);
    deletion.read_exact(&mut asked).unwrap();
    assert_eq!(&asked, b"HTTP/1.1 100 Continue\r\n\r\n");

    old.freeze();
    until("another node has taken over", || cluster.owner("tenant", other) != owner);
    let api = cluster.nodes[other].admin().with_header("Anteroom-Namespace", "tenant").patient();
    let original = store_letter(&api);
    old.thaw();
    cluster.settle();
    deletion.write_all(b"{}").unwrap();

    let answer = read_answer(deletion);
    assert!(answer.starts_with("HTTP/1.1 503"), "{answer}");
    assert_eq!(api.get(&original).body, "Dear reader");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_import_that_outlasts_its_owner_spares_the_files_of_its_repeat() {
    let source = Launch::new(BINARY).on_sqlite().start();
    let original = store_letter(&source.admin());
    let export = source.admin().get("/v1/export").body;
    let database = Database::new();
    let cluster = Cluster::on(&database, LEASE);
    let owner = cluster.owner("default", 0);
    let (old, other) = (&cluster.nodes[owner], (owner + 1) % 3);
    let (most, end) = export.split_at(export.len() - 20);
    let mut import = write_request(old, "POST /v1/import", &format!("Content-Length: {}\r\n\r\n{most}", export.len()));
    until("the file has been stored", || cluster.folders().len() == 1);
    let generation = || database.sql("SELECT generation FROM anteroom.namespaces WHERE name = 'default'");
    let abandoned = generation();

    old.freeze();
    until("another node has taken over", || cluster.owner("default", other) != owner);
    let api = cluster.nodes[other].admin().patient();
    api.get("/v1/queues").expect(200);
    assert_ne!(generation(), abandoned, "its file would stay unless the import were repeated");
    api.send("POST", "/v1/import", &export).expect(200);
    old.thaw();
    // The node may give up, and hang up, before it has the end.
    let _ = import.write_all(end.as_bytes());
    let _ = import.read_to_end(&mut Vec::new());

    cluster.settle();
    assert_eq!(api.get(&original).body, "Dear reader");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_refused_import_leaves_no_file() {
    let source = Launch::new(BINARY).on_sqlite().start();
    let original = store_letter(&source.admin());
    let export = source.admin().get("/v1/export").body;
    let database = Database::new();
    let cluster = Cluster::on(&database, LONG_LEASE);
    let api = cluster.nodes[0].admin().patient();
    api.send("POST", "/v1/import", &export[..export.len() - 20]).problem(422, "invalid");
    assert_eq!(cluster.folders(), [""; 0]);
    api.send("POST", "/v1/import", &export).expect(200);
    assert_eq!((cluster.folders().len(), &*api.get(&original).body), (1, "Dear reader"));
    assert_eq!(database.sql("SELECT count(*) FROM anteroom.old_files"), "0");
}
