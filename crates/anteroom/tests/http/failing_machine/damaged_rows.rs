//! SQLite's rows change while the server was down.

use anteroom_testkit::rusqlite::Connection;

use crate::support::*;

const MIDDLE_COMMIT: &str = "(SELECT seq FROM commits ORDER BY seq DESC LIMIT 1 OFFSET 2)";

fn store(server: &Server) -> Connection {
    Connection::open(server.data().join("namespaces/default.db")).unwrap()
}

fn stopped_with_five_jobs() -> Server {
    let mut server = Launch::new(BINARY).on_sqlite().start();
    for number in 0..5 {
        server.admin().put_job("q", json!(number));
    }
    assert!(server.terminate().success());
    server
}

/// The server names the file and the cause, and leaves all as it was: after `repair` nothing is missing.
#[track_caller]
fn assert_refused_until(mut server: Server, cause: &str, repair: impl FnOnce(&Connection)) {
    let refusal = server.try_restart().expect_err("it started");
    assert_eq!(refusal.status.code(), Some(1), "{refusal:?}");
    assert!(refusal.log.contains(cause) && refusal.log.contains("default"), "{refusal:?}");
    assert!(!refusal.log.contains("panicked"), "{refusal:?}");
    repair(&store(&server));
    server.restart();
    assert_eq!(column(&server.admin().claim("q", 10), "payload"), json!([0, 1, 2, 3, 4]));
}

#[test]
fn a_commit_with_one_changed_bit_is_refused() {
    let flip = |store: &Connection| {
        let select = format!("SELECT bytes FROM commits WHERE seq = {MIDDLE_COMMIT}");
        let mut bytes: Vec<u8> = store.query_row(&select, [], |row| row.get(0)).unwrap();
        *bytes.last_mut().unwrap() ^= 1;
        store.execute(&format!("UPDATE commits SET bytes = ? WHERE seq = {MIDDLE_COMMIT}"), [bytes]).unwrap();
    };
    let server = stopped_with_five_jobs();
    flip(&store(&server));
    assert_refused_until(server, "damaged", flip);
}

#[test]
fn a_missing_commit_is_refused_wherever_it_was() {
    for lost in [MIDDLE_COMMIT, "(SELECT min(seq) FROM commits)", "(SELECT max(seq) FROM commits)"] {
        let server = stopped_with_five_jobs();
        let remove = format!(
            "CREATE TABLE aside AS SELECT * FROM commits WHERE seq = {lost}; DELETE FROM commits WHERE seq = {lost}"
        );
        store(&server).execute_batch(&remove).unwrap();
        assert_refused_until(server, "missing", |store| {
            store.execute_batch("INSERT INTO commits SELECT * FROM aside; DROP TABLE aside").unwrap();
        });
    }
}

#[test]
fn a_newer_format_is_refused() {
    let server = stopped_with_five_jobs();
    let version: i32 = store(&server).pragma_query_value(None, "user_version", |row| row.get(0)).unwrap();
    store(&server).pragma_update(None, "user_version", version + 1).unwrap();
    assert_refused_until(server, "newer", |store| store.pragma_update(None, "user_version", version).unwrap());
}

/// Creates three objects in one commit, and damages the payload of the second.
fn with_damaged_payload(path: &str) -> (Server, Vec<String>) {
    let mut server = Launch::new(BINARY).on_sqlite().start();
    let batch = json!([{"payload": "before"}, {"payload": "victim"}, {"payload": "after"}]);
    let created = ids(items(&server.admin().post(path, batch).expect(201)));
    server.terminate();

    let store = store(&server);
    let select = "SELECT start, bytes, instr(bytes, CAST('victim' AS BLOB)) AS place FROM packs WHERE place > 0";
    let (start, mut bytes, place): (i64, Vec<u8>, u32) = store.query_row(select, [], |row| row.try_into()).unwrap();
    bytes[place as usize] ^= 1;
    store.execute("UPDATE packs SET bytes = ? WHERE start = ?", (bytes, start)).unwrap();
    drop(store);
    server.restart();
    (server, created)
}

#[test]
fn a_damaged_payload_fails_its_own_job_alone() {
    let (server, jobs) = with_damaged_payload("/v1/queues/q/jobs");
    let api = server.admin();
    api.get(&format!("/v1/jobs/{}", jobs[1])).problem(500, "damaged");
    assert_eq!(api.job(&jobs[0])["payload"], "before");
    let mut claimed = Vec::new();
    until("the sound jobs are handed out", || {
        claimed.extend(api.claim("q", 10));
        claimed.len() >= 2
    });
    assert_eq!(column(&claimed, "payload"), json!(["before", "after"]));
    until("the damaged job is dead", || ids(&api.list("/v1/queues/q/jobs?state=dead")) == jobs[1..2]);
}

#[test]
fn a_damaged_payload_fails_its_own_message_alone() {
    let (server, messages) = with_damaged_payload("/v1/mailboxes/m/messages");
    let api = server.admin();
    api.get(&format!("/v1/messages/{}", messages[1])).problem(500, "damaged");
    let (mut delivered, mut cursor) = (Vec::new(), String::new());
    until("the mailbox is empty", || {
        let delivery = api.poll("m", &format!("ack={cursor}"));
        delivered.extend_from_slice(items(&delivery["messages"]));
        cursor = text(&delivery["cursor"]).to_owned();
        api.get("/v1/mailboxes/m").expect(200)["depth"] == 0
    });
    assert_eq!(column(&delivered, "payload"), json!(["before", "after"]));
    assert_eq!(column(&api.list("/v1/messages?mailbox=m"), "state"), json!(["acked", "failed", "acked"]));
}
