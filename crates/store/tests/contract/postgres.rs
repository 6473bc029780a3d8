//! What only PostgreSQL can meet.

use std::{
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use anteroom_store::postgres::{Lease, NodeRow};
use anteroom_testkit::{Proxy, until};

use super::*;

fn connect(url: &str) -> PostgresStore {
    PostgresStore::connect(url, 2).unwrap()
}

fn refusal(url: &str) -> String {
    let error = PostgresStore::connect(url, 2).err().expect("it connected").to_string();
    assert!(!error.contains(Postgres::PASSWORD), "{error}");
    error
}

fn join(store: &PostgresStore, id: i64) -> Arc<Lease> {
    let lease = Duration::from_secs(600);
    let (address, version) = Default::default();
    let row = NodeRow { id, address, version, started_ms: 0, lease, beat: 1, stopping: false };
    store.pulse(lease).beat(&row, None).unwrap();
    Arc::new(Lease::new(id, Instant::now() + lease))
}

#[test]
#[ignore = "needs PostgreSQL"]
fn nodes_that_start_together_make_one_schema() {
    let database = Database::new();
    thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| connect(&database.url())))));
    assert_eq!(database.sql("SELECT format FROM anteroom.cluster"), "1");
    database.sql("UPDATE anteroom.cluster SET format = 99");
    assert!(refusal(&database.url()).contains("format 99"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn damage_and_gaps_are_refused_by_name() {
    let database = Database::new();
    let store = connect(&database.url());
    for (sql, cause) in [
        ("UPDATE anteroom.commits SET bytes = 'x' WHERE seq = 2", "commit 2 fails its checksum"),
        ("DELETE FROM anteroom.commits WHERE seq = 1", "commit 1 is missing"),
        ("DELETE FROM anteroom.commits WHERE seq = 3", "commit 3 is missing"),
    ] {
        append_all(&*store.open("a").unwrap(), &["one", "two", "three"]);
        database.sql(sql);
        let error = load(&*store.open("a").unwrap()).unwrap_err().to_string();
        assert!(error.contains(cause) && error.contains("`a`"), "{error}");
        store.delete("a").unwrap();
    }
    assert_eq!(database.sql("SELECT count(*) FROM anteroom.commits"), "0");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn only_the_owner_loads_and_a_deposed_one_cannot_write_even_before_the_next_load() {
    let database = Database::new();
    let store = connect(&database.url());
    let (first, second) = (join(&store, 1), join(&store, 2));
    store.create(None, "a", &[1]).unwrap();
    let row = store.find(&first, "a").unwrap().unwrap();
    let (old, new) = (store.log(&row, Arc::clone(&first)), store.log(&row, Arc::clone(&second)));
    let head = append_all(&*old, &["one"]);

    store.claim(&second, &[row.id]).unwrap();
    assert!(matches!(load(&*new), Err(StoreError::Fenced)));
    assert!(matches!(load(&*store.open("a").unwrap()), Err(StoreError::Fenced)));
    assert!(!store.remove_node(None, 1, 0).unwrap(), "it has beaten since");
    assert!(store.remove_node(None, 1, 1).unwrap());
    assert!(matches!(old.append(head, &Commit::default()), Err(StoreError::Fenced)));
    store.claim(&second, &[row.id]).unwrap();
    assert_eq!(load(&*new).unwrap().1, ["1:one"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_commit_whose_answer_is_lost_is_there_at_the_next_load() {
    let database = Database::new();
    let line = Proxy::to(database.port());
    let log = connect(&database.url_at(line.port())).open("a").unwrap();
    let head = append_all(&*log, &["one"]);
    line.lose_answer_to("anteroom.append");
    let outcome = log.append(head, &Commit { changes: b"two".to_vec(), ..Commit::default() });
    assert!(matches!(outcome, Err(StoreError::Failed { .. })));
    assert_eq!(load(&*log).unwrap().1, ["1:one", "2:two"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn commits_are_synchronous_whatever_the_session_says() {
    let database = Database::new();
    let store = connect(&format!("{}?options=-c%20synchronous_commit%3Doff", database.url()));
    // A deferred trigger sees the setting as it is at the commit, after our function has returned.
    database.sql(
        "CREATE FUNCTION anteroom.spy() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            UPDATE anteroom.namespaces SET name = current_setting('synchronous_commit'); RETURN NULL; END $$;
         CREATE CONSTRAINT TRIGGER spy AFTER INSERT ON anteroom.commits INITIALLY DEFERRED
            FOR EACH ROW EXECUTE FUNCTION anteroom.spy()",
    );
    append_all(&*store.open("a").unwrap(), &["one"]);
    assert_eq!(store.namespaces().unwrap(), ["on"]);
}

#[test]
#[ignore = "needs PostgreSQL and openssl"]
fn tls_is_checked_as_far_as_sslmode_asks() {
    let mut postgres = Postgres::start();
    assert!(refusal(&format!("{}?sslmode=require", postgres.url())).contains("TLS"));
    postgres.shell(
        "new() { name=$1; shift; openssl req -x509 -nodes -days 1 -subj /CN=$name -newkey ec \
            -pkeyopt ec_paramgen_curve:P-256 -keyout $name.key -out $name.crt \"$@\"; }
         new right; new wrong
         new server -CA right.crt -CAkey right.key -addext subjectAltName=DNS:localhost \
            -addext basicConstraints=CA:FALSE
         chmod 600 server.key; mv server.* data
         echo 'ssl = on' >>data/postgresql.conf
         echo 'hostssl all all 127.0.0.1/32 scram-sha-256' >data/pg_hba.conf",
    );
    postgres.restart();
    let url = |host: &str, query: &str| {
        let query = query.replace("cert=", &format!("cert={}/", postgres.folder().display()));
        format!("{}?{query}", postgres.url().replace("127.0.0.1", host))
    };
    for (host, query) in [
        ("127.0.0.1", ""),
        ("127.0.0.1", "sslmode=require"),
        ("127.0.0.1", "sslmode=verify-ca&sslrootcert=right.crt"),
        ("localhost", "sslmode=verify-full&sslrootcert=right.crt"),
    ] {
        append_all(&*connect(&url(host, query)).open("a").unwrap(), &["one"]);
    }
    for (host, query, cause) in [
        ("127.0.0.1", "sslmode=disable", "pg_hba.conf"),
        ("127.0.0.1", "sslmode=verify-full&sslrootcert=right.crt", "not valid for name"),
        ("localhost", "sslmode=verify-ca&sslrootcert=wrong.crt", "certificate"),
        ("localhost", "sslmode=require&sslrootcert=wrong.crt", "certificate"),
        ("localhost", "sslmode=verify-full", "certificate"),
    ] {
        let error = refusal(&url(host, query));
        assert!(error.contains(cause), "{query}: {error}");
    }

    // Without extensions, as PostgreSQL's manual makes it.
    postgres.shell(
        "openssl req -new -key data/server.key -subj /CN=localhost |
            openssl x509 -req -days 1 -CA right.crt -CAkey right.key -out data/server.crt",
    );
    postgres.restart();
    connect(&postgres.url());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_mute_host_is_passed_over_and_not_tried_first_again() {
    let (database, mute) = (Database::new(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let url = database.url().replace('@', &format!("@{},", mute.local_addr().unwrap()));
    let store = connect(&format!("{url}?connect_timeout=2"));
    // A beat has a connection of its own.
    join(&store, 1);
    mute.set_nonblocking(true).unwrap();
    assert_eq!(mute.incoming().map_while(Result::ok).count(), 1);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_commit_whose_wait_for_a_standby_is_cancelled_is_not_acknowledged() {
    let mut postgres = Postgres::start();
    connect(&postgres.url());
    postgres.shell("echo \"synchronous_standby_names = 'absent'\" >>data/postgresql.conf");
    postgres.restart();
    let store = connect(&format!("{}?options=-c%20client_min_messages%3Derror", postgres.url()));
    let cancel = "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'";
    let error = thread::scope(|scope| {
        let committing = scope.spawn(|| store.create(None, "a", &[]));
        until("the commit waits", || postgres.sql(cancel) == "t");
        committing.join().unwrap().unwrap_err().to_string()
    });
    assert!(error.contains("standby"), "{error}");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_long_log_is_loaded_whole_in_several_statements() {
    let database = Database::new();
    let store = connect(&database.url());
    let log = store.open("a").unwrap();
    append_all(&*log, &["x"; 1001]);
    assert_eq!(load(&*log).unwrap().1.len(), 1001);
    database.sql("DELETE FROM anteroom.commits WHERE seq = 1000");
    assert!(load(&*log).unwrap_err().to_string().contains("commit 1000 is missing"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn files_are_given_up_only_under_the_fence_and_their_generation_is_never_used_again() {
    let database = Database::new();
    let store = connect(&database.url());
    let given_up = || store.old_files(None).unwrap().into_iter().map(|(_, generation)| generation).collect::<Vec<_>>();
    let log = store.open("a").unwrap();
    let (stale, head) = (load(&*log).unwrap().0, load(&*log).unwrap().0);
    assert!(matches!(log.renew_generation(stale), Err(StoreError::Fenced)) && given_up().is_empty());

    let first = log.generation().unwrap();
    log.renew_generation(head).unwrap();
    let second = log.generation().unwrap();
    load(&*log).unwrap();
    assert!(given_up() == [first] && second != first && log.generation() == Some(second));

    store.forget_old_files(None, first).unwrap();
    store.delete("a").unwrap();
    let successor = store.open("a").unwrap();
    load(&*successor).unwrap();
    assert!(given_up() == [second] && ![first, second].contains(&successor.generation().unwrap()));
}
