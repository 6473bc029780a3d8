//! Clients that never stop for a fault and share their objects across nodes, and the check of what they were told.

use std::{
    collections::BTreeMap,
    sync::{
        Mutex,
        atomic::{AtomicBool, AtomicU64, Ordering::SeqCst},
    },
    thread::{self, Scope},
    time::{Duration, Instant},
};

use crate::support::*;

const STEPS: [&str; 3] = ["open", "close", "settle"];
const PAUSE: Duration = Duration::from_millis(20);

/// What a client does again and again. It gets its node, and the number of the turn.
type Turn = fn(&History, usize, u64);

/// From hearing of a hold until asking to end it.
#[derive(Debug)]
struct Hold {
    fence: u64,
    from: Instant,
    until: Instant,
}

pub struct History {
    nodes: Vec<Client>,
    pub is_over: AtomicBool,
    holds: Mutex<Vec<Hold>>,
    schedules: AtomicU64,
    /// For each schedule, the steps whose completion was accepted.
    steps: Mutex<BTreeMap<String, Vec<String>>>,
    /// Jobs that are known to be in the queue `tally`, which nothing claims.
    tally: AtomicU64,
    /// What a read showed, and what was known before it began.
    reads: Mutex<Vec<(u64, u64)>>,
    documents: Mutex<Vec<(String, String)>>,
}

impl History {
    pub fn new(nodes: Vec<Client>) -> Self {
        let api = nodes[0].patient();
        api.put("/v1/pools/contested", json!({"resources": [{"name": "bench"}], "alive_timeout": "24h"}));
        api.put("/v1/queues/steps", json!({"timeout": "1s", "backoff": {"first": "10ms", "max": "10ms"}}));
        api.put("/v1/queues/tally", json!({}));
        api.put("/v1/settings/documents", json!({"paused": true}));
        let (is_over, holds, schedules, steps, tally, reads, documents) = Default::default();
        Self { nodes, is_over, holds, schedules, steps, tally, reads, documents }
    }

