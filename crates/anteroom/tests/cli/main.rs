//! The commands and the Rust client, against the real binary.

mod apply;
mod client;
mod connection;
mod console;
mod demo;
mod documents;
mod gathering;
mod hold;
mod invite;
mod jobs;
mod lines;
mod manual;
mod nouns;
mod operating;
mod peers;
mod rig;
mod samples;
mod schedules;
mod transfer;
mod work;
mod worker;
