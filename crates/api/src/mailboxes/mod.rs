//! Mailboxes: a message and its one reader wait for each other.

mod mailbox;
mod message;
mod reading;

pub use mailbox::*;
pub use message::*;
pub use reading::*;

use crate::{Batch, Id, Name, Page, Paging, Wait, Watch, call::calls};

calls! {
    /// Send one message or a batch. With `wait`, the answer is held until they have ended.
    SendMessages: POST "/v1/mailboxes/{mailbox}/messages" (mailbox: MailboxName) query(Wait) body(Batch<NewMessage>)
        => Creates Batch<Message>;
    /// Acknowledge the messages got last time, and get the next ones. With `wait` this is a long poll.
    ReadMessages: GET "/v1/mailboxes/{mailbox}/messages" (mailbox: MailboxName) query(Reading) => Answers Delivery;
    /// Acknowledge the messages handed out up to a cursor.
    AckMessages: POST "/v1/mailboxes/{mailbox}/ack" (mailbox: MailboxName) body(Ack) => Answers Acked;
    /// List a mailbox's messages, oldest first, without their payloads. Delivers nothing.
    ListMessages: GET "/v1/messages" () query(MessageFilter) => Answers Page<Message>;
    /// Read a message. With `wait`, the answer is held until it has ended.
    GetMessage: GET "/v1/messages/{id}" (id: Id) query(Watch) => Answers Message;
    /// Withdraw a message. One that has ended stays as it is, and the answer says so.
    CancelMessage: DELETE "/v1/messages/{id}" (id: Id) => Answers Message;

    /// Change a mailbox's settings. Fields left out stay as they are, and `null` resets one.
    SetMailbox: PUT "/v1/mailboxes/{mailbox}" (mailbox: Name) body(MailboxChanges) => Sets Mailbox;
    /// Read a mailbox's settings and depth. Every name is a mailbox, even if nothing was sent to it.
    GetMailbox: GET "/v1/mailboxes/{mailbox}" (mailbox: MailboxName) => Answers Mailbox;
    /// List the mailboxes that have messages or settings, by name.
    ListMailboxes: GET "/v1/mailboxes" () query(Paging) => Answers Page<Mailbox>;
    /// Delete a mailbox's settings and present messages.
    DeleteMailbox: DELETE "/v1/mailboxes/{mailbox}" (mailbox: Name) => Starts Mailbox;
}
