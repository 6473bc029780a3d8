//! The system clock is set, while the steady one runs on.

use tempfile::TempDir;

use super::*;

/// What libfaketime adds to the time.
struct Offset(TempDir);

impl Offset {
    fn launch() -> (Self, Launch) {
        let folders = fs::read_dir("/usr/lib").unwrap().flatten();
        let mut libraries = folders.map(|folder| folder.path().join("faketime/libfaketimeMT.so.1"));
        let library = libraries.find(|library| library.exists()).expect("libfaketime is not installed");
        let offset = Self(tempfile::tempdir().unwrap());
        offset.set("+0");
        let launch = (launch().on_sqlite().env("LD_PRELOAD", library.to_str().unwrap()))
            .env("FAKETIME_TIMESTAMP_FILE", offset.0.path().join("offset").to_str().unwrap())
            .env("FAKETIME_NO_CACHE", "1")
            .env("FAKETIME_DONT_FAKE_MONOTONIC", "1")
            .env("NO_FAKE_STAT", "1");
        (offset, launch)
    }

    fn set(&self, offset: &str) {
        let draft = self.0.path().join("draft");
        fs::write(&draft, offset).unwrap();
        fs::rename(draft, self.0.path().join("offset")).unwrap();
    }
}

/// The load's leases, holds, messages and history all last a day.
#[test]
#[ignore = "needs libfaketime"]
fn steps_of_the_clock_expire_and_trim_nothing_before_or_after_a_kill() {
    let (offset, launch) = Offset::launch();
    let mut server = launch.start();
    let mut load = Load::new(&server.admin(), seed());
    for round in 1..=count(1, 6) {
        let ahead = format!("+{}d", 30 * round);
        load.during(&[server.admin()], |rng| {
            dawdle(rng);
            offset.set(&ahead);
            dawdle(rng);
        });
        load.check(&server.admin());
        // Not under load: jobs go by their due times, so those put now would pass the others.
        for step in ["-30d", &ahead] {
            offset.set(step);
            load.check(&server.admin());
            server.restart();
            load.check(&server.admin());
        }
    }
    load.finish(&server);
}

#[test]
#[ignore = "needs libfaketime"]
fn due_times_follow_the_clock_fire_once_and_ids_keep_rising() {
    let (offset, launch) = Offset::launch();
    let server = launch.start();
    let api = server.admin();
    let [soon, later] =
        ["1h", "3h"].map(|delay| id(&api.post("/v1/queues/q/jobs", json!({"delay": delay})).expect(201)));
    api.put("/v1/schedules/s", json!({"target": {"queue": "steps"}, "every": "90m"})).expect(201);
    let waiting = api.begin("POST", "/v1/queues/q/claim?wait=120s", "");

    offset.set("+2h");
    assert_eq!(ids(items(&waiting.answer().expect(200)["jobs"])), [soon]);
    api.complete(&api.lease("steps"));
    let before = api.put_job("order", json!(1));
    for step in ["-2h", "+2h"] {
        offset.set(step);
        assert_eq!(api.job(&later)["state"], "scheduled");
        api.put_job("order", json!(step));
    }
    assert!(api.claim("steps", 9).is_empty());
    let listed = ids(&api.list("/v1/queues/order/jobs"));
    assert!(listed.len() == 3 && listed[0] == before, "{listed:?}");
}
