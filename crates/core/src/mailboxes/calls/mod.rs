//! One file per call.

mod ack;
mod ack_message;
mod cancel;
mod delete_mailbox;
mod follow;
mod get_mailbox;
mod get_message;
mod list_mailboxes;
mod list_messages;
mod read;
mod send;
mod set_mailbox;

pub use follow::{Follow, Followed};
