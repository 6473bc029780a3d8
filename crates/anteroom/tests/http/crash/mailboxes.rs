//! A sender and reader on one mailbox.

use rand::{RngExt, rngs::StdRng};

use super::{
    Actor, call,
    ledger::{Ledger, payload},
};
use crate::support::*;

pub struct Mailbox {
    name: &'static str,
    payload_size: usize,
    ledger: Ledger,
    /// The messages of the last delivery and its cursor, until they are acknowledged.
    in_hand: Option<(Vec<String>, String)>,
}

impl Mailbox {
    pub fn new(api: &Client, name: &'static str, keep_done: &str, payload_size: usize) -> Self {
        api.put(&format!("/v1/mailboxes/{name}"), json!({"keep_done": keep_done})).expect(201);
        Self { name, payload_size, ledger: Ledger::new(keep_done), in_hand: None }
    }
}

impl Actor for Mailbox {
    fn step(&mut self, api: &Client, rng: &mut StdRng) -> Option<()> {
        let (path, size) = (format!("/v1/mailboxes/{}", self.name), rng.random_range(1..=5));
        if self.ledger.open.len() < rng.random_range(5..30) {
            let batch = (0..size).map(|_| payload(rng, self.payload_size)).collect();
            let prefix = r#""ttl": "24h", "max_deliveries": 1000, "payload":"#;
            return self.ledger.add(api, &format!("{path}/messages"), prefix, batch);
        }
        if let Some((messages, cursor)) = &self.in_hand {
            let answer = call(api, "POST", &format!("{path}/ack"), format!(r#"{{"cursor": {cursor}}}"#));
            let answer = self.ledger.end(messages.clone(), "acked", answer)?;
            assert_eq!(raw(&answer, "acked"), messages.len().to_string());
            self.in_hand = None;
        } else {
            let answer = call(api, "GET", &format!("{path}/messages?ack=&max={size}&wait=5s"), "")?;
            let messages = self.ledger.expect_handed_out(0, raw(&answer, "messages"));
            self.in_hand = (!messages.is_empty()).then(|| (messages, raw(&answer, "cursor").to_owned()));
        }
        Some(())
    }

    fn check(&mut self, api: &Client) {
        let list = format!("/v1/messages?mailbox={}&limit=1000", self.name);
        let open = self.ledger.reconcile(api, &list, "messages", "payload");
        // Unless its acknowledgement was stored, the cursor from before the kill must still work.
        self.in_hand.take_if(|(messages, _)| !ids(&open).starts_with(messages));
        let in_hand = self.in_hand.as_ref().map_or(0, |(messages, _)| messages.len());
        assert!(open[..in_hand].iter().all(|message| message["deliveries"] != 0), "a delivery is forgotten: {open:?}");
    }

    fn progress(&self) -> usize {
        self.ledger.ended()
    }
}
