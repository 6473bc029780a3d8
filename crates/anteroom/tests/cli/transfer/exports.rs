//! `anteroom export` and `anteroom import`

use std::process::Stdio;

use anteroom_testkit::until;
use sha2::{Digest, Sha256};

use super::*;
use crate::rig::Running;

#[test]
fn export_then_import_gives_the_same_records_and_what_callers_hold_still_works() {
    let (old, mut new) = (Rig::new(), Rig::new());
    let held = furnish(&old.server.admin());
    let export = old.run("export").ok();
    assert!(!export.contains(&held.token));

    // As Windows saves it.
    new.write("all.jsonl", format!("\u{feff}{}\r\n\r\n", export.replace('\n', "\r\n")));
    assert!(new.run("import all.jsonl").ok().contains(" records and 1 file"));
    assert!(contents(&new.run("export").ok()) == contents(&export));
    new.server.restart();
    assert!(contents(&new.run("export").ok()) == contents(&export));

    let repeat = new.server.admin().with_header("Idempotency-Key", "once");
    assert_eq!(repeat.send("POST", "/v1/queues/q/jobs", format!(r#"{{"payload": {ODD}}}"#)).json()["id"], held.job);
    held.assert_work(&new, "default");
}

#[test]
fn nothing_that_exists_is_overwritten_and_a_copy_can_take_another_name() {
    let rig = Rig::new();
    let held = furnish(&rig.server.admin());
    rig.run("export all.jsonl").ok();
    let export = fs::read_to_string(rig.path("all.jsonl")).unwrap();
    rig.run("export all.jsonl").fails(5, "never overwritten");
    rig.run("import all.jsonl").fails(5, "`default` holds");
    let small = Rig::new().run("export").ok();
    rig.server.admin().send("POST", "/v1/import", small).problem(409, "wrong_state");
    assert!(contents(&rig.run("export").ok()) == contents(&export));

    rig.run("import all.jsonl --namespace copy").says("do not work in copy");
    assert!(contents(&rig.run("export --namespace copy").ok()) == contents(&export));
    assert!(original(&rig, "copy", &held.document) == FILE.repeat(20_000));
}

#[test]
fn a_truncated_damaged_or_foreign_file_is_refused_and_leaves_nothing() {
    let (old, mut new) = (Rig::new(), Rig::new());
    furnish(&old.server.admin());
    // Enough for several commits.
    fill(&old.server.admin(), "bulk", 1000, &"y".repeat(9000));
    let export = old.run("export").ok() + "\n";
    let lines: Vec<_> = export.split_inclusive('\n').collect();
    let spoiled = [
        (export[..export.len() - 200].to_owned(), "cut short"),
        (lines[..lines.len() - 1].concat(), "cut short"),
        (lines[0].to_owned(), "cut short"),
        (export.replacen("yyy", "yyz", 1), "checksum"),
        (export.replacen(lines[5], "", 1), "should have"),
        (export.replacen(lines[5], "\0\0\0\n", 1), "line 6 is no line of an export"),
        (export.replacen("\"table\":\"pools\"", "\"table\":\"lakes\"", 1), "\"lakes\""),
        (export.replacen("\"anteroom_export\":1", "\"anteroom_export\":2", 1), "format 2"),
        (export.repeat(2), "after the closing line"),
        ("{\"payload\": 1}\n".to_owned(), "not an Anteroom export"),
        ("PK\u{3}\u{4}".repeat(5000), "not an Anteroom export"),
        (String::new(), "empty"),
    ];
    for (file, cause) in spoiled {
        new.write("bad.jsonl", file);
        new.run("import bad.jsonl").fails(2, cause).fails(2, "nothing was imported");
        assert_eq!(new.records(), 0, "{cause}");
    }
    new.write("bad.jsonl", &export[..export.len() - 200]);
    new.run("import bad.jsonl --namespace other").fails(2, "cut short");
    new.run("namespace get other").fails(3, "no namespace");
    new.run("verify bad.jsonl").fails(2, "cut short");
    assert!(!has(&all_bytes(&new.server.data()), "not a document"));

    new.server.restart();
    assert_eq!(new.records(), 0);
    new.write("good.jsonl", &export);
    new.run("import good.jsonl").ok();
    assert!(contents(&new.run("export").ok()) == contents(&export));
}

#[test]
fn a_server_that_is_killed_during_an_import_comes_back_with_none_of_it() {
    let (old, mut new) = (Rig::new(), Rig::new());
    fill(&old.server.admin(), "q", 3000, &"y".repeat(5000));
    let export = old.run("export").ok();
    let mut import = Running::start(new.command(&["import", "-"]).stdin(Stdio::piped()));
    import.feed(&export[..export.len() - 1000]);
    let log = new.server.data().join("namespaces/default.db");
    until("part of it is stored", || fs::metadata(&log).unwrap().len() > 4 << 20);
    new.server.admin().get("/v1/queues").problem(503, "unavailable");

    new.server.restart();
    assert_eq!(new.records(), 0);
    new.put(json!({"payload": "own"}));
    new.server.restart();
    assert_eq!(new.take_payloads(), ["own"]);
}

#[test]
fn an_import_that_the_memory_budget_cannot_hold_is_refused() {
    let (old, mut new) = (Rig::new(), Rig::new());
    fill(&old.server.admin(), "q", 20_000, "");
    new.server.restart_with(&["--memory", "1MiB"]);
    new.write("all.jsonl", old.run("export").ok());
    new.run("import all.jsonl").fails(6, "--memory");
    assert_eq!(new.records(), 0);
}

#[test]
fn only_the_admin_token_of_the_server_may_export_import_or_replace_itself() {
    let rig = Rig::new();
    let local_admin = rig.server.admin().user("ada", &["admin"]);
    for (method, path) in [("GET", "/v1/export"), ("POST", "/v1/import"), ("POST", "/v1/admin-token")] {
        local_admin.send(method, path, "").problem(403, "forbidden");
        rig.server.anonymous().send(method, path, "").problem(401, "unauthorized");
        rig.server.admin().send("DELETE", path, "").problem(405, "method_not_allowed");
        rig.server.admin().send(method, &format!("{path}?surprise=1"), "").problem(422, "unknown_field");
    }
}

/// An export with other lines between its first and last, and the count and checksum to match.
fn resealed(export: &str, edit: impl FnOnce(&mut Vec<&str>)) -> String {
    let mut lines: Vec<_> = export.lines().collect();
    lines.pop();
    let mut first: Value = serde_json::from_str(lines.remove(0)).unwrap();
    edit(&mut lines);
    first["records"] = json!(lines.iter().filter(|line| line.starts_with("{\"table\"")).count());
    let body = format!("{first}\n{}\n", lines.join("\n"));
    let sha256: String = Sha256::digest(&body).iter().map(|byte| format!("{byte:02x}")).collect();
    format!("{body}{}\n", json!({"sha256": sha256}))
}

#[test]
fn an_edited_export_whose_records_do_not_fit_together_is_refused() {
    let (old, new) = (Rig::new(), Rig::new());
    furnish(&old.server.admin());
    let export = old.run("export").ok();
    let without =
        |table| resealed(&export, |lines| lines.retain(|line| !line.starts_with(&format!("{{\"table\":\"{table}\""))));
    let line = export.lines().nth(1).unwrap();
    let spoiled = [
        (without("resources"), "needs resources"),
        (without("tickets"), "needs tickets"),
        (without("jobs"), "needs jobs"),
        (without("queues"), "needs queues"),
        (resealed(&export, |lines| lines.push(lines[0])), "more than once"),
        (export.replacen(line, &format!("{line}\n{line}"), 1), "one record more"),
    ];
    for (file, cause) in spoiled {
        new.write("edited.jsonl", file);
        new.run("import edited.jsonl").fails(2, cause);
        assert_eq!(new.records(), 0, "{cause}");
    }
    new.write("edited.jsonl", without("messages"));
    new.run("import edited.jsonl").ok();
}

#[test]
fn an_import_asks_the_disk_of_the_files_for_room() {
    let (old, mut new) = (Rig::new(), Rig::new());
    furnish(&old.server.admin());
    new.server.restart_with(&["--min-free-disk", "1000TiB"]);
    new.write("all.jsonl", old.run("export").ok());
    new.run("import all.jsonl").fails(6, "disk for documents' files");
}
