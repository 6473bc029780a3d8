//! Short forms of the calls that most tests make on their way.

use std::thread::{self, JoinHandle};

use serde_json::{Value, json};

use crate::{Client, Reply, items, text, until};

#[track_caller]
pub fn id(object: &Value) -> String {
    text(&object["id"]).to_owned()
}

pub trait Calls {
    /// Puts a job and returns its id.
    fn put_job(&self, queue: &str, payload: Value) -> String;
    /// Claims up to `max` jobs.
    fn claim(&self, queue: &str, max: usize) -> Vec<Value>;
    /// Claims the next job and returns its lease.
    fn lease(&self, queue: &str) -> String;
    fn complete(&self, lease: &str) -> Value;
    /// Puts a job into an empty queue, fails it for good, and returns its id.
    fn dead_job(&self, queue: &str) -> String;
    fn job(&self, id: &str) -> Value;
    /// Waits until the job has ended.
    fn ended_job(&self, id: &str) -> Value;
    fn counts(&self, queue: &str) -> Value;
    /// Sends a message and returns its id.
    fn send_message(&self, mailbox: &str, payload: Value) -> String;
    /// Reads a mailbox with this query string.
    fn poll(&self, mailbox: &str, query: &str) -> Value;
    /// Makes a pool with one resource, `bench`.
    fn make_pool(&self, pool: &str);
    /// Joins a pool and returns the ticket's id.
    fn join(&self, pool: &str) -> String;
    /// Makes a namespace and returns the admin's client for it.
    fn namespace(&self, name: &str) -> Client;
    /// Sends a request from another thread.
    fn begin(&self, method: &str, path: &str, body: &str) -> Pending;
}

impl Calls for Client {
    #[track_caller]
    fn put_job(&self, queue: &str, payload: Value) -> String {
        id(&self.post(&format!("/v1/queues/{queue}/jobs"), json!({"payload": payload})).expect(201))
    }

    #[track_caller]
    fn claim(&self, queue: &str, max: usize) -> Vec<Value> {
        items(&self.post(&format!("/v1/queues/{queue}/claim"), json!({"max": max})).expect(200)["jobs"]).to_vec()
    }

    #[track_caller]
    fn lease(&self, queue: &str) -> String {
        text(&self.claim(queue, 1).first().expect("no job is ready")["lease"]).to_owned()
    }

    #[track_caller]
    fn complete(&self, lease: &str) -> Value {
        self.post(&format!("/v1/leases/{lease}/complete"), json!({})).expect(200)
    }

    #[track_caller]
    fn dead_job(&self, queue: &str) -> String {
        self.put_job(queue, json!("doomed"));
        let failure = json!({"error": "no", "retry": false});
        id(&self.post(&format!("/v1/leases/{}/fail", self.lease(queue)), failure).expect(200))
    }

    #[track_caller]
    fn job(&self, id: &str) -> Value {
        self.get(&format!("/v1/jobs/{id}")).expect(200)
    }

    #[track_caller]
    fn ended_job(&self, id: &str) -> Value {
        self.get(&format!("/v1/jobs/{id}?wait=60s")).expect(200)
    }

    #[track_caller]
    fn counts(&self, queue: &str) -> Value {
        self.get(&format!("/v1/queues/{queue}")).expect(200)["counts"].clone()
    }

    #[track_caller]
    fn send_message(&self, mailbox: &str, payload: Value) -> String {
        id(&self.post(&format!("/v1/mailboxes/{mailbox}/messages"), json!({"payload": payload})).expect(201))
    }

    #[track_caller]
    fn poll(&self, mailbox: &str, query: &str) -> Value {
        self.get(&format!("/v1/mailboxes/{mailbox}/messages?{query}")).expect(200)
    }

    #[track_caller]
    fn make_pool(&self, pool: &str) {
        self.put(&format!("/v1/pools/{pool}"), json!({"resources": [{"name": "bench"}]})).expect(201);
    }

    #[track_caller]
    fn join(&self, pool: &str) -> String {
        id(&self.post(&format!("/v1/pools/{pool}/tickets"), json!({})).expect(201))
    }

    #[track_caller]
    fn namespace(&self, name: &str) -> Client {
        self.put(&format!("/v1/namespaces/{name}"), json!({})).expect(201);
        self.with_header("Anteroom-Namespace", name)
    }

    fn begin(&self, method: &str, path: &str, body: &str) -> Pending {
        let (client, method, path, body) = (self.clone(), method.to_owned(), path.to_owned(), body.to_owned());
        Pending(thread::spawn(move || client.send(&method, &path, body)))
    }
}

/// A request whose answer has not been looked at yet.
pub struct Pending(JoinHandle<Reply>);

impl Pending {
    pub fn is_open(&self) -> bool {
        !self.0.is_finished()
    }

    /// Gives up sooner than a `wait=120s` runs out, so that only a request that was woken passes.
    #[track_caller]
    pub fn answer(self) -> Reply {
        until("the request is answered", || !self.is_open());
        self.0.join().unwrap()
    }
}
