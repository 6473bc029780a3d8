//! `anteroom mailbox`

use anteroom_api::{
    Duration, Name, Patch, Watch,
    mailboxes::{
        Ack, AckMessages, AckMode, DeleteMailbox, Delivery, GetMailbox, ListMailboxes, MailboxChanges, MailboxName,
        ReadMessages, Reading, SetMailbox,
    },
};
use anyhow::Result;

use super::{Confirm, Context, Limit};
use crate::{
    exit::Exit,
    output::one_line,
    signals::StopSignals,
    values::setting,
    waiting::{LONGEST_REQUEST, WaitFlag},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Be the mailbox's reader: print each payload on a line, then acknowledge it
    Read(Read),
    /// List the mailboxes that have messages or settings
    #[command(visible_alias = "ls")]
    List(Limit),
    /// Show a mailbox's depth and settings
    #[command(visible_alias = "view")]
    Get { mailbox: MailboxName },
    /// Change a mailbox's settings. The value `default` resets one
    Set {
        mailbox: Name,
        /// The most unacknowledged messages
        #[arg(long, value_name = "N", value_parser = setting::<u32>)]
        max_depth: Option<Patch<u32>>,
        /// How long ended messages are kept
        #[arg(long, value_name = "DURATION", value_parser = setting::<Duration>)]
        keep_done: Option<Patch<Duration>>,
    },
    /// Delete a mailbox's settings and messages
    #[command(visible_alias = "rm")]
    Delete {
        mailbox: Name,
        #[command(flatten)]
        confirm: Confirm,
    },
}

impl Command {
    pub async fn run(self, cx: &Context<'_>) -> Result<()> {
        match self {
            Self::Read(read) => read.run(cx).await,
            Self::List(limit) => cx.list(limit, &["name", "depth", "max_depth"], |query| ListMailboxes { query }).await,
            Self::Get { mailbox } => cx.show(GetMailbox { mailbox }).await,
            Self::Set { mailbox, max_depth, keep_done } => {
                let body = MailboxChanges {
                    max_depth: max_depth.unwrap_or_default(),
                    keep_done: keep_done.unwrap_or_default(),
                };
                cx.show(SetMailbox { mailbox, body }).await
            }
            Self::Delete { mailbox, confirm } => {
                confirm.ask(&format!("Delete mailbox {mailbox} with its messages?"))?;
                cx.change(DeleteMailbox { mailbox }, |mailbox| format!("Deleted mailbox {}", mailbox.name)).await
            }
        }
    }
}

#[derive(clap::Args)]
#[command(mut_arg("wait", |wait| wait.help("Wait for a message, at most this long if a duration is given")))]
pub struct Read {
    mailbox: MailboxName,
    /// At most this many messages at a time [default: 100]
    #[arg(long, value_name = "N")]
    max: Option<u32>,
    #[command(flatten)]
    wait: WaitFlag,
    /// Go on reading until interrupted
    #[arg(long, short, conflicts_with = "wait")]
    follow: bool,
}

impl Read {
    async fn run(self, cx: &Context<'_>) -> Result<()> {
        let client = cx.patient();
        let poll = |ack, wait| ReadMessages {
            mailbox: self.mailbox.clone(),
            query: Reading { ack: Some(ack), wait, max: self.max },
        };
        let next =
            async |last: &Delivery, Watch { wait, .. }| client.call(poll(AckMode::Through(last.cursor), wait)).await;
        let first = cx.client.call(poll(AckMode::First, None)).await?;
        let mut delivery = self.wait.until(first, |delivery| !delivery.messages.is_empty(), &next).await?;
        if delivery.messages.is_empty() && self.wait.is_given() {
            return Err(Exit::WaitRanOut.because("the wait ran out; no message came"));
        }
        let mut signals = StopSignals::listen()?;
        loop {
            // A line that cannot be written ends the command before its message is acknowledged.
            for message in &delivery.messages {
                let json = if cx.out.json { &serde_json::to_string(message)? } else { message.payload.as_str() };
                cx.out.json_text(&one_line(json))?;
            }
            if !self.follow {
                break;
            }
            delivery = tokio::select! {
                delivery = next(&delivery, Watch { wait: Some(LONGEST_REQUEST), after: None }) => delivery?,
                () = signals.next() => break,
            };
        }
        if !delivery.messages.is_empty() {
            cx.client
                .call(AckMessages { mailbox: self.mailbox.clone(), body: Ack { cursor: delivery.cursor } })
                .await?;
        }
        Ok(())
    }
}
