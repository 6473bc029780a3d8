//! What the server has acknowledged to one actor.

use std::collections::HashMap;

use rand::{RngExt, distr::Alphanumeric, rngs::StdRng};

use crate::support::*;

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub id: String,
    /// The payload of a job or message, or the user of a ticket, as JSON text.
    pub bytes: String,
}

/// The one request that was never answered. It may have happened, but only as a whole.
#[derive(Debug, Default)]
enum Doubt {
    #[default]
    None,
    Adding(Vec<String>),
    Ending(Vec<String>, &'static str),
}

#[derive(Default)]
pub struct Ledger {
    /// Unfinished objects, in order.
    pub open: Vec<Entry>,
    /// The final state of each finished object.
    ended: HashMap<String, &'static str>,
    /// Whether the server keeps finished objects for longer than the test runs.
    keeps_ended: bool,
    doubt: Doubt,
}

/// A payload of up to about `size` bytes, in a form that only a verbatim copy preserves.
pub fn payload(rng: &mut StdRng, size: usize) -> String {
    let word: String = (0..10).map(|_| char::from(rng.sample(Alphanumeric))).collect();
    format!(r#"{{"n":  1.50, "é": "{}"}}"#, word.repeat(rng.random_range(1..=size / 10)))
}

impl Ledger {
    pub fn new(keep_ended: &str) -> Self {
        Self { keeps_ended: keep_ended != super::BRIEFLY, ..Self::default() }
    }

    pub fn keeps_ended(&self) -> bool {
        self.keeps_ended
    }

    pub fn ended(&self) -> usize {
        self.ended.len()
    }

    /// Creates a batch at `path`. Each item is `{PREFIX BYTES}`.
    pub fn add(&mut self, api: &Client, path: &str, prefix: &str, batch: Vec<String>) -> Option<()> {
        let body: Vec<_> = batch.iter().map(|bytes| format!("{{{prefix}{bytes}}}")).collect();
        let Some(answer) = super::call(api, "POST", path, format!("[{}]", body.join(","))) else {
            self.doubt = Doubt::Adding(batch);
            return None;
        };
        let created = ids(items(&serde_json::from_str(&answer).unwrap()));
        assert_eq!(created.len(), batch.len());
        for (id, bytes) in created.into_iter().zip(batch) {
            assert!(!self.ended.contains_key(&id), "the id {id} was given out twice");
            self.open.push(Entry { id, bytes });
        }
        Some(())
    }

    /// Notes the outcome of a request that takes `ids` to the final `state`.
    pub fn end(&mut self, ids: Vec<String>, state: &'static str, answer: Option<String>) -> Option<String> {
        if answer.is_some() {
            self.close(&ids, state);
        } else {
            self.doubt = Doubt::Ending(ids, state);
        }
        answer
    }

    fn close(&mut self, ids: &[String], state: &'static str) {
        self.open.retain(|entry| !ids.contains(&entry.id));
        self.ended.extend(ids.iter().map(|id| (id.clone(), state)));
    }

    /// Checks that the jobs or messages in `array` are the open ones from `place` on, and returns their ids.
    pub fn expect_handed_out(&self, place: usize, array: &str) -> Vec<String> {
        let entry = |item| Entry { id: raw(item, "id").replace('"', ""), bytes: raw(item, "payload").to_owned() };
        let handed_out: Vec<_> = raw_items(array).into_iter().map(entry).collect();
        assert_same(&handed_out, &self.open[place..self.open.len().min(place + handed_out.len())]);
        handed_out.into_iter().map(|entry| entry.id).collect()
    }

    /// Checks the server's `list` against the ledger, reading `field` of each unfinished object under `/v1/NOUN`.
    /// Returns the unfinished objects.
    pub fn reconcile(&mut self, api: &Client, list: &str, noun: &str, field: &str) -> Vec<Value> {
        let (ended, open): (Vec<_>, Vec<_>) = api.list(list).into_iter().partition(|item| item["ended_at"].is_string());
        let read = |id: String| {
            let reply = api.get(&format!("/v1/{noun}/{id}"));
            assert_eq!(reply.status, 200, "{reply}");
            Entry { bytes: raw(&reply.body, field).to_owned(), id }
        };
        let found: Vec<_> = ids(&open).into_iter().map(read).collect();

        match std::mem::take(&mut self.doubt) {
            Doubt::Adding(batch) if found.len() == self.open.len() + batch.len() => {
                let added = found[self.open.len()..].iter().zip(batch);
                self.open.extend(added.map(|(entry, bytes)| Entry { id: entry.id.clone(), bytes }));
            }
            Doubt::Ending(ids, state) if found.len() < self.open.len() => self.close(&ids, state),
            _ => {}
        }
        assert_same(&found, &self.open);
        for item in &ended {
            assert_eq!(Some(&text(&item["state"])), self.ended.get(&id(item)), "{list} holds {item}");
        }
        if self.keeps_ended {
            assert_eq!(ended.len(), self.ended.len(), "{list} lost finished objects");
        }
        open
    }
}

#[track_caller]
fn assert_same(found: &[Entry], expected: &[Entry]) {
    let ids = |entries: &[Entry]| entries.iter().map(|entry| entry.id.clone()).collect::<Vec<_>>();
    assert_eq!(ids(found), ids(expected), "the server (left) differs from what it acknowledged (right)");
    for (found, expected) in found.iter().zip(expected) {
        assert!(found.bytes == expected.bytes, "the bytes of {} changed", found.id);
    }
}
