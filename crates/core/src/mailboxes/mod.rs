//! Mailboxes: a message and its one reader wait for each other.
//!
//! A mailbox has no record. It is a name that messages and settings carry, and takes no memory without them.

mod access;
mod calls;
mod cursor;
mod delivery;
mod life;
mod message;
mod settings;
mod tend;
mod view;

pub use life::{delete_some, end, post};
pub use message::Message;
pub use settings::MailboxSettings;
pub use tend::tend;
