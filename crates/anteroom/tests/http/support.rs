//! Short forms of the calls that most tests make on their way.

use std::{
    collections::HashMap,
    io::{Read, Write},
    net::TcpStream,
    thread::{self, JoinHandle},
};

pub use anteroom_testkit::{Client, Launch, PATIENCE, Reply, Server, items, text, until};
use serde_json::value::RawValue;
pub use serde_json::{Value, json};

pub const BINARY: &str = env!("CARGO_BIN_EXE_anteroom");

/// JSON that no parser would write back the same way.
pub const ODD_JSON: &str = r#"{"z": 1.50,  "a":[1e999, -0, 12345678901234567890123],"a": "\u00e9é\/😀"}"#;

#[track_caller]
pub fn serve(flags: &[&str]) -> Server {
    Server::start(BINARY, flags)
}

#[track_caller]
pub fn id(object: &Value) -> String {
    text(&object["id"]).to_owned()
}

pub fn ids(objects: &[Value]) -> Vec<String> {
    objects.iter().map(id).collect()
}

/// One field of each object, as an array.
pub fn column(objects: &[Value], field: &str) -> Value {
    objects.iter().map(|object| object[field].clone()).collect()
}

/// A field of a JSON object, exactly as it is written there.
pub fn raw<'a>(object: &'a str, field: &str) -> &'a str {
    let fields: HashMap<&str, &RawValue> = serde_json::from_str(object).unwrap();
    fields.get(field).unwrap_or_else(|| panic!("no `{field}` in {object}")).get()
}

/// The items of a JSON array, exactly as they are written there.
pub fn raw_items(array: &str) -> Vec<&str> {
    serde_json::from_str::<Vec<&RawValue>>(array).unwrap().into_iter().map(RawValue::get).collect()
}

/// A JSON string of this many bytes, with its quotes.
pub fn string_of(bytes: usize) -> Value {
    json!("x".repeat(bytes - 2))
}

pub fn nested(depth: usize) -> String {
    "[".repeat(depth) + &"]".repeat(depth)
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

/// Leaves a claim by `worker` waiting on an empty queue. The job that it completes first shows when it has arrived.
pub fn park_claim(admin: &Client, worker: &Client, queue: &str) -> Pending {
    let job = admin.put_job(queue, json!("marks the arrival"));
    let body = json!({"complete": [worker.lease(queue)]}).to_string();
    let claim = worker.begin("POST", &format!("/v1/queues/{queue}/claim?wait=120s"), &body);
    until("the claim has arrived", || admin.job(&job)["state"] == "done");
    claim
}

/// Leaves a poll by `reader` waiting on an empty mailbox. The message that it acknowledges shows when it has arrived.
pub fn park_poll(admin: &Client, reader: &Client, mailbox: &str) -> Pending {
    let message = admin.send_message(mailbox, json!("marks the arrival"));
    let cursor = &reader.poll(mailbox, "ack=")["cursor"];
    let poll = reader.begin("GET", &format!("/v1/mailboxes/{mailbox}/messages?wait=120s&ack={}", text(cursor)), "");
    until("the poll has arrived", || admin.get(&format!("/v1/messages/{message}")).expect(200)["state"] == "acked");
    poll
}

/// Writes a request by hand, with the admin token. `rest` is further headers, an empty line and the body.
pub fn write_request(server: &Server, line: &str, rest: &str) -> TcpStream {
    let mut stream = TcpStream::connect(server.address()).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    let (host, token) = (server.address(), server.admin_token());
    let head = format!("{line} HTTP/1.1\r\nHost: {host}\r\nAuthorization: Bearer {token}\r\nConnection: close\r\n");
    stream.write_all((head + rest).as_bytes()).unwrap();
    stream
}

pub fn read_answer(mut stream: TcpStream) -> String {
    let mut answer = String::new();
    stream.read_to_string(&mut answer).unwrap();
    answer
}
