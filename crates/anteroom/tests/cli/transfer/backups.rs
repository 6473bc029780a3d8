//! `anteroom backup` and `anteroom restore`

use std::{
    os::unix::fs::PermissionsExt,
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    thread,
};

use anteroom_testkit::{Finally, count, items, until};

use super::*;

const BALLS: usize = 40;

/// A server on a folder that was restored from `backup`.
fn restored(backup: &Path) -> Rig {
    let mut rig = Rig::new();
    rig.server.kill();
    fs::remove_dir_all(rig.server.data()).unwrap();
    rig.run(&format!("restore {}", backup.display())).ok();
    rig.server.restart();
    rig
}

/// Ends jobs and puts their payloads again in the same commit, so that each ball is in just one unfinished job.
fn juggle(admin: &Client) {
    for job in items(&admin.post("/v1/queues/balls/claim", json!({"max": 3})).expect(200)["jobs"]) {
        let then = json!({"then": [{"queue": "balls", "payload": job["payload"]}]});
        admin.post(&format!("/v1/leases/{}/complete", text(&job["lease"])), then).expect(200);
    }
}

#[test]
fn a_backup_taken_under_load_restores_to_a_consistent_state() {
    let mut rig = Rig::new();
    rig.server.restart_with(&["--log-slack", "4KiB"]);
    let (admin, ballast) = (rig.server.admin(), count(10_000, 100_000));
    // It comes before the balls, so they move on many times before the backup reaches them.
    fill(&admin, "ballast", ballast, "weight");
    admin.put("/v1/queues/balls", json!({"keep_done": 0})).expect(201);
    let balls: Value = (0..BALLS).map(|ball| json!({"payload": format!("{ball:02000}")})).collect();
    admin.post("/v1/queues/balls/jobs", balls.clone()).expect(201);
    admin.put("/v1/settings/documents", json!({"paused": true}));

    let (stop, rounds, backups) = (AtomicBool::new(false), AtomicUsize::new(0), count(2, 4));
    thread::scope(|scope| {
        let _stop = Finally(&stop);
        for _ in 0..2 {
            scope.spawn(|| {
                while !stop.load(Relaxed) {
                    juggle(&admin);
                    rounds.fetch_add(1, Relaxed);
                }
            });
        }
        let mut last = upload(&admin, FILE);
        let (admin, stop) = (&admin, &stop);
        scope.spawn(move || {
            while !stop.load(Relaxed) {
                let gone = std::mem::replace(&mut last, upload(admin, FILE));
                admin.delete(&format!("/v1/documents/{gone}")).expect(200);
            }
        });
        for backup in 0..backups {
            let before = rounds.load(Relaxed);
            until("the balls move", || rounds.load(Relaxed) > before + 5);
            let ran = rig.run(&format!("backup {backup}"));
            assert!(ran.code == Some(0) && !ran.stderr.contains("damaged"), "{ran:?}");
        }
    });

    for backup in 0..backups {
        let new = restored(&rig.path(&backup.to_string()));
        let admin = new.server.admin();
        assert_eq!(admin.get("/v1/queues/ballast").expect(200)["counts"]["ready"], ballast);
        let unfinished = ["ready", "running"].map(|state| admin.list(&format!("/v1/queues/balls/jobs?state={state}")));
        let mut found: Vec<_> =
            unfinished.concat().iter().map(|job| json!({"payload": new.job(text(&job["id"]))["payload"]})).collect();
        found.sort_by_key(Value::to_string);
        assert!(found == items(&balls), "{} balls", found.len());
        let documents = admin.list("/v1/documents");
        assert!(matches!(documents.len(), 1 | 2), "{documents:?}");
        documents.iter().for_each(|document| assert_eq!(original(&new, "default", text(&document["id"])), FILE));
        new.run("verify").ok();
    }
}

