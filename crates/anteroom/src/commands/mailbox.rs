//! `anteroom mailbox`

use anteroom_api::{
    Duration, Patch, Pattern, Target, Watch,
    mailboxes::{
        Ack, AckMessages, AckMode, DeleteMailbox, Delivery, GetMailbox, ListMailboxes, MailboxChanges, MailboxName,
        MailboxOrPrefix, ReadMessages, Reading, SetMailbox, WhenFull,
    },
};
use anyhow::Result;

use super::listen;
use crate::{
    context::{Confirm, Context, Limit},
    output::say,
    values::{self, setting, word_setting},
    waiting::{WaitFlag, ran_out},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print the messages that are there, a payload to a line, and acknowledge them
    Read(Read),
    /// List the mailboxes that have messages, settings or a recent reader
    #[command(visible_alias = "ls")]
    List(Limit),
    /// Show a mailbox's depth, presence and settings
    #[command(visible_aliases = ["show", "view"])]
    Get { mailbox: MailboxOrPrefix },
    /// Change a mailbox's settings. The value `default` resets one
    #[command(visible_alias = "create")]
    Set {
        /// A name, or a prefix such as 'home-*'
        mailbox: Pattern,
        /// The most unacknowledged messages
        #[arg(long, value_name = "N", value_parser = setting::<u32>)]
        max_depth: Option<Patch<u32>>,
        /// What one more message does at --max-depth
        #[arg(long, value_name = "refuse|drop_oldest", value_parser = word_setting::<WhenFull>)]
        when_full: Option<Patch<WhenFull>>,
        /// How long after its last request a reader counts as offline
        #[arg(long, value_name = "DURATION", value_parser = setting::<Duration>)]
        offline_after: Option<Patch<Duration>>,
        /// Where receipts and changes of presence go: queue:NAME or mailbox:NAME
        #[arg(long, value_name = "TARGET", value_parser = values::target)]
        notify: Option<Patch<Target>>,
        /// How long ended messages are kept
        #[arg(long, value_name = "DURATION", value_parser = setting::<Duration>)]
        keep_done: Option<Patch<Duration>>,
    },
    /// Delete a mailbox's settings and messages, or a prefix's settings
    #[command(visible_alias = "rm")]
    Delete {
        mailbox: Pattern,
        #[command(flatten)]
        confirm: Confirm,
    },
}

impl Command {
    pub async fn run(self, cx: &Context<'_>) -> Result<()> {
        match self {
            Self::Read(read) => read.run(cx).await,
            Self::List(limit) => {
                cx.list(limit, &["name", "depth", "max_depth", "online"], |query| ListMailboxes { query }).await
            }
            Self::Get { mailbox } => cx.show(GetMailbox { mailbox }).await,
            Self::Set { mailbox, max_depth, when_full, offline_after, notify, keep_done } => {
                let body = MailboxChanges {
                    max_depth: max_depth.unwrap_or_default(),
                    when_full: when_full.unwrap_or_default(),
                    offline_after: offline_after.unwrap_or_default(),
                    notify: notify.unwrap_or_default(),
                    keep_done: keep_done.unwrap_or_default(),
                };
                cx.show(SetMailbox { mailbox, body }).await
            }
            Self::Delete { mailbox, confirm } => {
                let what = match mailbox {
                    Pattern::Exact(_) => format!("mailbox {mailbox} with its messages"),
                    Pattern::Prefix(_) => format!("the settings of {mailbox}"),
                };
                confirm.ask(&format!("Delete {what}?"))?;
                cx.change(DeleteMailbox { mailbox }, |_| format!("Deleted {what}")).await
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
}

impl Read {
    async fn run(self, cx: &Context<'_>) -> Result<()> {
        let client = cx.patient();
        let poll = |ack, wait| ReadMessages {
            mailbox: self.mailbox.clone(),
            query: Reading { ack: Some(ack), wait, max: self.max, ..Reading::default() },
        };
        let next =
            async |last: &Delivery, Watch { wait, .. }| client.call(poll(AckMode::Through(last.cursor), wait)).await;
        let first = cx.client.call(poll(AckMode::First, None)).await?;
        let delivery = self.wait.until(first, |delivery| !delivery.messages.is_empty(), &next).await?;
        // A line that cannot be written ends the command before its message is acknowledged.
        delivery.messages.iter().try_for_each(|message| listen::print(cx.out, message))?;
        if !delivery.messages.is_empty() {
            cx.client
                .call(AckMessages { mailbox: self.mailbox.clone(), body: Ack { cursor: delivery.cursor } })
                .await?;
        }
        let left = cx.client.call(GetMailbox { mailbox: MailboxOrPrefix::Mailbox(self.mailbox) }).await?.depth;
        if left > 0 {
            say(&format!("{left} left in the mailbox: {}.", why_some_are_left(&delivery)));
        }
        if delivery.messages.is_empty() && self.wait.is_given() {
            return Err(ran_out("no message came", None));
        }
        Ok(())
    }
}

fn why_some_are_left(delivery: &Delivery) -> &'static str {
    if delivery.messages.last().is_none_or(|last| last.deliveries > 1) {
        "messages that were handed out before and not acknowledged come again one at a time, after a pause of up to \
         30 s. Read again with --wait"
    } else {
        "one read takes only what has arrived and fits in --max and in one answer. Read again"
    }
}
