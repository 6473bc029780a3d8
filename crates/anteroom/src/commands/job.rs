//! `anteroom job`

use std::path::PathBuf;

use anteroom_api::{
    Batch, Duration, Id, Json, Lease, Name, OnConflict, Paging, Tag, Time, TimeZone, Wait, Watch,
    queues::{CancelJob, GetJob, Heartbeat, Job, JobFilter, JobState, ListJobs, NewJob, PutJobs, RenewLease, RetryJob},
};
use anyhow::Result;

use super::put_lines;
use crate::{
    context::{Context, Limit, only},
    exit::Exit,
    values,
    waiting::{WaitFlag, ran_out},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Put one job and print its id, or put a job for each line of a file
    Put(Box<Put>),
    /// Show a job, with its payload, result and errors
    #[command(visible_aliases = ["show", "view"])]
    Get {
        id: Id,
        #[command(flatten)]
        wait: WaitFlag,
    },
    /// List a queue's jobs, oldest first
    #[command(visible_alias = "ls")]
    List {
        queue: Name,
        /// scheduled, ready, running, done, dead or cancelled
        #[arg(long, value_parser = values::word::<JobState>)]
        state: Option<JobState>,
        /// Only the jobs with this key
        #[arg(long)]
        key: Option<Tag>,
        /// Only the jobs of this group
        #[arg(long)]
        group: Option<Tag>,
        #[command(flatten)]
        limit: Limit,
    },
    /// Cancel a job, whether it is waiting, running or dead
    Cancel { id: Id },
    /// Give a dead job fresh attempts
    Retry { id: Id },
    /// Report progress, from a program that `anteroom work` runs
    Progress {
        /// Any JSON value of up to 4 KiB
        #[arg(value_parser = values::json)]
        progress: Json,
        /// The running job's lease
        #[arg(long, env = "ANTEROOM_JOB_LEASE", hide_env_values = true)]
        lease: Lease,
    },
}

impl Command {
    pub async fn run(self, cx: &Context<'_>) -> Result<()> {
        match self {
            Self::Put(put) => put.run(cx).await,
            Self::Get { id, wait } => {
                let job = wait_for(cx, cx.client.job(id).await?, wait).await?;
                let shown = cx.out.object(&job);
                if wait.is_given() { verdict(&job).and(shown) } else { shown }
            }
            Self::List { queue, state, key, group, limit } => {
                let columns = &["id", "state", "attempt", "group", "key", "due_at", "ended_at", "waiting_for"];
                let page = |Paging { cursor, limit }| ListJobs {
                    queue: queue.clone(),
                    query: JobFilter {
                        state,
                        key: key.clone(),
                        group: group.clone(),
                        newest_first: None,
                        cursor,
                        limit,
                    },
                };
                cx.list(limit, columns, page).await
            }
            Self::Cancel { id } => match cx.client.call(CancelJob { id }).await? {
                job if job.state == JobState::Cancelled => cx.out.outcome(&job, format!("Cancelled job {id}")),
                job => Err(Exit::Conflict.because(format!("job {id} is {} already", job.state))),
            },
            Self::Retry { id } => cx.change(RetryJob { id }, |job| format!("Job {id} is {} again", job.state)).await,
            Self::Progress { progress, lease } => {
                cx.client.call(RenewLease { lease, body: Heartbeat { progress: Some(progress) } }).await?;
                Ok(())
            }
        }
    }
}

#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  anteroom job put emails '{"to":"ada@example.com"}' --delay 10m
  anteroom job put reports '{"year":2026}' --wait
  anteroom job put emails --file people.jsonl"#)]
