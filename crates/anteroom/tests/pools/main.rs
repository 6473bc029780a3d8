//! Pools through the real binary: passes, the history, the waiting page and the lab example.

mod check;
mod history;
mod lab;
mod page;

use anteroom_testkit::{Client, Server, text};
use serde_json::{Value, json};

const BINARY: &str = env!("CARGO_BIN_EXE_anteroom");

/// Makes the pool `lab` with the one resource `scope`.
fn make_lab(admin: &Client, settings: Value) {
    let scope = json!({"name": "scope", "link": "/scope?pass={pass}"});
    admin.put("/v1/pools/lab", json!({"resources": [scope]})).expect(201);
    admin.put("/v1/pools/lab", settings).expect(200);
}

fn serve_lab(settings: Value) -> Server {
    let server = Server::start(BINARY, &[]);
    make_lab(&server.admin(), settings);
    server
}

fn path_of(ticket: &Value) -> String {
    format!("/v1/tickets/{}", text(&ticket["id"]))
}
