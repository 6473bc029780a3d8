//! Mailboxes over each transport.

mod cors;
mod example;
mod families;
mod faults;
mod greed;
pub mod line;
mod mishaps;
mod standards;
mod streams;

use line::{Line, TRANSPORTS, Transport};

use crate::support::*;

fn token(server: &Server, grant: &str) -> String {
    text(&server.admin().issue("someone", &[grant])["token"]).to_owned()
}

fn state(server: &Server, message: &str) -> Value {
    server.admin().get(&format!("/v1/messages/{message}")).expect(200)["state"].take()
}

fn await_online(server: &Server, mailbox: &str) {
    until("the reader is there", || server.admin().get(&format!("/v1/mailboxes/{mailbox}")).json()["online"] == true);
}
