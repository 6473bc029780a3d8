//! `anteroom message`

use anteroom_api::{
    Batch, Duration, Id, Json, Name, Paging, Wait, Watch,
    mailboxes::{
        CancelMessage, GetMessage, ListMessages, MailboxName, Message, MessageFilter, MessageState, NewMessage,
        SendMessages,
    },
};
use anyhow::{Context as _, Result};

use super::{Context, Limit};
use crate::{exit::Exit, values, waiting::WaitFlag};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Send a message and print its id
    Send {
        mailbox: MailboxName,
        /// Any JSON value, @FILE, or @- for standard input
        #[arg(value_parser = values::json, allow_negative_numbers = true)]
        payload: Json,
        /// How long it stays deliverable [default: as long as --wait says, or 1h]
        #[arg(long, value_name = "DURATION")]
        ttl: Option<Duration>,
        /// How often it is handed out unacknowledged before it fails [default: 10]
        #[arg(long, value_name = "N")]
        max_deliveries: Option<u16>,
        #[command(flatten)]
        wait: WaitFlag,
    },
    /// Show a message, with its payload
    #[command(visible_alias = "view")]
    Get {
        id: Id,
        #[command(flatten)]
        wait: WaitFlag,
    },
    /// List a mailbox's messages, without delivering any
    #[command(visible_alias = "ls")]
    List {
        mailbox: Name,
        /// queued, delivered, acked, failed, expired or cancelled
        #[arg(long, value_parser = values::word::<MessageState>)]
        state: Option<MessageState>,
        #[command(flatten)]
        limit: Limit,
    },
    /// Withdraw a message
    Cancel { id: Id },
}

impl Command {
    pub async fn run(self, cx: &Context<'_>) -> Result<()> {
        match self {
            Self::Send { mailbox, payload, ttl, max_deliveries, wait } => {
                // A command must not be carried out long after its sender gave up.
                let ttl = ttl.or(wait.limit().filter(|limit| *limit > Duration::ZERO));
                let body = Batch::one(NewMessage { payload, ttl, max_deliveries });
                let mut answer = cx.client.call(SendMessages { mailbox, query: Wait::default(), body }).await?;
                let message = answer.items.pop().context("the server's answer has no message")?;
                let id = message.id;
                let message = wait_for(cx, message, wait)
                    .await
                    .map_err(|why| Exit::Failure.because(format!("message {id} was sent, but then: {why}")))?;
                let shown = cx.out.outcome(&message, id);
                verdict(&message, wait).and(shown)
            }
            Self::Get { id, wait } => {
                let message = cx.client.call(GetMessage { id, query: Watch::default() }).await?;
                let message = wait_for(cx, message, wait).await?;
                let shown = cx.out.object(&message);
                verdict(&message, wait).and(shown)
            }
            Self::List { mailbox, state, limit } => {
                let page = |Paging { cursor, limit }| ListMessages {
                    query: MessageFilter { mailbox: mailbox.clone(), state, cursor, limit },
                };
                cx.list(limit, &["id", "state", "deliveries", "expires_at", "ended_at"], page).await
            }
            Self::Cancel { id } => {
                let message = cx.client.call(CancelMessage { id }).await?;
                match message.state {
                    MessageState::Cancelled => cx.out.outcome(&message, format!("Withdrew message {id}")),
                    state => Err(Exit::Conflict.because(format!("message {id} has ended already: {state}"))),
                }
            }
        }
    }
}

async fn wait_for(cx: &Context<'_>, message: Message, wait: WaitFlag) -> Result<Message> {
    let client = cx.patient();
    let ask = async |message: &Message, query: Watch| client.call(GetMessage { id: message.id, query }).await;
    Ok(wait.until(message, |message| message.state.has_ended(), ask).await?)
}

/// Fails if the message was waited for and is not acknowledged.
fn verdict(Message { id, state, .. }: &Message, wait: WaitFlag) -> Result<()> {
    match state {
        _ if !wait.is_given() => Ok(()),
        MessageState::Acked => Ok(()),
        _ if state.has_ended() => Err(Exit::EndedBadly.because(format!("message {id} has ended: {state}"))),
        _ => Err(Exit::WaitRanOut.because(format!("the wait ran out; message {id} is still {state}"))),
    }
}
