//! Mailboxes: a message and its one reader wait for each other.

mod mailbox;
mod message;
mod reading;

pub use mailbox::*;
pub use message::*;
pub use reading::*;

use crate::{Batch, Id, Page, Paging, Pattern, Wait, Watch, call::calls};

calls! {
    /// Send one message or a batch. With `wait`, the answer is held until they have ended.
    SendMessages: POST "/v1/mailboxes/{mailbox}/messages" (mailbox: MailboxName) query(Wait) body(Batch<NewMessage>)
        => Creates Batch<Message>;
    /// Send messages to any number of mailboxes, all or none. With `wait`, the answer is held until they have ended.
    SendToMany: POST "/v1/messages" () query(Wait) body(Batch<AddressedMessage>) => Creates Batch<Message>;
    /// Acknowledge the messages got last time, and get the next ones. With `wait` this is a long poll. With
    /// `Accept: text/event-stream`, or as a WebSocket, messages are streamed.
    ReadMessages: GET "/v1/mailboxes/{mailbox}/messages" (mailbox: MailboxName) query(Reading)
        => Answers Delivery, lane(Progress);
    /// Acknowledge the messages handed out up to a cursor.
    AckMessages: POST "/v1/mailboxes/{mailbox}/ack" (mailbox: MailboxName) body(Ack) => Answers Acked;
    /// Acknowledge one message with a reply, or fail it. One that has ended stays as it is, and the answer says so.
    AckMessage: POST "/v1/messages/{id}/ack" (id: Id) body(Outcome) => Answers Message;
    /// List a mailbox's messages, oldest first, without their payloads. Delivers nothing.
    ListMessages: GET "/v1/messages" () query(MessageFilter) => Answers Page<Message>;
    /// Read a message. With `wait`, the answer is held until it has ended.
    GetMessage: GET "/v1/messages/{id}" (id: Id) query(Watch) => Answers Message;
    /// Cancel a message. One that has ended stays as it is, and the answer says so.
    CancelMessage: DELETE "/v1/messages/{id}" (id: Id) => Answers Message;

    /// Change the settings of a mailbox, or of all with a prefix such as `home-*`. Fields
    /// left out stay as they are, and `null` resets one.
    SetMailbox: PUT "/v1/mailboxes/{mailbox}" (mailbox: Pattern) body(MailboxChanges) => Sets Mailbox;
    /// Read a mailbox's settings, depth and presence. Every name is a mailbox, even if nothing was sent to it.
    GetMailbox: GET "/v1/mailboxes/{mailbox}" (mailbox: MailboxOrPrefix) => Answers Mailbox;
    /// List the mailboxes that have messages, settings or a recent reader, by name, and then the prefixes that have
    /// settings.
    ListMailboxes: GET "/v1/mailboxes" () query(Paging) => Answers Page<Mailbox>;
    /// Delete a mailbox's settings and present messages, or a prefix's settings alone.
    DeleteMailbox: DELETE "/v1/mailboxes/{mailbox}" (mailbox: Pattern) => Starts Mailbox;
}
