//! A producer and worker on one queue.

use std::collections::VecDeque;

use rand::{RngExt, rngs::StdRng};

use super::{
    Actor, call,
    ledger::{Ledger, payload},
};
use crate::support::*;

pub struct Queue {
    path: String,
    payload_size: usize,
    ledger: Ledger,
    /// The leases of the first open jobs.
    leases: VecDeque<String>,
    /// The jobs completed since the last check, and the result of each.
    results: Vec<(String, String)>,
}

impl Queue {
    pub fn new(api: &Client, name: &str, keep_done: &str, payload_size: usize) -> Self {
        let path = format!("/v1/queues/{name}");
        api.put(&path, json!({"keep_done": keep_done, "timeout": "24h"})).expect(201);
        Self { path, payload_size, ledger: Ledger::new(keep_done), leases: VecDeque::new(), results: Vec::new() }
    }

    fn claim(&mut self, api: &Client, max: usize) -> Option<()> {
        let answer = call(api, "POST", &format!("{}/claim", self.path), json!({"max": max}).to_string())?;
        let jobs = raw(&answer, "jobs");
        assert_eq!(self.ledger.expect_handed_out(self.leases.len(), jobs).len(), max);
        self.leases.extend(raw_items(jobs).iter().map(|job| raw(job, "lease").replace('"', "")));
        Some(())
    }

    fn finish(&mut self, api: &Client, rng: &mut StdRng) -> Option<()> {
        let mut jobs: Vec<_> = self.ledger.open[..self.leases.len()].iter().map(|job| job.id.clone()).collect();
        if rng.random_bool(0.5) {
            let body = json!({"max": 0, "complete": self.leases}).to_string();
            let answer = self.ledger.end(jobs, "done", call(api, "POST", &format!("{}/claim", self.path), &body))?;
            assert_eq!(raw(&answer, "refused"), "[]");
            self.leases.clear();
            return Some(());
        }
        jobs.truncate(1);
        let (lease, result) = (format!("/v1/leases/{}", self.leases[0]), payload(rng, 100));
        if self.ledger.keeps_ended() && rng.random_bool(0.2) {
            self.ledger.end(jobs, "dead", call(api, "POST", &format!("{lease}/fail"), r#"{"retry": false}"#))?;
        } else {
            let answer = call(api, "POST", &format!("{lease}/complete"), format!(r#"{{"result": {result}}}"#));
            self.ledger.end(jobs.clone(), "done", answer)?;
            self.results.extend(self.ledger.keeps_ended().then(|| (jobs.remove(0), result)));
        }
        self.leases.pop_front().map(drop)
    }
}

impl Actor for Queue {
    fn step(&mut self, api: &Client, rng: &mut StdRng) -> Option<()> {
        let size = rng.random_range(1..=5);
        if self.ledger.open.len() - self.leases.len() < rng.random_range(5..30) {
            let batch = (0..size).map(|_| payload(rng, self.payload_size)).collect();
            self.ledger.add(api, &format!("{}/jobs", self.path), r#""payload":"#, batch)
        } else if self.leases.len() < size {
            self.claim(api, size)
        } else {
            self.finish(api, rng)
        }
    }

    fn check(&mut self, api: &Client) {
        let before = self.ledger.open.len();
        let open = self.ledger.reconcile(api, &format!("{}/jobs?limit=1000", self.path), "jobs", "payload");
        self.leases.drain(..before.saturating_sub(open.len()));
        let running = open.iter().take_while(|job| job["state"] == "running").count();
        assert!(running >= self.leases.len(), "a claimed job is no longer running: {open:?}");
        assert!(open[running..].iter().all(|job| job["state"] == "ready" && job["attempt"] == 0), "{open:?}");
        // The last claim may have been stored though its leases never arrived.
        for job in ids(&open[self.leases.len()..running]) {
            self.ledger
                .end(vec![job.clone()], "cancelled", call(api, "DELETE", &format!("/v1/jobs/{job}"), ""))
                .unwrap();
        }
        for (job, result) in self.results.drain(..) {
            assert_eq!(raw(&api.get(&format!("/v1/jobs/{job}")).body, "result"), result);
        }
    }

    fn progress(&self) -> usize {
        self.ledger.ended()
    }
}
