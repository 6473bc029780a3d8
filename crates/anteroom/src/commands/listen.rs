//! `anteroom listen`

use anteroom_api::{
    Code, Json,
    mailboxes::{DeliveredMessage, GetMailbox, MailboxName, MailboxOrPrefix},
};
use anyhow::Result;

use crate::{
    context::Context,
    output::{Output, one_line, say},
    signals::StopSignals,
    values,
};

/// Prints each payload on a line, and then acknowledges it. Waits out restarts of the server.
#[derive(clap::Args)]
pub struct Listen {
    /// Its name, or `me` for the one that the token names
    #[arg(default_value = "me")]
    mailbox: MailboxName,
    /// Only look on: print every message that is kept, and leave them all to the reader
    #[arg(long)]
    peek: bool,
    /// Answer each message with this: any JSON value, or @FILE
    #[arg(long, value_name = "JSON", value_parser = values::json, conflicts_with = "peek", allow_negative_numbers = true)]
    reply: Option<Json>,
    /// Exit after this many messages
    #[arg(long, short = 'n', value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    count: Option<u32>,
}

impl Listen {
    pub async fn run(self, cx: &Context<'_>) -> Result<()> {
        // The reader would try a wrong address for ever.
        let mailbox = cx.client.call(GetMailbox { mailbox: MailboxOrPrefix::Mailbox(self.mailbox.clone()) }).await?;
        cx.out.hint(format!("Listening to {}. Press Ctrl-C to stop.", mailbox.name));
        let mut reader = cx.client.reader(self.mailbox);
        if self.peek {
            reader = reader.peek();
        } else if self.count.is_some() {
            // Messages beyond the count must not be handed out, which would use up one of their deliveries.
            reader = reader.max(1);
        }
        let (mut signals, mut gaps) = (StopSignals::listen()?, 0);
        for _ in 0..self.count.map_or(u64::MAX, u64::from) {
            let next = async {
                let message = reader.next().await?;
                if std::mem::replace(&mut gaps, reader.gaps()) < gaps {
                    say("Some messages were deleted before they could be shown.");
                }
                // A line that cannot be written ends the command before its message is acknowledged.
                print(cx.out, &message)?;
                if let Some(reply) = &self.reply
                    && let Err(error) = reader.reply(&message, reply.clone()).await
                    && error.code() != Some(Code::NotFound)
                {
                    return Err(error.into());
                }
                anyhow::Ok(())
            };
            tokio::select! {
                outcome = next => outcome?,
                () = signals.next() => break,
            }
        }
        Ok(reader.finish().await?)
    }
}

pub fn print(out: Output, message: &DeliveredMessage) -> Result<()> {
    let json = if out.json { &serde_json::to_string(message)? } else { message.payload.as_str() };
    out.json_text(&one_line(json))
}