#[test]
fn a_backup_holds_every_namespace_and_goes_into_a_new_folder_or_a_running_server() {
    let old = Rig::new();
    let names = ["default", "../Lab.2"];
    let held = names.map(|name| furnish(&in_namespace(&old, name)));
    let revoked = old.server.admin().issue("bob", &["admin"]);
    old.run("backup b").ok();
    old.run(&format!("token revoke {}", text(&revoked["id"]))).ok();
    let backup = old.path("b");
    assert_eq!(fs::metadata(&backup).unwrap().permissions().mode() & 0o077, 0);
    assert!(!has(&all_bytes(&backup), &old.server.admin_token()));
    old.run("verify b").ok();

    let running = Rig::new();
    running.run(&format!("import {}", backup.display())).ok();
    running.run(&format!("import {}", backup.display())).fails(5, "holds");
    for new in [running, restored(&backup)] {
        names.iter().zip(&held).for_each(|(name, held)| held.assert_work(&new, name));
        // As the manual warns.
        new.server.anonymous().with_token(text(&revoked["token"])).get("/v1/queues").expect(200);
    }
}

#[test]
fn no_folder_is_overwritten_and_a_spoiled_backup_restores_nothing() {
    let rig = Rig::new();
    furnish(&in_namespace(&rig, "tenant"));
    rig.run("backup b").ok();
    let before = all_bytes(&rig.path("b"));
    rig.run("backup b").fails(5, "never overwritten");
    rig.run("restore b --data b").fails(5, "never overwritten");
    rig.run("restore b").fails(5, "never overwritten");
    assert!(all_bytes(&rig.path("b")) == before);
    rig.run("restore . --data new").fails(2, "not a backup");

    let export = fs::read(rig.path("b/tenant.jsonl")).unwrap();
    let other = rig.run("export --namespace tenant").ok().into_bytes();
    for (file, cause) in [(&export[..export.len() - 100], "cut short"), (&other[..], "not the export that")] {
        rig.write("b/tenant.jsonl", file);
        rig.run("restore b --data new").fails(2, "tenant.jsonl").fails(2, cause);
        assert!(!rig.path("new").exists());
        rig.run("verify b").fails(2, cause);
        let new = Rig::new();
        new.run(&format!("import {}", rig.path("b").display())).fails(2, cause);
        new.run("namespace get tenant").fails(3, "no namespace");
    }
}

#[test]
fn no_server_starts_on_a_restore_that_was_killed() {
    let mut rig = Rig::new();
    rig.run("backup b").ok();
    rig.server.kill();
    fs::remove_dir_all(rig.server.data()).unwrap();
    // A pipe that nobody writes to keeps the restore from going on.
    fs::remove_file(rig.path("b/default.jsonl")).unwrap();
    assert!(std::process::Command::new("mkfifo").arg(rig.path("b/default.jsonl")).status().unwrap().success());
    let restore = rig.start("restore b");
    until("it has begun", || rig.server.data().join("namespaces").exists());
    drop(restore);
    assert!(rig.server.try_restart().unwrap_err().log.contains("did not finish"));
}

#[test]
fn a_restore_into_a_folder_that_all_may_read_shows_them_nothing() {
    let rig = Rig::new();
    furnish(&rig.server.admin());
    rig.run("backup b").ok();
    fs::create_dir(rig.path("open")).unwrap();
    fs::set_permissions(rig.path("open"), fs::Permissions::from_mode(0o755)).unwrap();
    rig.run("restore b --data open").ok();
    let modes = fs::read_dir(rig.path("open")).unwrap().map(|entry| entry.unwrap().metadata().unwrap().permissions());
    assert_eq!(modes.map(|mode| mode.mode() & 0o077).collect::<Vec<_>>(), [0, 0]);
}

#[test]
fn a_backup_says_what_it_holds_and_what_it_lacks() {
    let rig = Rig::new();
    rig.run("backup in/a/new/place --namespace default").says("holds every namespace");
    let list = rig.path("in/a/new/place/backup.json");
    fs::write(&list, format!("\u{feff}{}", fs::read_to_string(&list).unwrap())).unwrap();
    rig.run("verify in/a/new/place").ok();
    fs::remove_file(list).unwrap();
    rig.run("verify in/a/new/place").fails(2, "backup.json");
}