pub struct Put {
    /// The queue, which is made on first use
    queue: Name,
    /// Any JSON value, @FILE, or @- for standard input
    #[arg(value_parser = values::json, required_unless_present = "file", allow_negative_numbers = true)]
    payload: Option<Json>,
    /// A JSON Lines file with a payload on each line, or - for standard input
    #[arg(long, short, conflicts_with_all = ["payload", "key", "wait", "idempotency_key"])]
    file: Option<PathBuf>,
    /// Each line is a whole job, such as {"payload": 1, "group": "ada"}. Flags fill in what it leaves out
    #[arg(long, requires = "file", conflicts_with = "payload")]
    whole_jobs: bool,
    /// Start at this line of the file
    #[arg(long, requires = "file", conflicts_with = "payload", value_name = "N")]
    from_line: Option<u64>,
    #[command(flatten)]
    wait: WaitFlag,
    /// When it is due, such as 2027-03-01T09:00Z
    #[arg(long, value_name = "TIME", conflicts_with = "delay")]
    at: Option<Time>,
    /// How long from now it is due, such as 90s or "1h 30m"
    #[arg(long, value_name = "DURATION")]
    delay: Option<Duration>,
    /// The zone of a time without an offset, such as Europe/Berlin
    #[arg(long, value_name = "ZONE")]
    time_zone: Option<TimeZone>,
    /// Higher goes first [default: 0]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    priority: Option<i32>,
    /// Groups get equal shares of worker time
    #[arg(long)]
    group: Option<Tag>,
    /// At most one job waits per key
    #[arg(long)]
    key: Option<Tag>,
    /// When the key is taken: keep that job, or replace it [default: keep]
    #[arg(long, value_name = "keep|replace", value_parser = values::word::<OnConflict>)]
    on_conflict: Option<OnConflict>,
    /// Jobs with one order key run one at a time, in order
    #[arg(long, value_name = "KEY")]
    order_key: Option<Tag>,
    /// The longest that one attempt may run [default: the queue's]
    #[arg(long, value_name = "DURATION")]
    timeout: Option<Duration>,
    /// How often it is tried [default: the queue's]
    #[arg(long, value_name = "N")]
    max_attempts: Option<u16>,
    /// Repeating the command with this key within 10 minutes puts nothing more
    #[arg(long, value_name = "KEY")]
    idempotency_key: Option<String>,
}

impl Put {
    async fn run(self, cx: &Context<'_>) -> Result<()> {
        let Self { queue, wait, at, delay, time_zone, priority, group, key, on_conflict, order_key, .. } = self;
        let job = NewJob {
            payload: self.payload.unwrap_or_default(),
            queue: None,
            at,
            delay,
            time_zone,
            priority,
            group,
            key,
            on_conflict,
            order_key,
            timeout: self.timeout,
            max_attempts: self.max_attempts,
        };
        if let Some(path) = self.file {
            let format = put_lines::Format { defaults: job, whole_jobs: self.whole_jobs };
            return put_lines::run(cx, &queue, &path, format, self.from_line.unwrap_or(1)).await;
        }
        let call = PutJobs { queue: queue.clone(), query: Wait::default(), body: Batch::one(job) };
        let job = only(cx.client.call_ref(&call, self.idempotency_key.as_deref()).await?)?;
        let id = job.id;
        if !wait.is_given() {
            cx.out.outcome(&job, id)?;
            cx.out.hint(format!("The job is {} in {queue}. Follow it with: anteroom job get {id}", job.state));
            return Ok(());
        }
        cx.out.hint(format!("Waiting for job {id} in {queue}..."));
        // Reading it brings the result, even of a job that had ended when a repeated put met it.
        let waited = async { wait_for(cx, cx.patient().job(id).await?, wait).await };
        // The job exists, so an exit code which says that nothing was changed would invite a second one.
        let job = waited.await.map_err(|why| Exit::Failure.because(format!("job {id} was put, but then: {why}")))?;
        let shown = match &job.result {
            _ if cx.out.json => cx.out.json_value(&job),
            Some(result) => cx.out.json_text(result.as_str()),
            None => Ok(()),
        };
        verdict(&job).and(shown)
    }
}

async fn wait_for(cx: &Context<'_>, job: Job, wait: WaitFlag) -> Result<Job> {
    let client = cx.patient();
    let ask = async |job: &Job, query: Watch| client.call(GetJob { id: job.id, query }).await;
    Ok(wait.until(job, |job| job.state.has_ended(), ask).await?)
}

/// Succeeds if a job that was waited for is done.
fn verdict(job: &Job) -> Result<()> {
    let Job { id, state, .. } = job;
    let last_error = job.errors.iter().flatten().last().map(|last| format!(": {}", last.error)).unwrap_or_default();
    match state {
        JobState::Done => Ok(()),
        JobState::Dead => Err(Exit::EndedBadly.because(format!("job {id} is dead{last_error}"))),
        JobState::Cancelled => Err(Exit::EndedBadly.because(format!("job {id} was cancelled"))),
        _ => Err(ran_out(format!("job {id} is still {state}"), job.waiting_for.as_deref())),
    }
}
