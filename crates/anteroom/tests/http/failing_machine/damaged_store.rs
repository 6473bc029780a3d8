//! Bytes change below the rows: in SQLite's pages and write-ahead log, and in PostgreSQL's tables.

use anteroom_testkit::{Database, Refusal};
use rand::SeedableRng;

use super::*;

const PAGE_BYTES: usize = 8192;

/// Makes objects with payloads, and returns the path and payload of each.
fn stock(api: &Client) -> Vec<(String, Value)> {
    let object = |number: usize| {
        let payload = json!(format!("{number:04}").repeat(1 + number % 4 * 900));
        match number % 2 {
            0 => (format!("/v1/jobs/{}", api.put_job("q", payload.clone())), payload),
            _ => (format!("/v1/messages/{}", api.send_message("m", payload.clone())), payload),
        }
    };
    (0..16).map(object).collect()
}

/// How many objects are refused as damaged. All others must be as they were.
#[track_caller]
fn count_damaged(server: &Server, stock: &[(String, Value)], case: &str) -> usize {
    let is_damaged = |(path, payload): &&(String, Value)| {
        let reply = server.admin().get(path);
        let is_damaged = match reply.status {
            500 => reply.json()["code"] == "damaged",
            // A write has met the damage.
            503 => server.log().rsplit("serving on").next().unwrap().contains("default.db is damaged"),
            _ => false,
        };
        assert!(is_damaged || (reply.status == 200 && reply.json()["payload"] == *payload), "{case}: {reply}");
        is_damaged
    };
    stock.iter().filter(is_damaged).count()
}

#[track_caller]
fn assert_names(refusal: &Refusal, words: &str, case: &str) {
    assert!(refusal.status.code() == Some(1) && refusal.log.contains(words), "{case}: {refusal:?}");
}

#[test]
fn damage_anywhere_in_the_file_is_named_or_harmless() {
    let mut server = launch().on_sqlite().start();
    let stock = stock(&server.admin());
    stop_without_log(&mut server);
    let file = server.data().join("namespaces/default.db");
    let (sound, mut rng) = (fs::read(&file).unwrap(), StdRng::seed_from_u64(seed()));
    let (pages, mut noticed) = (sound.len() / PAGE_BYTES, 0);
    for round in 0..count(30, 600) {
        // The first pages hold the schema and the roots of the tables.
        let page = PAGE_BYTES * rng.random_range(0..if round % 2 == 0 { 4 } else { pages });
        let (mut bytes, bit) = (sound.clone(), 1u8 << rng.random_range(0..8u8));
        let mut flip = |within: std::ops::Range<usize>| bytes[page + rng.random_range(within)] ^= bit;
        match round % 5 {
            0 => flip(0..if page == 0 { 120 } else { 20 }),
            1 => flip(PAGE_BYTES - 300..PAGE_BYTES),
            2 => flip(0..PAGE_BYTES),
            3 => bytes[page..page + PAGE_BYTES].fill(0),
            _ => bytes.truncate(page + rng.random_range(0..2usize) * PAGE_BYTES / 2),
        }
        let place = bytes.iter().zip(&sound).take_while(|(one, other)| one == other).count();
        let case = format!("round {round}, from byte {place}");
        for side in ["db-wal", "db-shm"] {
            let _ = fs::remove_file(file.with_extension(side));
        }
        fs::write(&file, bytes).unwrap();
        match server.try_restart() {
            Ok(()) => {
                noticed += count_damaged(&server, &stock, &case).min(1);
                server.kill();
            }
            Err(refusal) => {
                assert_names(&refusal, "default.db", &case);
                noticed += 1;
            }
        }
    }
    assert!(noticed >= count(30, 600) / 3 && !server.log().contains("panicked"), "{noticed} were noticed");
}

#[test]
fn a_damaged_shortened_or_missing_write_ahead_log_is_refused_and_left_as_it_is() {
    let mut server = launch().on_sqlite().start();
    let mut load = Load::new(&server.admin(), seed());
    load.during(&[server.admin()], dawdle);
    // The log then holds these commits alone, so that every byte of it counts.
    stop_without_log(&mut server);
    server.restart();
    let stock = stock(&server.admin());
    server.kill();

    let [log, index] = ["wal", "shm"].map(|side| server.data().join(format!("namespaces/default.db-{side}")));
    let sound = fs::read(&log).unwrap();
    let mut assert_refused = |case: &str| {
        assert_names(&server.try_restart().expect_err(case), "default.db-wal is damaged", case);
        fs::write(&log, &sound).unwrap();
    };
    for place in [0, 10, 17, 30, 32, 38, 41, 50, 1000, sound.len() / 3, sound.len() / 2] {
        edit(&log, |bytes| bytes[place] ^= 4);
        assert_refused(&format!("a bit of byte {place}"));
    }
    for length in [0, 20, 32, sound.len() / 2] {
        edit(&log, |bytes| bytes.truncate(length));
        assert_refused(&format!("cut to {length} bytes"));
    }
    fs::remove_file(&log).unwrap();
    assert_refused("removed");

    edit(&index, |bytes| bytes[16] ^= 64);
    server.restart();
    assert_eq!(count_damaged(&server, &stock, "a damaged index"), 0);
    load.check(&server.admin());
}

#[test]
fn without_its_index_a_damaged_write_ahead_log_gives_the_commits_before_the_damage() {
    let mut server = launch().on_sqlite().start();
    let jobs: Vec<_> = (0..9).map(|number| server.admin().put_job("q", json!(number))).collect();
    server.kill();
    let log = server.data().join("namespaces/default.db-wal");
    edit(&log, |bytes| *bytes.last_mut().unwrap() ^= 1);
    assert_names(&server.try_restart().expect_err("it started"), "default.db-shm", "the last commit");
    fs::remove_file(log.with_extension("db-shm")).unwrap();
    server.restart();
    assert_eq!(ids(&server.admin().claim("q", 9)), jobs[..8]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_changed_shortened_or_missing_row_in_postgresql_is_named_and_never_served() {
    let database = Database::new();
    let mut server = launch().on_database(&database.url()).env("ANTEROOM_NODE_LEASE", "1m").start();
    let stock = stock(&server.admin().patient());
    server.terminate();
    let flip = "SET bytes = set_byte(bytes, 2, get_byte(bytes, 2) # 1)";
    let nth =
        |place: usize| format!("WHERE start = (SELECT start FROM anteroom.packs ORDER BY 1 OFFSET {place} LIMIT 1)");
    database.sql(&format!("UPDATE anteroom.packs {flip} {}", nth(1)));
    database.sql(&format!("UPDATE anteroom.packs SET bytes = substr(bytes, 1, 3) {}", nth(5)));
    database.sql(&format!("DELETE FROM anteroom.packs {}", nth(9)));
    server.restart();
    server.admin().patient().counts("q");
    assert_eq!(count_damaged(&server, &stock, "packs"), 3);

    for (damage, words) in [
        (format!("UPDATE anteroom.commits {flip} WHERE seq = 5"), "commit 5 fails its checksum"),
        ("DELETE FROM anteroom.commits WHERE seq = 3".to_owned(), "commit 3 is missing"),
    ] {
        server.terminate();
        database.sql(&damage);
        server.restart();
        until("the damage is named", || server.log().contains(words));
        server.admin().get(&stock[0].0).problem(503, "unavailable");
    }
}
