//! What every store must do, and the damage that each must notice.

use anteroom_store::{Commit, Head, Log, MemoryStore, PostgresStore, SqliteStore, Store, StoreError};
use anteroom_testkit::{Database, PgBouncer, Postgres};
use tempfile::TempDir;

mod postgres;

fn sqlite() -> (TempDir, SqliteStore) {
    let folder = tempfile::tempdir().unwrap();
    let store = SqliteStore::open(folder.path()).unwrap();
    (folder, store)
}

fn load(log: &dyn Log) -> Result<(Head, Vec<String>), StoreError> {
    let mut commits = Vec::new();
    let head = log.load(&mut |seq, changes| {
        commits.push(format!("{seq}:{}", String::from_utf8_lossy(changes)));
        Ok(())
    })?;
    Ok((head, commits))
}

fn append_all(log: &dyn Log, texts: &[&str]) -> Head {
    let head = load(log).unwrap().0;
    texts.iter().fold(head, |head, text| {
        log.append(head, &Commit { changes: text.as_bytes().to_vec(), ..Commit::default() }).unwrap()
    })
}

mod contract {
    use super::*;

    pub fn commits_replay_in_order_from_the_cut(store: &dyn Store) {
        let log = store.open("a").unwrap();
        let head = append_all(&*log, &["one", "two", "three"]);
        log.append(head, &Commit { changes: b"four".to_vec(), cut_through: Some(2), ..Commit::default() }).unwrap();
        drop(log);
        let (head, commits) = load(&*store.open("a").unwrap()).unwrap();
        assert_eq!(commits, ["3:three", "4:four"]);
        assert_eq!(head, Head { epoch: 2, seq: 4 });
    }

    pub fn a_load_shuts_out_the_writer_before_it(store: &dyn Store) {
        let log = store.open("a").unwrap();
        let old = append_all(&*log, &["one"]);
        let new = load(&*log).unwrap().0;
        assert!(matches!(log.append(old, &Commit::default()), Err(StoreError::Fenced)));
        log.append(new, &Commit::default()).unwrap();
        assert!(matches!(log.append(new, &Commit::default()), Err(StoreError::Fenced)));
    }

    pub fn packs_are_read_in_parts_until_dropped(store: &dyn Store) {
        let log = store.open("a").unwrap();
        let packs = vec![(10, "hello".into()), (15, "world".into()), (100, vec![7; 100_000].into())];
        let head = log.append(load(&*log).unwrap().0, &Commit { packs, ..Commit::default() }).unwrap();
        let found = log.read(&[16..19, 10..12, 14..16, 0..1, 99_000..99_002]).unwrap();
        assert_eq!(found, [Some(b"orl".to_vec()), Some(b"he".to_vec()), None, None, Some(vec![7, 7])]);
        log.append(head, &Commit { drop_packs: vec![0..15, 100..101], ..Commit::default() }).unwrap();
        assert_eq!(log.read(&[10..12, 15..16, 200..201]).unwrap(), [None, Some(b"w".to_vec()), None]);
    }

    pub fn namespaces_of_any_name_stay_apart_and_start_empty_after_deletion(store: &dyn Store) {
        let long = "长".repeat(66);
        let names = ["../up", "A", "a", &long];
        for name in names {
            append_all(&*store.open(name).unwrap(), &[name]);
        }
        assert_eq!(store.namespaces().unwrap(), names);
        store.delete("A").unwrap();
        assert_eq!(store.namespaces().unwrap().len(), 3);
        assert!(load(&*store.open("A").unwrap()).unwrap().1.is_empty());
        assert_eq!(load(&*store.open("a").unwrap()).unwrap().1, ["1:a"]);
    }
}

macro_rules! on_every_store {
    ($($case:ident)+) => {$(
        mod $case {
            use super::*;

            #[test]
            fn in_memory() {
                contract::$case(&MemoryStore::default());
            }

            #[test]
            fn on_sqlite() {
                let (_folder, store) = sqlite();
                contract::$case(&store);
            }

            #[test]
            #[ignore = "needs PostgreSQL"]
            fn on_postgres() {
                let database = Database::new();
                contract::$case(&PostgresStore::connect(&database.url(), 2).unwrap());
            }

            #[test]
            #[ignore = "needs PostgreSQL and PgBouncer"]
            fn through_pgbouncer() {
                let database = Database::new();
                let pooler = PgBouncer::start(database.port());
                contract::$case(&PostgresStore::connect(&database.url_at(pooler.port()), 2).unwrap());
            }
        }
    )+};
}

on_every_store! {
    commits_replay_in_order_from_the_cut
    a_load_shuts_out_the_writer_before_it
    packs_are_read_in_parts_until_dropped
    namespaces_of_any_name_stay_apart_and_start_empty_after_deletion
}

#[test]
fn damage_gaps_and_newer_formats_are_refused_by_name() {
    for (sql, cause) in [
        ("UPDATE commits SET bytes = x'00' WHERE seq = 2", "commit 2 fails its checksum"),
        ("DELETE FROM commits WHERE seq = 1", "commit 1 is missing"),
        ("DELETE FROM commits WHERE seq = 2", "commit 2 is missing"),
        ("DELETE FROM commits WHERE seq = 3", "commit 3 is missing"),
        ("PRAGMA user_version = 99", "format 99"),
        ("PRAGMA user_version = 0", "not a file of Anteroom's"),
    ] {
        let (folder, store) = sqlite();
        append_all(&*store.open("a").unwrap(), &["one", "two", "three"]);
        rusqlite::Connection::open(folder.path().join("a.db")).unwrap().execute_batch(sql).unwrap();
        let error = store.open("a").and_then(|log| load(&*log)).unwrap_err().to_string();
        assert!(error.contains(cause) && error.contains("a.db"), "{error}");
    }
}

#[test]
fn a_load_moves_what_a_killed_server_left_in_the_write_ahead_log_into_the_file() {
    let (folder, store) = sqlite();
    let copy = |from: &str, to: &str| std::fs::copy(folder.path().join(from), folder.path().join(to)).unwrap();
    let running = store.open("a").unwrap();
    append_all(&*running, &["one"]);
    copy("a.db", "killed.db");
    copy("a.db-wal", "killed.db-wal");
    let restarted = store.open("killed").unwrap();
    load(&*restarted).unwrap();
    copy("killed.db", "bare.db");
    assert_eq!(load(&*store.open("bare").unwrap()).unwrap().1, ["1:one"]);
}

#[test]
fn the_write_ahead_log_stays_small_beside_a_busy_reader() {
    let (folder, store) = sqlite();
    let log = store.open("a").unwrap();
    let (first, pack) = (load(&*log).unwrap().0, bytes::Bytes::from(vec![7; 1 << 20]));
    std::thread::scope(|scope| {
        let writing = scope.spawn(|| {
            (0..40).fold(first, |head, n| {
                log.append(head, &Commit { packs: vec![(n << 20, pack.clone())], ..Commit::default() }).unwrap()
            })
        });
        while !writing.is_finished() {
            log.read(&[0..1 << 19, 1 << 19..1 << 20]).unwrap();
        }
    });
    let bytes = folder.path().join("a.db-wal").metadata().unwrap().len();
    assert!(bytes < 20 << 20, "{bytes}");
}
