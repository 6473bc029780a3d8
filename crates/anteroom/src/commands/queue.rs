//! `anteroom queue`

use anteroom_api::{
    Duration, Name, Patch, Tag, Target,
    queues::{
        BackoffChanges, DeleteJobs, DeleteQueue, GetQueue, JobSelection, JobState, ListQueues, QueueChanges, Rate,
        RetryQueue, SetQueue, WebhookChanges,
    },
};
use anyhow::Result;

use crate::{
    context::{Confirm, Context, Limit},
    values::{self, setting},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List queues, with their jobs counted by state
    #[command(visible_alias = "ls")]
    List(Limit),
    /// Show a queue's counts and settings
    #[command(visible_aliases = ["show", "view"])]
    Get { queue: Name },
    /// Make a queue or change its settings. The value `default` resets one
    #[command(visible_alias = "create")]
    Set {
        queue: Name,
        #[command(flatten)]
        settings: Box<Settings>,
    },
    /// Hand out no more jobs. Running ones go on
    Pause { queue: Name },
    /// Hand out jobs again
    Resume { queue: Name },
    /// Give all dead jobs fresh attempts
    Retry { queue: Name },
    /// Delete the jobs in one state. Unfinished ones are cancelled instead
    Purge {
        queue: Name,
        /// scheduled, ready, running, done, dead or cancelled
        #[arg(long, value_parser = values::word::<JobState>)]
        state: JobState,
        /// Only the jobs of this group
        #[arg(long)]
        group: Option<Tag>,
        #[command(flatten)]
        confirm: Confirm,
    },
    /// Delete a queue with all its jobs
    #[command(visible_alias = "rm")]
    Delete {
        queue: Name,
        #[command(flatten)]
        confirm: Confirm,
    },
}

impl Command {
    pub async fn run(self, cx: &Context<'_>) -> Result<()> {
        match self {
            Self::List(limit) => {
                let columns = &[
                    "name",
                    "counts/scheduled",
                    "counts/ready",
                    "counts/running",
                    "counts/done",
                    "counts/dead",
                    "counts/cancelled",
                    "paused",
                ];
                cx.list(limit, columns, |query| ListQueues { query }).await
            }
            Self::Get { queue } => cx.show(GetQueue { queue }).await,
            Self::Set { queue, settings } => cx.show(SetQueue { queue, body: settings.changes() }).await,
            Self::Pause { queue } => set_paused(cx, queue, true).await,
            Self::Resume { queue } => set_paused(cx, queue, false).await,
            Self::Retry { queue } => {
                cx.change(RetryQueue { queue }, |queue| format!("Retrying the dead jobs of {}", queue.name)).await
            }
            Self::Purge { queue, state, group, confirm } => {
                let of_group = group.as_ref().map(|group| format!(" in group {group}")).unwrap_or_default();
                let jobs = format!("the {state} jobs of {queue}{of_group}");
                confirm.ask(&format!("Purge {jobs}?"))?;
                cx.change(DeleteJobs { queue, query: JobSelection { state, group } }, |_| format!("Purging {jobs}"))
                    .await
            }
            Self::Delete { queue, confirm } => {
                confirm.ask(&format!("Delete queue {queue} with all its jobs?"))?;
                cx.change(DeleteQueue { queue }, |queue| format!("Deleted queue {}", queue.name)).await
            }
        }
    }
}

async fn set_paused(cx: &Context<'_>, queue: Name, paused: bool) -> Result<()> {
    // A PUT would make the queue, and a mistyped name would then seem to have been paused.
    cx.client.call(GetQueue { queue: queue.clone() }).await?;
    let body = QueueChanges { paused: Patch::Set(paused), ..QueueChanges::default() };
    let verb = if paused { "Paused" } else { "Resumed" };
    cx.change(SetQueue { queue, body }, |queue| format!("{verb} queue {}", queue.name)).await
}

#[derive(clap::Args)]
pub struct Settings {
    /// The longest that one attempt may run
    #[arg(long, value_name = "DURATION", value_parser = setting::<Duration>)]
    timeout: Option<Patch<Duration>>,
    /// How often a job is tried before it is dead
    #[arg(long, value_name = "N", value_parser = setting::<u16>)]
    max_attempts: Option<Patch<u16>>,
    /// The wait before the first retry, which then doubles
    #[arg(long, value_name = "DURATION", value_parser = setting::<Duration>)]
    backoff_first: Option<Patch<Duration>>,
    /// The longest wait before a retry
    #[arg(long, value_name = "DURATION", value_parser = setting::<Duration>)]
    backoff_max: Option<Patch<Duration>>,
    /// The most jobs running at once
    #[arg(long, value_name = "N", value_parser = setting::<u32>)]
    concurrency: Option<Patch<u32>>,
    /// The most jobs of one group running at once
    #[arg(long, value_name = "N", value_parser = setting::<u32>)]
    group_concurrency: Option<Patch<u32>>,
    /// The most jobs handed out per period, such as 100/1m
    #[arg(long, value_name = "N/DURATION", value_parser = rate)]
    rate: Option<Patch<Rate>>,
    /// How long done and cancelled jobs are kept
    #[arg(long, value_name = "DURATION", value_parser = setting::<Duration>)]
    keep_done: Option<Patch<Duration>>,
    /// Where events go: queue:NAME or mailbox:NAME
    #[arg(long, value_name = "TARGET", value_parser = values::target)]
    notify: Option<Patch<Target>>,
    /// Have the server POST each payload here. A new signing secret is shown once
    #[arg(long, value_name = "URL", value_parser = webhook)]
    webhook: Option<Patch<WebhookChanges>>,
}

impl Settings {
    fn changes(self) -> QueueChanges {
        let backoff = (self.backoff_first.is_some() || self.backoff_max.is_some()).then(|| BackoffChanges {
            first: self.backoff_first.unwrap_or_default(),
            max: self.backoff_max.unwrap_or_default(),
        });
        QueueChanges {
            paused: Patch::Keep,
            timeout: self.timeout.unwrap_or_default(),
            max_attempts: self.max_attempts.unwrap_or_default(),
            backoff: backoff.into(),
            concurrency: self.concurrency.unwrap_or_default(),
            group_concurrency: self.group_concurrency.unwrap_or_default(),
            rate: self.rate.unwrap_or_default(),
            keep_done: self.keep_done.unwrap_or_default(),
            notify: self.notify.unwrap_or_default(),
            webhook: self.webhook.unwrap_or_default(),
        }
    }
}

fn rate(argument: &str) -> Result<Patch<Rate>, String> {
    values::setting_with(argument, |text| {
        let parts = text.split_once('/').and_then(|(max, per)| Some((max.parse().ok()?, per)));
        let (max, per) = parts.ok_or("write a count and a period, such as 100/1m")?;
        Ok(Rate { max, per: per.parse()? })
    })
}

fn webhook(argument: &str) -> Result<Patch<WebhookChanges>, String> {
    values::setting_with(argument, |url| Ok(WebhookChanges { url: Some(url.to_owned()), ..WebhookChanges::default() }))
}
