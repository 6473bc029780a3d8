//! A database that is away, refuses, forgets or churns.

use std::net::TcpListener;

use anteroom_testkit::count;

use super::*;

#[test]
#[ignore = "needs PostgreSQL"]
fn a_start_that_cannot_work_names_the_cause_and_not_the_password() {
    let (database, mute) = (Database::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let node = |url: &str| Launch::new(BINARY).on_database(url);
    let refusing = anteroom_testkit::Receiver::down();
    for (launch, cause) in [
        (node(&database.url().replace("@", "-wrong@")), "password authentication failed"),
        (node(&format!("{}_missing", database.url())), "does not exist"),
        (node(&database.url_at(refusing.port())), "Connection refused"),
        (node(&format!("{}?connect_timeout=1", database.url_at(mute.local_addr().unwrap().port()))), "no answer"),
        (node(&database.url().replace("postgres:", "mysql:")), "postgres://"),
        (node(&format!("{}?options=-c%20default_transaction_isolation%3Dserializable", database.url())), "ALTER ROLE"),
        (node(&database.url()).without_admin_token(), "ANTEROOM_ADMIN_TOKEN"),
        (node(&database.url()).flags(&["--advertise", "node1:7117"]), "http://HOST:PORT"),
    ] {
        let refusal = launch.refusal();
        assert!(refusal.log.contains(cause) && !refusal.log.contains(Postgres::PASSWORD), "{cause}: {refusal:?}");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn calls_are_refused_while_the_database_is_away_and_commits_that_it_lost_are_noticed() {
    let mut postgres = Postgres::start();
    // The lease outlasts the test, so it is not what makes the node drop its memory.
    let server = Launch::new(BINARY).flags(&["--node-lease", "5m"]).on_database(&postgres.url()).start();
    let api = server.admin();
    let kept = api.put_job("q", json!("kept"));

    postgres.stop();
    until("the node is not ready", || api.get("/readyz").status == 503);
    assert_eq!(api.post("/v1/queues/q/jobs", json!({})).status, 503);
    assert_eq!(api.get("/v1/queues/q").status, 503);
    postgres.shell("cp -a data standby");
    postgres.restart();
    until("the node is ready", || api.get("/readyz").status == 200);
    api.patient().job(&kept);
    let lost = api.put_job("q", json!("lost"));
    assert!(!server.log().contains("lost commits"));

    // A standby that lagged takes over, while the node has nothing to write.
    postgres.stop();
    postgres.shell("rm -r data; mv standby data");
    postgres.restart();
    until("the loss is noticed", || server.log().contains("the database has lost commits: it had confirmed commit"));
    api.patient().get(&format!("/v1/jobs/{lost}")).problem(404, "not_found");
    let later = api.put_job("q", json!("later"));
    assert_eq!(ids(&api.claim("q", 9)), [kept, later]);
    let metrics = api.get("/metrics").body;
    let losses = metrics.lines().find_map(|line| line.strip_prefix("anteroom_database_losses_total "));
    assert!(losses.unwrap().parse::<f64>().unwrap() >= 1.0);
    assert!(!server.log().contains(Postgres::PASSWORD));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn nothing_is_written_from_memory_on_top_of_a_log_that_has_lost_its_end() {
    let database = Database::new();
    let server = Launch::new(BINARY).flags(&["--node-lease", LONG_LEASE]).on_database(&database.url()).start();
    let api = server.admin();
    let kept = api.put_job("q", json!("kept"));
    let seq = database.sql("SELECT seq FROM anteroom.namespaces");
    let packs = database.sql("SELECT max(start) FROM anteroom.packs");
    api.put_job("q", json!("lost"));
    database.sql(&format!(
        "UPDATE anteroom.namespaces SET seq = {seq}; DELETE FROM anteroom.commits WHERE seq > {seq};
         DELETE FROM anteroom.packs WHERE start > {packs}"
    ));
    api.post("/v1/queues/q/jobs", json!({})).problem(503, "outcome_unknown");
    assert_eq!(ids(&api.patient().list("/v1/queues/q/jobs")), [kept]);
    assert!(server.log().contains("the database has lost commits"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn tables_stay_bounded_under_churn() {
    let database = Database::new();
    let launch = Launch::new(BINARY).flags(&["--node-lease", LONG_LEASE, "--keep-jobs", "200", "--log-slack", "64KiB"]);
    let server = launch.on_database(&database.url()).start();
    let (api, rounds) = (server.admin(), count(20, 200));
    let churn = || {
        for _ in 0..rounds {
            api.post("/v1/queues/timers/jobs", json!({"delay": "365d", "payload": "stays"})).expect(201);
            api.post("/v1/queues/q/jobs", json!(vec![json!({"payload": string_of(1000)}); 100])).expect(201);
            api.post("/v1/queues/q/claim", json!({"complete": column(&api.claim("q", 100), "lease")})).expect(200);
        }
        let sum = |table| format!("(SELECT sum(octet_length(bytes)) FROM anteroom.{table})");
        database.sql(&format!("SELECT {} + {}", sum("commits"), sum("packs"))).parse::<usize>().unwrap()
    };
    // 200 KB are live, and each round writes 100 KB.
    let sizes = [churn(), churn(), churn()];
    assert!(sizes.iter().all(|bytes| *bytes < 1_500_000), "{sizes:?}");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_node_with_another_place_for_files_does_not_join() {
    let (database, elsewhere) = (Database::new(), tempfile::tempdir().unwrap());
    let launch = Launch::new(BINARY).flags(&["--node-lease", LONG_LEASE]).on_database(&database.url());
    let first = launch.clone().start();
    let stray = launch.env("ANTEROOM_FILES", elsewhere.path().to_str().unwrap());
    let refusal = stray.refusal().log;
    assert!(refusal.contains("--files is not where"), "{refusal}");
    assert_eq!(first.admin().list("/v1/nodes").len(), 1);
}
