//! The loop of a mailbox's reader or onlooker.

use std::collections::VecDeque;

use anteroom_api::{
    Call, Code, Json,
    mailboxes::{
        Ack, AckMessage, AckMessages, AckMode, After, DeliveredMessage, MailboxCursor, MailboxName, Message, Outcome,
        ReadMessages, Reading,
    },
};

use crate::{Client, Error, LONG_POLL, retry::Backoff};

/// Gives a mailbox's messages in order, through long polls. While the server is away it keeps trying, with jitter.
///
/// Asking for the next message says that the last one is dealt with. The server hears of that with the next poll.
#[derive(Debug)]
pub struct Reader {
    client: Client,
    mailbox: MailboxName,
    max: Option<u32>,
    is_onlooker: bool,
    /// The place after the last of `unread`.
    cursor: Option<MailboxCursor>,
    unread: VecDeque<DeliveredMessage>,
    /// What has been given out of the last delivery, and not answered.
    unanswered: Vec<anteroom_api::Id>,
    gaps: u64,
}

impl Client {
    /// A reader of `mailbox`. Nothing is sent until it is asked for a message.
    pub fn reader(&self, mailbox: impl Into<MailboxName>) -> Reader {
        let (client, mailbox, (unread, unanswered)) = (self.clone(), mailbox.into(), Default::default());
        Reader { client, mailbox, max: None, is_onlooker: false, cursor: None, unread, unanswered, gaps: 0 }
    }
}

impl Reader {
    /// How many messages one poll may bring: by default 100. With 1, a message that expires or is replaced while the
    /// one before it is dealt with never arrives.
    pub fn max(self, max: u32) -> Self {
        Self { max: Some(max), ..self }
    }

    /// Looks on instead of reading: sees every message that is kept, and acknowledges none.
    pub fn peek(self) -> Self {
        Self { is_onlooker: true, ..self }
    }

    /// How often an onlooker has missed messages, because they were deleted first.
    pub fn gaps(&self) -> u64 {
        self.gaps
    }

    /// Waits for the next message. Dropping the future loses none.
    ///
    /// Fails only when trying again would not help, as with a revoked token, or `superseded` by a newer reader.
    pub async fn next(&mut self) -> Result<DeliveredMessage, Error> {
        loop {
            if let Some(message) = self.unread.pop_front() {
                self.unanswered.extend((!self.is_onlooker).then_some(message.id));
                return Ok(message);
            }
            let mut query = Reading { wait: Some(LONG_POLL), max: self.max, ..Reading::default() };
            if self.is_onlooker {
                (query.peek, query.after) = (Some(true), Some(After(self.cursor)));
            } else {
                query.ack = Some(self.cursor.map_or(AckMode::First, AckMode::Through));
            }
            let delivery = self.persist(ReadMessages { mailbox: self.mailbox.clone(), query }).await?;
            self.unanswered.clear();
            self.gaps += u64::from(delivery.gap == Some(true));
            (self.cursor, self.unread) = (Some(delivery.cursor), delivery.messages.into());
        }
    }

    /// Acknowledges a message at once, with a reply for its sender. After `not_found`, for a message that has been
    /// deleted, the reader can go on.
    pub async fn reply(&mut self, message: &DeliveredMessage, reply: Json) -> Result<Message, Error> {
        self.answer(message, Outcome { reply: Some(reply), error: None }).await
    }

    /// Fails a message for good, and tells its sender why.
    pub async fn fail(&mut self, message: &DeliveredMessage, error: impl Into<String>) -> Result<Message, Error> {
        self.answer(message, Outcome { reply: None, error: Some(error.into()) }).await
    }

    async fn answer(&mut self, message: &DeliveredMessage, body: Outcome) -> Result<Message, Error> {
        let answer = self.persist(AckMessage { id: message.id, body }).await?;
        self.unanswered.retain(|id| *id != message.id);
        Ok(answer)
    }

    /// Acknowledges the messages that [`Self::next`] has given, and no others. Without this they may come again.
    pub async fn finish(self) -> Result<(), Error> {
        if let Some(cursor) = self.cursor.filter(|_| self.unread.is_empty() && !self.unanswered.is_empty()) {
            return self.client.call(AckMessages { mailbox: self.mailbox, body: Ack { cursor } }).await.map(drop);
        }
        for id in self.unanswered {
            match self.client.call(AckMessage { id, body: Outcome::default() }).await {
                // One that has been deleted needs no acknowledgement.
                Err(error) if error.code() != Some(Code::NotFound) => return Err(error),
                _ => {}
            }
        }
        Ok(())
    }

    async fn persist<C: Call>(&self, call: C) -> Result<C::Answer, Error> {
        let mut backoff = Backoff::default();
        loop {
            match self.client.call_ref(&call, None).await {
                Err(error) if error.is_temporary() => {
                    tracing::warn!(%error, mailbox = %self.mailbox, "cannot read the mailbox; trying again");
                    tokio::time::sleep(backoff.pause_after(&error)).await;
                }
                outcome => return outcome,
            }
        }
    }
}
