//! The Rust client, on which the commands are built.

mod calls;
mod gathering;
mod worker;

use anteroom_client::api::Name;

fn q() -> Name {
    "q".parse().unwrap()
}
