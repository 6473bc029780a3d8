//! What an earlier version stored, this one opens whole. The samples are in `tests/stored`, and never change.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anteroom_server::transfer::export_stored;
use anteroom_testkit::Postgres;

use crate::support::*;

struct Sample(PathBuf);

fn samples() -> Vec<Sample> {
    let entries = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stored")).unwrap();
    let folders = entries.map(|entry| entry.unwrap().path()).filter(|path| path.join("expected.json").exists());
    let samples: Vec<_> = folders.map(Sample).collect();
    assert!(!samples.is_empty());
    samples
}

impl Sample {
    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.join(name)).unwrap()
    }

    fn copy(&self, name: &str, to: &Path) {
        assert!(Command::new("cp").arg("-R").arg(self.0.join(name)).arg(to).status().unwrap().success());
    }

    /// The server shows what the sample's maker saw, and its tokens, leases and passes still work.
    fn assert_is_served(&self, server: &Server) {
        let (api, export) = (server.admin(), self.read("default.jsonl"));
        let mut lasting = contents(&export);
        lasting.retain(|_, line| !is_trimmed_in_time(line));
        assert_has_all(&contents(&api.get("/v1/export").body), &lasting);

        let expected: Value = serde_json::from_str(&self.read("expected.json")).unwrap();
        for (path, answer) in expected["answers"].as_object().unwrap() {
            let found = api.get(path).expect(200);
            assert!(includes(&found, answer), "{path} answers {found} in place of {answer}");
        }
        let with = |secret: &str| server.anonymous().with_token(text(&expected[secret]));
        assert_eq!(with("pass").get("/v1/pools/lab/resources/bench/check").status, 204);
        with("token").put_job("mail", json!("new"));
        api.post(&format!("/v1/{}/complete", text(&expected["lease"])), json!({})).expect(200);
        let payload = "{\"z\": 1.50,\r\n \"a\": [-0, 12345678901234567890123], \"a\": \"\\u00e9é😀\"}";
        assert!(api.post("/v1/queues/mail/claim", json!({"max": 9})).body.contains(payload));
        let ready = id(&api.list("/v1/documents?state=ready")[0]);
        assert!(api.get(&format!("/v1/documents/{ready}/pdf")).bytes.starts_with(b"%PDF"));
    }
}

/// An export's records and parts of files.
fn contents(export: &str) -> BTreeMap<String, Value> {
    let lines = export.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let lines = lines.inspect(|line| assert!(line.get("damage").is_none(), "{line}"));
    let kept = lines.filter(|line| line.get("table").or(line.get("file")).is_some());
    kept.map(|line| (json!([line["table"], line["id"], line["file"], line["offset"]]).to_string(), line)).collect()
}

/// No setting keeps these.
fn is_trimmed_in_time(line: &Value) -> bool {
    let is_ended_schedule = line["table"] == "schedules" && !line["record"]["end"].is_null();
    is_ended_schedule || line["table"] == "receipts" || line["table"] == "audiences"
}

/// A later version may have more fields.
fn includes(found: &Value, expected: &Value) -> bool {
    match (found, expected) {
        (Value::Object(_), Value::Object(fields)) => fields.iter().all(|(name, field)| includes(&found[name], field)),
        (Value::Array(found), Value::Array(items)) => {
            found.len() == items.len() && found.iter().zip(items).all(|(found, item)| includes(found, item))
        }
        _ => found == expected,
    }
}

#[track_caller]
fn assert_has_all(found: &BTreeMap<String, Value>, expected: &BTreeMap<String, Value>) {
    for (key, line) in expected {
        assert!(found.get(key).is_some_and(|found| includes(found, line)), "{line} has become {:?}", found.get(key));
    }
}

#[test]
fn a_stored_folder_is_read_to_its_last_field_and_served() {
    for sample in samples() {
        let mut server = Launch::new(BINARY).on_sqlite().start();
        server.kill();
        fs::remove_dir_all(server.data()).unwrap();
        sample.copy("data", &server.data());
        for namespace in ["default", "unfinished"] {
            let mut export = Vec::new();
            export_stored(&server.data(), &namespace.parse().unwrap(), |chunk| {
                export.extend(chunk);
                Ok(())
            })
            .unwrap();
            let found = contents(str::from_utf8(&export).unwrap());
            let expected = contents(&sample.read(&format!("{namespace}.jsonl")));
            assert_has_all(&found, &expected);
            assert_eq!(found.len(), expected.len());
        }
        let verified = Command::new(BINARY).arg("verify").arg(server.data()).output().unwrap();
        assert!(verified.status.success(), "{verified:?}");

        server.restart();
        sample.assert_is_served(&server);
        assert_work_is_finished(&server.admin().with_header("Anteroom-Namespace", "unfinished"));
    }
}

fn assert_work_is_finished(api: &Client) {
    let tables = || contents(&api.get("/v1/export").body).into_values().map(|line| line["table"].clone());
    let left = json!([null, "document_settings", "documents", "jobs", "jobs", "jobs", "queues", "queues", "queues"]);
    until("only what lasts is left", || {
        let mut found: Vec<_> = tables().filter(|table| table != "audiences").collect();
        found.sort_by(|one, other| one.as_str().cmp(&other.as_str()));
        json!(found) == left
    });
    assert_eq!(api.counts("retried")["ready"], 1);
    assert_eq!(api.counts("emptied")["cancelled"], 1);
    assert_eq!(api.list("/v1/documents")[0]["state"], "queued");
}

#[test]
fn a_stored_export_is_imported_and_served() {
    for sample in samples() {
        let server = serve(&[]);
        let (api, other) = (server.admin(), server.admin().namespace("unfinished"));
        api.send("POST", "/v1/import", sample.read("default.jsonl")).expect(200);
        other.patient().send("POST", "/v1/import", sample.read("unfinished.jsonl")).expect(200);
        sample.assert_is_served(&server);
        assert_work_is_finished(&other);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_stored_database_is_served() {
    for sample in samples() {
        let (postgres, folder) = (Postgres::start(), tempfile::tempdir().unwrap());
        postgres.sql(&sample.read("postgres.sql"));
        let files = folder.path().join("files");
        sample.copy("postgres-files", &files);
        let launch = Launch::new(BINARY).on_database(&postgres.url()).env("ANTEROOM_NODE_LEASE", "1m");
        let server = launch.env("ANTEROOM_FILES", files.to_str().unwrap()).start();
        server.admin().patient().get("/v1/me").expect(200);
        sample.assert_is_served(&server);
    }
}
