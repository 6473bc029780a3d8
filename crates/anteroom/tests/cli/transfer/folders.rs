//! `anteroom verify` and `anteroom compact`

use std::{process::Stdio, time::Instant};

use anteroom_testkit::{count, rusqlite, until};

use super::*;
use crate::rig::Running;

fn change_log(rig: &Rig, statement: &str) {
    let log = rusqlite::Connection::open(rig.server.data().join("namespaces/default.db")).unwrap();
    assert_eq!(log.execute(statement, []).unwrap(), 1);
}

#[test]
fn verify_passes_a_folder_in_use_and_names_each_kind_of_damage() {
    let mut rig = Rig::new();
    let held = furnish(&rig.server.admin());
    assert!(rig.run("verify").ok().ends_with("is sound"));
    rig.put(json!({}));
    assert!(!rig.server.log().contains("reload"));
    rig.run("verify .").fails(3, "not a data folder");
    rig.server.terminate();

    let original = files_under(&rig.server.data()).into_iter().find(|file| file.ends_with("original")).unwrap();
    fs::write(&original, "other bytes").unwrap();
    rig.run("verify").fails(1, &format!("documents {}: the file `original` is not what was uploaded", held.document));
    fs::remove_file(original).unwrap();
    change_log(&rig, "UPDATE packs SET bytes = zeroblob(length(bytes)) WHERE start = 0");
    let payload = format!("jobs {}: a payload fails its checksum", held.job);
    rig.run("verify").fails(1, "`original` is missing").fails(1, &payload);

    // The rest can still be saved.
    rig.server.restart();
    rig.run("backup b").says(&payload);
    rig.run("restore b --data new").says(&payload);
    rig.server.terminate();

    change_log(&rig, "UPDATE commits SET checksum = checksum + 1 WHERE seq = 2");
    rig.run("verify").fails(1, "commit 2 fails its checksum");
    rig.run("compact").fails(1, "commit 2 fails its checksum");
}

#[test]
fn compact_erases_deleted_data_and_keeps_the_rest() {
    let mut rig = Rig::new();
    let admin = rig.server.admin();
    let held = furnish(&admin);
    fill(&admin, "doomed", 2000, &"a secret ".repeat(200));
    let before = rig.records().as_u64().unwrap();
    admin.delete("/v1/queues/doomed");
    until("the queue is gone", || rig.records() == before - 2001);
    let export = rig.run("export").ok();
    rig.run("compact").fails(5, "stop its server first");
    rig.server.kill();
    assert!(has(&all_bytes(&rig.server.data().join("namespaces")), "a secret"));

    let compacted = rig.run("compact --json").json();
    assert!(compacted[0]["bytes_after"].as_u64().unwrap() * 3 < compacted[0]["bytes_before"].as_u64().unwrap());
    let left = all_bytes(&rig.server.data());
    assert!(!has(&left, "a secret") && !has(&left, "doomed"));
    rig.server.restart();
    assert!(contents(&rig.run("export").ok()) == contents(&export));
    held.assert_work(&rig, "default");
}

#[test]
fn compact_may_be_killed_at_any_point() {
    let mut rig = Rig::new();
    fill(&in_namespace(&rig, "first"), "q", 1000, "payload");
    fill(&in_namespace(&rig, "second"), "q", 1000, &"payload".repeat(700));
    let export =
        |rig: &Rig| ["first", "second"].map(|name| rig.run(&format!("export --namespace {name}")).ok()).join("\n");
    let before = export(&rig);
    rig.server.kill();
    let began = Instant::now();
    rig.run("compact").ok();
    let (whole, kills) = (began.elapsed(), count(5, 25) as u32);
    for kill in 1..=kills {
        let compact = rig.start("compact");
        std::thread::sleep(whole * kill / kills);
        drop(compact);
        rig.server.restart();
        assert!(contents(&export(&rig)) == contents(&before), "killed after {kill} of {kills}");
        assert!(!rig.server.data().join("compacting.tmp").exists());
        rig.server.kill();
    }
}

#[test]
fn compact_spares_the_files_of_a_server_to_which_the_data_has_moved() {
    let (mut old, mut new) = (Rig::new(), Rig::new());
    let held = furnish(&old.server.admin());
    old.run("backup b").ok();
    old.server.terminate();
    let files = old.server.data().join("files");
    let stray = files.join("ns.default").join(&held.job);
    fs::create_dir(&stray).unwrap();
    old.run("compact").ok();
    assert!(!stray.exists());
    new.server.restart_with(&["--files", files.to_str().unwrap()]);
    new.run(&format!("import {}", old.path("b").display())).ok();
    let later = upload(&new.server.admin(), FILE);

    // The old one is used again, so its ids pass that of the upload.
    old.server.restart();
    old.put(json!({}));
    old.server.terminate();
    old.run("compact").ok();
    assert_eq!(original(&new, "default", &later), FILE);
}

#[test]
fn folders_of_the_user_in_a_data_folder_are_left_alone() {
    let mut rig = Rig::new();
    rig.server.terminate();
    let own = ["compacting", "no-copies"].map(|name| rig.server.data().join(name));
    own.iter().for_each(|folder| fs::create_dir(folder).unwrap());
    rig.run("verify").ok();
    rig.run("compact").ok();
    assert!(own.iter().all(|folder| folder.exists()));
}

#[test]
fn verify_misses_the_default_namespace_and_reads_a_pipe() {
    let mut rig = Rig::new();
    let export = rig.run("export").ok();
    let mut verify = Running::start(rig.command(&["verify", "/dev/stdin"]).stdin(Stdio::piped()));
    verify.feed(&export);
    verify.end_input();
    verify.wait().ok();

    rig.server.terminate();
    fs::remove_file(rig.server.data().join("namespaces/default.db")).unwrap();
    rig.run("verify").fails(1, "default: its log is missing");
}
