//! Mailboxes: a message and its one reader wait for each other.
//!
//! A mailbox has no record. It is a name that messages, settings and a recent reader carry, and takes
//! no memory without them.

mod access;
mod calls;
mod cursor;
mod delivery;
pub mod fit;
mod life;
mod message;
mod onlookers;
mod presence;
mod settings;
mod survey;
mod sweep;
mod tend;
mod view;
mod waiting_for;

pub use calls::{Follow, Followed};
pub use life::{delete_some, end, post};
pub use message::Message;
pub use onlookers::Audience;
pub use presence::Presence;
pub use settings::MailboxSettings;
pub use survey::MailboxLines;
pub use sweep::PrefixSweep;
pub use tend::tend;
