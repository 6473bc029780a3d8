//! What most tests need on their way.

use std::{
    collections::HashMap,
    io::{Read, Write},
    net::TcpStream,
};

pub use anteroom_testkit::{Calls, Client, Launch, PATIENCE, Pending, Reply, Server, id, items, text, until};
use serde_json::value::RawValue;
pub use serde_json::{Value, json};

pub const BINARY: &str = env!("CARGO_BIN_EXE_anteroom");

/// JSON that no parser would write back the same way.
pub const ODD_JSON: &str = r#"{"z": 1.50,  "a":[1e999, -0, 12345678901234567890123],"a": "\u00e9é\/😀"}"#;

#[track_caller]
pub fn serve(flags: &[&str]) -> Server {
    Server::start(BINARY, flags)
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
