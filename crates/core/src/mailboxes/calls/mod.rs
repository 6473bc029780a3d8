//! One file per call.

mod ack;
mod cancel;
mod delete_mailbox;
mod get_mailbox;
mod get_message;
mod list_mailboxes;
mod list_messages;
mod read;
mod send;
mod set_mailbox;
