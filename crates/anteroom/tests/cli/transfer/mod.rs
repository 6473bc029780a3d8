//! Backups, exports, checks and compaction.

mod backups;
mod exports;
mod folders;
mod stores;

use std::{collections::BTreeSet, fs, path::Path};

use anteroom_testkit::{Client, files_under, text};
use serde_json::{Value, json};

use crate::rig::Rig;

/// Spelled as no JSON writer would, with line breaks between its tokens.
const ODD: &str = "{ \"b\" :\t1.50,\r\n  \"a\": [1e999, \"\\u00e9\\/ é\u{2028}\"],\n\"b\": null }";
const FILE: &[u8] = b"\x00\xff not a document that anything converts \r\n";

/// What callers hold, and expect to go on working.
struct Held {
    token: String,
    job: String,
    lease: String,
    pass: String,
    document: String,
}

/// Makes some of every noun, in states that nothing changes by itself.
fn furnish(admin: &Client) -> Held {
    let token = text(&admin.issue("ada", &["queues/*:manage"])["token"]).to_owned();
    let put = || {
        admin.with_header("Idempotency-Key", "once").send(
            "POST",
            "/v1/queues/q/jobs",
            format!(r#"{{"payload": {ODD}}}"#),
        )
    };
    let job = text(&put().expect(201)["id"]).to_owned();
    let claim = admin.post("/v1/queues/q/claim", json!({}));
    let lease = claim.body.split("\"lease\":\"").nth(1).unwrap().split('"').next().unwrap().to_owned();
    assert_eq!(
        admin.send("POST", &format!("/v1/leases/{lease}/heartbeat"), format!(r#"{{"progress": {ODD}}}"#)).status,
        200
    );
    admin.post("/v1/queues/q/jobs", json!({"payload": "x".repeat(700_000), "delay": "1d", "key": "k"})).expect(201);
    admin.post("/v1/mailboxes/box/messages", json!({"payload": "hello"})).expect(201);
    admin.put("/v1/schedules/s", json!({"every": "1d", "target": {"queue": "q"}, "payload": [1]})).expect(201);
    admin.put("/v1/pools/p", json!({"resources": [{"name": "r", "data": {"port": 1}}]})).expect(201);
    let pass = text(&admin.post("/v1/pools/p/tickets", json!({})).expect(201)["pass"]).to_owned();
    admin.put("/v1/settings/documents", json!({"paused": true}));
    Held { token, job, lease, pass, document: upload(admin, &FILE.repeat(20_000)) }
}

fn upload(admin: &Client, bytes: &[u8]) -> String {
    text(&admin.send("POST", "/v1/documents?name=a.bin&group=g", bytes).expect(201)["id"]).to_owned()
}

fn original(rig: &Rig, namespace: &str, id: &str) -> Vec<u8> {
    let target = format!("/v1/documents/{id}/original");
    let output = rig.command(&["api", "GET", &target, "--namespace", namespace]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

impl Held {
    fn assert_work(&self, rig: &Rig, namespace: &str) {
        let holder = rig.server.anonymous().with_token(&self.token);
        let job = holder.get(&format!("/v1/jobs/{}", self.job));
        assert_eq!(job.body.matches(ODD).count(), 2, "payload and progress: {job}");
        holder.post(&format!("/v1/leases/{}/complete", self.lease), json!({})).expect(200);
        assert_eq!(rig.server.anonymous().with_token(&self.pass).get("/v1/pools/p/resources/r/check").status, 204);
        assert!(original(rig, namespace, &self.document) == FILE.repeat(20_000));
        let later = holder.post("/v1/queues/q/jobs", json!({})).expect(201);
        assert!(text(&later["id"]) > &*self.document);
    }
}

fn in_namespace(rig: &Rig, name: &str) -> Client {
    rig.run(&format!("namespace create {name}")).ok();
    rig.server.admin().with_header("Anteroom-Namespace", name)
}

fn fill(admin: &Client, queue: &str, jobs: usize, payload: &str) {
    for _ in 0..jobs / 1000 {
        let batch = Value::Array(vec![json!({"payload": payload}); 1000]);
        assert_eq!(admin.post(&format!("/v1/queues/{queue}/jobs"), batch).status, 201);
    }
}

/// An export's lines, without the first and last, which name its moment.
fn contents(export: &str) -> BTreeSet<&str> {
    export
        .lines()
        .filter(|line| !line.starts_with("{\"anteroom_export\"") && !line.starts_with("{\"sha256\""))
        .collect()
}

/// The content of every file in and below a folder.
fn all_bytes(folder: &Path) -> Vec<u8> {
    files_under(folder).iter().flat_map(|file| fs::read(file).unwrap()).collect()
}

fn has(bytes: &[u8], text: &str) -> bool {
    String::from_utf8_lossy(bytes).contains(text)
}
