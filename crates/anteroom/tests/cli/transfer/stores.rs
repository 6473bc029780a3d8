//! Moving between SQLite and PostgreSQL.

use anteroom_testkit::{Database, Launch};

use super::*;
use crate::rig::{BINARY, Ran, Running};

/// A node keeps no admin token in its folder.
fn run(node: &Rig, arguments: &[&str]) -> Ran {
    Running::start(node.command(arguments).env("ANTEROOM_TOKEN", node.server.admin_token())).wait()
}

#[test]
#[ignore = "needs PostgreSQL"]
fn data_moves_from_sqlite_to_postgresql_through_any_node_and_back() {
    let (old, names) = (Rig::new(), ["default", "tenant"]);
    let held = names.map(|name| furnish(&in_namespace(&old, name)));
    fill(&old.server.admin(), "bulk", 2000, &"y".repeat(9000));
    old.run("backup there").ok();
    let exports = names.map(|name| fs::read_to_string(old.path(&format!("there/{name}.jsonl"))).unwrap());

    let (database, files) = (Database::new(), tempfile::tempdir().unwrap());
    let launch = Launch::new(BINARY).on_database(&database.url());
    let launch = launch.flags(&["--node-lease", "1m", "--files", files.path().to_str().unwrap()]);
    let owner = Rig::on(launch.clone().start());
    run(&owner, &["queue", "list", "--retry-for", "60s"]).ok();
    // It came later, so it forwards what is for `default`.
    let other = Rig::on(launch.start());

    other.write("cut.jsonl", &exports[0][..exports[0].len() - 200]);
    run(&other, &["import", "cut.jsonl"]).fails(2, "cut short");
    run(&other, &["import", old.path("there").to_str().unwrap()]).ok();
    run(&other, &["backup", "back"]).ok();

    let new = Rig::new();
    new.run(&format!("import {}", other.path("back").display())).ok();
    for ((name, export), held) in names.iter().zip(&exports).zip(&held) {
        assert!(contents(&new.run(&format!("export --namespace {name}")).ok()) == contents(export), "{name}");
        held.assert_work(&new, name);
        let holder = other.server.anonymous().with_token(&held.token);
        holder.post(&format!("/v1/leases/{}/complete", held.lease), json!({})).expect(200);
    }
}
