//! People who join and leave one pool.

use std::collections::HashMap;

use rand::{RngExt, rngs::StdRng};

use super::{Actor, call, ledger::Ledger};
use crate::support::*;

const RESOURCES: usize = 2;

pub struct Pool {
    tickets: String,
    ledger: Ledger,
    /// The resources and fence that each holder has been told of.
    holds: HashMap<String, (Value, u64)>,
    highest_fence: u64,
}

impl Pool {
    pub fn new(api: &Client, name: &str, keep_history: &str) -> Self {
        let resources: Vec<_> = (0..RESOURCES).map(|n| json!({"name": format!("r{n}"), "data": {"port": n}})).collect();
        let settings = json!({"resources": resources, "alive_timeout": "24h", "keep_history": keep_history});
        api.put(&format!("/v1/pools/{name}"), settings).expect(201);
        let tickets = format!("/v1/pools/{name}/tickets");
        Self { tickets, ledger: Ledger::new(keep_history), holds: HashMap::new(), highest_fence: 0 }
    }

    /// Reads the ticket at this place in line. Holders are read in order, so their fences must rise.
    fn check_place(&mut self, api: &Client, place: usize) -> Option<Value> {
        let answer = call(api, "GET", &format!("/v1/tickets/{}", self.ledger.open[place].id), "")?;
        let ticket: Value = serde_json::from_str(&answer).unwrap();
        if place >= RESOURCES {
            assert!(ticket["state"] == "waiting" && ticket["ahead"] == place - RESOURCES, "at {place}: {ticket}");
            return Some(ticket);
        }
        assert_eq!(ticket["state"], "holding", "at {place}: {ticket}");
        let (resources, fence) = (&ticket["resources"], ticket["fence"].as_u64().unwrap());
        assert_eq!(resources[0]["name"], format!("r{}", resources[0]["data"]["port"]));
        let known = self.holds.entry(id(&ticket)).or_insert_with(|| {
            assert!(fence > self.highest_fence, "the fence went back: {ticket}");
            self.highest_fence = fence;
            (resources.clone(), fence)
        });
        assert_eq!(*known, (resources.clone(), fence), "a hold changed");
        Some(ticket)
    }
}

impl Actor for Pool {
    fn step(&mut self, api: &Client, rng: &mut StdRng) -> Option<()> {
        if self.ledger.open.len() < rng.random_range(5..20) {
            let users = (0..rng.random_range(1..=3)).map(|_| format!(r#""user-{}""#, rng.random::<u64>())).collect();
            return self.ledger.add(api, &self.tickets, r#""user":"#, users);
        }
        for place in 0..RESOURCES {
            self.check_place(api, place)?;
        }
        let ticket = self.ledger.open[rng.random_range(0..=RESOURCES)].id.clone();
        self.ledger
            .end(vec![ticket.clone()], "ended", call(api, "DELETE", &format!("/v1/tickets/{ticket}"), ""))
            .map(drop)
    }

    fn check(&mut self, api: &Client) {
        let open = self.ledger.reconcile(api, &format!("{}?limit=1000", self.tickets), "tickets", "user");
        let line: Vec<_> = (0..open.len()).map(|place| self.check_place(api, place).unwrap()).collect();
        if let [first, second, ..] = &line[..] {
            assert_ne!(first["resources"], second["resources"], "one resource is held twice");
        }
    }

    fn progress(&self) -> usize {
        self.ledger.ended()
    }
}
