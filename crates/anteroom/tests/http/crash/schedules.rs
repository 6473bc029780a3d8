//! Schedules whose first step fires at once and whose second never does, until they are cancelled.

use std::{collections::VecDeque, thread, time::Duration};

use rand::{RngExt, rngs::StdRng};

use super::{Actor, BRIEFLY, call, ledger::payload};
use crate::support::*;

const QUEUE: &str = "fired";

enum Change {
    Set { name: String, payload: String },
    CancelOldest,
}

pub struct Schedules {
    /// Names and payloads, in order.
    active: VecDeque<(String, String)>,
    cancelled: usize,
    /// Never answered. Making it again must come to the same whether or not it happened.
    doubt: Option<Change>,
}

impl Schedules {
    pub fn new(api: &Client) -> Self {
        api.put(&format!("/v1/queues/{QUEUE}"), json!({"keep_done": BRIEFLY})).expect(201);
        Self { active: VecDeque::new(), cancelled: 0, doubt: None }
    }

    fn settle(&mut self, api: &Client) -> Option<()> {
        match &self.doubt {
            Some(Change::Set { name, payload }) => {
                let steps = r#"[{"name": "now", "delay": 0}, {"name": "never", "delay": "365d"}]"#;
                let body = format!(r#"{{"target": {{"queue": "{QUEUE}"}}, "payload": {payload}, "steps": {steps}}}"#);
                call(api, "PUT", &format!("/v1/schedules/{name}"), body)?;
                self.active.push_back((name.clone(), payload.clone()));
            }
            Some(Change::CancelOldest) => {
                call(api, "DELETE", &format!("/v1/schedules/{}", self.active[0].0), "")?;
                self.active.pop_front();
                self.cancelled += 1;
            }
            None => {}
        }
        self.doubt = None;
        Some(())
    }
}

impl Actor for Schedules {
    fn step(&mut self, api: &Client, rng: &mut StdRng) -> Option<()> {
        thread::sleep(Duration::from_millis(5));
        self.doubt = Some(if self.active.len() < rng.random_range(2..8) {
            Change::Set { name: format!("load-{:06}", self.cancelled + self.active.len()), payload: payload(rng, 300) }
        } else {
            Change::CancelOldest
        });
        self.settle(api)
    }

    fn check(&mut self, api: &Client) {
        until("the unanswered change is made", || self.settle(api).is_some());
        let names: Value = self.active.iter().map(|(name, _)| json!(name)).collect();
        assert_eq!(column(&api.list("/v1/schedules?prefix=load-&state=active"), "name"), names);
        let jobs = ids(&api.list(&format!("/v1/queues/{QUEUE}/jobs?state=ready")));
        assert_eq!(jobs.len(), self.active.len(), "a step was lost, repeated or not cancelled");
        for (job, (name, payload)) in jobs.iter().zip(&self.active) {
            let job = api.get(&format!("/v1/jobs/{job}"));
            assert!(job.expect(200)["source"]["schedule"] == **name && raw(&job.body, "payload") == payload, "{job}");
        }
    }

    fn progress(&self) -> usize {
        self.cancelled
    }
}
