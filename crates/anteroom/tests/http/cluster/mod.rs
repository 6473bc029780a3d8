//! Three nodes on one real PostgreSQL.

mod database;
mod failover;
mod faults;
mod forwarding;
mod history;
mod local;
mod placement;
mod rolling;
mod s3;

use anteroom_testkit::{Database, Postgres, Proxy, eventually};
use tempfile::TempDir;

use crate::support::*;

/// Short, since tests wait it out.
const LEASE: &str = "1500ms";
/// For tests in which no node may lose its lease, however busy the machine is.
const LONG_LEASE: &str = "1m";

struct Cluster {
    nodes: Vec<Server>,
    /// Each node's line to the database.
    lines: Vec<Proxy>,
    files: TempDir,
}

impl Cluster {
    fn on(database: &Database, lease: &str) -> Self {
        Self::start(Launch::new(BINARY).flags(&["--node-lease", lease]), database.port(), |port| database.url_at(port))
    }

    /// The first node owns `default`.
    fn start(launch: Launch, port: u16, url_at: impl Fn(u16) -> String) -> Self {
        let files = tempfile::tempdir().unwrap();
        let launch = launch.env_unless_set("ANTEROOM_FILES", files.path().to_str().unwrap());
        let lines: Vec<_> = (0..3).map(|_| Proxy::to(port)).collect();
        let start = |line: &Proxy| {
            let node = launch.clone().on_database(&url_at(line.port())).start();
            node.admin().patient().get("/v1/queues").expect(200);
            node
        };
        Self { nodes: lines.iter().map(start).collect(), lines, files }
    }

    /// The place of a namespace's owner, as the node at `asked` tells it.
    fn owner(&self, namespace: &str, asked: usize) -> usize {
        eventually("the namespace has an owner", || {
            let found = self.nodes[asked].admin().patient().get(&format!("/v1/namespaces/{namespace}")).expect(200);
            self.nodes.iter().position(|node| found["owner"] == node.url())
        })
    }

    /// The folders of namespaces in the place for files.
    fn folders(&self) -> Vec<String> {
        let names =
            self.files.path().read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        names.filter(|name| name.starts_with("ns.")).collect()
    }

    /// Waits until all three serve, and know it.
    fn settle(&self) {
        for node in &self.nodes {
            let api = node.admin().patient();
            let all_serve = json!(["serving", "serving", "serving"]);
            until("all nodes serve", || column(&api.list("/v1/nodes"), "state") == all_serve);
            api.get("/v1/queues").expect(200);
        }
    }
}