    pub fn record<'a>(&'a self, scope: &'a Scope<'a, '_>) {
        let mut clients: Vec<(usize, Turn)> = vec![(0, Self::plan), (1, Self::count), (2, Self::upload)];
        for node in 0..self.nodes.len() {
            clients.extend([Self::contend, Self::work, Self::read].map(|turn| (node, turn as Turn)));
        }
        for (node, turn) in clients {
            scope.spawn(move || {
                for number in (0..).take_while(|_| !self.is_over.load(SeqCst)) {
                    turn(self, node, number);
                    thread::sleep(PAUSE);
                }
            });
        }
    }

    /// Tries one node after another, from `first` on, until one gives a definite answer.
    fn insist(&self, first: usize, key: &str, method: &str, path: &str, body: &str) -> Reply {
        let mut nodes = self.nodes.iter().cycle().skip(first);
        anteroom_testkit::eventually("some node answers", || {
            let reply = nodes.next()?.with_header("Idempotency-Key", key).try_send(method, path, body).ok();
            reply.filter(|reply| reply.status != 503).or_else(|| {
                thread::sleep(PAUSE);
                None
            })
        })
    }

    fn succeed(&self, first: usize, key: &str, method: &str, path: &str, body: &str) -> Value {
        let reply = self.insist(first, key, method, path, body);
        assert!(matches!(reply.status, 200 | 201), "{reply}");
        reply.json()
    }

    fn contend(&self, node: usize, number: u64) {
        let key = format!("join-{node}-{number}");
        let mut ticket = self.succeed(node, &key, "POST", "/v1/pools/contested/tickets", "");
        let path = format!("/v1/tickets/{}", id(&ticket));
        while ticket["state"] != "holding" {
            assert_eq!(ticket["state"], "waiting", "{ticket}");
            ticket = self.succeed(node, &key, "GET", &format!("{path}?wait=1s"), "");
        }
        let from = Instant::now();
        thread::sleep(PAUSE);
        self.holds.lock().unwrap().push(Hold { fence: ticket["fence"].as_u64().unwrap(), from, until: Instant::now() });
        self.succeed(node, &key, "DELETE", &path, "");
    }

    fn plan(&self, node: usize, number: u64) {
        let steps = STEPS.map(|name| json!({"name": name, "delay": "30ms"}));
        let body = json!({"target": {"queue": "steps"}, "steps": steps}).to_string();
        self.succeed(node, "-", "PUT", &format!("/v1/schedules/game-{number}"), &body);
        self.schedules.fetch_add(1, SeqCst);
        thread::sleep(PAUSE * 4);
    }

    fn work(&self, node: usize, _: u64) {
        for job in items(&self.succeed(node, "-", "POST", "/v1/queues/steps/claim?wait=200ms", "")["jobs"]) {
            let reply = self.insist(node, "-", "POST", &format!("/v1/leases/{}/complete", text(&job["lease"])), "");
            assert!(matches!(reply.status, 200 | 409), "{reply}");
            if reply.status == 200 {
                let (schedule, step) = (text(&job["source"]["schedule"]), text(&job["source"]["step"]));
                self.steps.lock().unwrap().entry(schedule.to_owned()).or_default().push(step.to_owned());
            }
        }
    }

    fn count(&self, node: usize, number: u64) {
        self.succeed(node + number as usize % 3, &format!("tally-{number}"), "POST", "/v1/queues/tally/jobs", "");
        self.tally.fetch_add(1, SeqCst);
    }

    /// Stays with its own node, above all when that has been deposed.
    fn read(&self, node: usize, _: u64) {
        let known = self.tally.load(SeqCst);
        let reply = self.nodes[node].try_send("GET", "/v1/queues/tally", "");
        if let Some(reply) = reply.ok().filter(|reply| reply.status != 503) {
            self.reads.lock().unwrap().push((reply.expect(200)["counts"]["ready"].as_u64().unwrap(), known));
        }
    }

    fn upload(&self, node: usize, number: u64) {
        let content = format!("letter {number}\n").repeat(5000);
        let path = format!("/v1/documents?name=letter.txt&group=letters&key=letter-{number}");
        let document = self.succeed(node + number as usize % 3, &format!("letter-{number}"), "POST", &path, &content);
        self.documents.lock().unwrap().push((id(&document), content));
        thread::sleep(PAUSE * 10);
    }

    pub fn check(self) {
        let schedules = self.schedules.load(SeqCst) as usize;
        until("every step is done", || {
            self.work(0, 0);
            self.steps.lock().unwrap().values().flatten().count() >= schedules * STEPS.len()
        });
        let api = self.nodes[0].patient();
        let counts = api.counts("steps");
        assert!(counts["done"] == schedules * STEPS.len() && counts["ready"] == 0, "{schedules} schedules: {counts}");
        for (schedule, mut steps) in self.steps.into_inner().unwrap() {
            steps.sort_by_key(|step| STEPS.iter().position(|name| name == step));
            assert_eq!(steps, STEPS, "{schedule}");
        }

        let mut holds = self.holds.into_inner().unwrap();
        holds.sort_by_key(|hold| hold.fence);
        for pair in holds.windows(2) {
            assert!(pair[0].fence < pair[1].fence && pair[0].until < pair[1].from, "two holders: {pair:?}");
        }

        let reads = self.reads.into_inner().unwrap();
        assert_eq!(reads.iter().find(|(shown, known)| shown < known), None, "a stale read");
        assert_eq!(api.counts("tally")["ready"], self.tally.into_inner(), "a put was lost or repeated");

        let documents = self.documents.into_inner().unwrap();
        assert_eq!(api.list("/v1/documents?group=letters").len(), documents.len(), "an upload was lost or repeated");
        for (id, content) in &documents {
            assert!(api.get(&format!("/v1/documents/{id}/original")).body == *content, "document {id} differs");
        }
        let done = [schedules, holds.len(), reads.len(), documents.len()];
        println!("schedules, holds, reads and documents: {done:?}");
        assert!(!done.contains(&0), "a client got nothing done");
    }
}
