//! What a deposed owner must not do.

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
