//! Jobs that never fall due. They are put now and then amid the others' garbage, so the cleaner must carry them along.

use std::{thread, time::Duration};

use rand::rngs::StdRng;

use super::{
    Actor,
    ledger::{Ledger, payload},
};
use crate::support::*;

const JOBS: &str = "/v1/queues/timers/jobs";

pub struct Timers {
    ledger: Ledger,
    /// As they were listed at the last check.
    listed: Vec<Value>,
}

impl Timers {
    pub fn new(api: &Client, rng: &mut StdRng) -> Self {
        let mut timers = Self { ledger: Ledger::new("24h"), listed: Vec::new() };
        timers.put(api, rng, 100).unwrap();
        timers
    }

    fn put(&mut self, api: &Client, rng: &mut StdRng, count: usize) -> Option<()> {
        let batch = (0..count).map(|_| payload(rng, 2000)).collect();
        self.ledger.add(api, JOBS, r#""delay": "365d", "payload":"#, batch)
    }
}

impl Actor for Timers {
    fn step(&mut self, api: &Client, rng: &mut StdRng) -> Option<()> {
        thread::sleep(Duration::from_millis(50));
        self.put(api, rng, 1)
    }

    fn check(&mut self, api: &Client) {
        let listed = self.ledger.reconcile(api, JOBS, "jobs", "payload");
        assert!(listed.starts_with(&self.listed), "a due time or a version changed");
        self.listed = listed;
    }

    fn progress(&self) -> usize {
        self.ledger.open.len()
    }
}
