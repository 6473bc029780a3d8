//! The commands and the Rust client, against the real binary.

mod apply;
mod connection;
mod console;
mod demo;
mod documents;
mod hold;
mod invite;
mod jobs;
mod manual;
mod nouns;
mod operating;
mod peers;
mod put_file;
mod rig;
mod rust_client;
mod samples;
mod schedules;
mod transfer;
mod work;
