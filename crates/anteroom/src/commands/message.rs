//! `anteroom message`

use anteroom_api::{
    Batch, Duration, Id, Json, Paging, Tag, Wait, Watch,
    mailboxes::{
        AckMessage, CancelMessage, GetMessage, ListMessages, MailboxName, Message, MessageFilter, MessageState,
        NewMessage, Outcome, SendMessages,
    },
};
use anyhow::Result;

use crate::{
    context::{Context, Limit, only},
    exit::Exit,
    values,
    waiting::{WaitFlag, ran_out},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// The same as `anteroom send`
    Send(Send),
    /// Acknowledge one message, as its reader
    Ack {
        id: Id,
        /// For the sender: any JSON value, @FILE, or @- for standard input
        #[arg(long, value_name = "JSON", value_parser = values::json, allow_negative_numbers = true)]
        reply: Option<Json>,
        /// Fail the message with this text
        #[arg(long, value_name = "TEXT", conflicts_with = "reply")]
        error: Option<String>,
    },
    /// Show a message, with its payload
    #[command(visible_aliases = ["show", "view"])]
    Get {
        id: Id,
        #[command(flatten)]
        wait: WaitFlag,
    },
    /// List a mailbox's messages, without delivering any
    #[command(visible_alias = "ls")]
    List {
        mailbox: MailboxName,
        /// queued, delivered, acked, failed, expired, replaced or cancelled
        #[arg(long, value_parser = values::word::<MessageState>)]
        state: Option<MessageState>,
        #[command(flatten)]
        limit: Limit,
    },
    /// Cancel a message that has not ended
    Cancel { id: Id },
}

impl Command {
    pub async fn run(self, cx: &Context<'_>) -> Result<()> {
        match self {
            Self::Send(send) => send.run(cx).await,
            Self::Ack { id, reply, error } => {
                let meant = if error.is_some() { MessageState::Failed } else { MessageState::Acked };
                let message = cx.client.call(AckMessage { id, body: Outcome { reply, error } }).await?;
                if message.state != meant {
                    return Err(Exit::Conflict.because(format!("message {id} has ended already: {}", message.state)));
                }
                cx.out.outcome(&message, format!("Message {id} is {meant}"))
            }
            Self::Get { id, wait } => {
                let message = cx.client.call(GetMessage { id, query: Watch::default() }).await?;
                let message = wait_for(cx, message, wait).await?;
                let shown = cx.out.object(&message);
                verdict(&message, wait).and(shown)
            }
            Self::List { mailbox, state, limit } => {
                let page = |Paging { cursor, limit }| ListMessages {
                    query: MessageFilter { mailbox: mailbox.clone(), state, newest_first: None, cursor, limit },
                };
                cx.list(limit, &["id", "state", "deliveries", "expires_at", "ended_at", "waiting_for"], page).await
            }
            Self::Cancel { id } => {
                let message = cx.client.call(CancelMessage { id }).await?;
                match message.state {
                    MessageState::Cancelled => cx.out.outcome(&message, format!("Cancelled message {id}")),
                    state => Err(Exit::Conflict.because(format!("message {id} has ended already: {state}"))),
                }
            }
        }
    }
}

/// Prints the message's id, or with --wait its reader's reply.
#[derive(clap::Args)]
pub struct Send {
    /// Its name, or `me` for the one that the token names
    mailbox: MailboxName,
    /// Any JSON value, @FILE, or @- for standard input
    #[arg(value_parser = values::json, allow_negative_numbers = true)]
    payload: Json,
    /// How long it stays deliverable [default: as long as --wait says, or 1h]
    #[arg(long, value_name = "DURATION")]
    ttl: Option<Duration>,
    /// Replace an unacknowledged message with this key
    #[arg(long)]
    key: Option<Tag>,
    /// How often it is handed out unacknowledged before it fails [default: 10]
    #[arg(long, value_name = "N")]
    max_deliveries: Option<u16>,
    #[command(flatten)]
    wait: WaitFlag,
}

impl Send {
    pub async fn run(self, cx: &Context<'_>) -> Result<()> {
        let Self { mailbox, payload, ttl, key, max_deliveries, wait } = self;
        // A command must not be carried out long after its sender gave up.
        let ttl = ttl.or(wait.limit().filter(|limit| *limit > Duration::ZERO));
        let body = Batch::one(NewMessage { payload, ttl, key, max_deliveries });
        let message = only(cx.client.call(SendMessages { mailbox, query: Wait::default(), body }).await?)?;
        let id = message.id;
        let message = wait_for(cx, message, wait)
            .await
            .map_err(|why| Exit::Failure.because(format!("message {id} was sent, but then: {why}")))?;
        let shown = match &message.reply {
            _ if cx.out.json || !wait.is_given() => cx.out.outcome(&message, id),
            Some(reply) => cx.out.json_text(reply.as_str()),
            None => Ok(()),
        };
        verdict(&message, wait).and(shown)
    }
}

async fn wait_for(cx: &Context<'_>, message: Message, wait: WaitFlag) -> Result<Message> {
    let client = cx.patient();
    let ask = async |message: &Message, query: Watch| client.call(GetMessage { id: message.id, query }).await;
    Ok(wait.until(message, |message| message.state.has_ended(), ask).await?)
}

/// Fails if the message was waited for and is not acknowledged.
fn verdict(Message { id, state, error, deliveries, waiting_for, .. }: &Message, wait: WaitFlag) -> Result<()> {
    let why = match (state, error) {
        (_, Some(error)) => format!(": {error}"),
        (MessageState::Expired, None) if *deliveries == 0 => ". No reader took it".to_owned(),
        (MessageState::Expired, None) => ". It was handed out, so it may have been carried out".to_owned(),
        _ => String::new(),
    };
    match state {
        _ if !wait.is_given() => Ok(()),
        MessageState::Acked => Ok(()),
        _ if state.has_ended() => Err(Exit::EndedBadly.because(format!("message {id} has ended: {state}{why}"))),
        _ => Err(ran_out(format!("message {id} is still {state}"), waiting_for.as_deref())),
    }
}
