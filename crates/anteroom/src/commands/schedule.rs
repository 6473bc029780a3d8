//! `anteroom schedule`

use anteroom_api::{
    Duration, Json, Name, Paging, Tag, Target, Time, TimeZone, Wait, Watch, parse,
    schedules::{
        CancelSchedule, Cancellation, Cron, Fire, FireSchedule, GetSchedule, ListSchedules, Missed, NewSchedule,
        NewStep, Schedule, ScheduleFilter, ScheduleState, ScheduleWarning, SetSchedule, StepState,
    },
};
use anyhow::Result;
use jiff::ZonedDateTime;

use crate::{
    context::{Confirm, Context, Limit},
    exit::Exit,
    output::Output,
    values,
    waiting::{WaitFlag, ran_out},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a schedule, or replace it whole
    #[command(visible_alias = "create")]
    Set(Box<Set>),
    /// Show a schedule and its steps
    #[command(visible_aliases = ["show", "view"])]
    Get {
        name: Name,
        #[command(flatten)]
        wait: WaitFlag,
    },
    /// List schedules by name
    #[command(visible_alias = "ls")]
    List {
        /// Only the names that start with this
        prefix: Option<Tag>,
        /// active, ended or cancelled
        #[arg(long, value_parser = values::word::<ScheduleState>)]
        state: Option<ScheduleState>,
        #[command(flatten)]
        limit: Limit,
    },
    /// Fire a step now, and cancel the unfinished steps before it
    Fire {
        name: Name,
        /// Required if the schedule has several
        step: Option<Name>,
        /// Only if the schedule has this revision
        #[arg(long, value_name = "N")]
        revision: Option<u64>,
    },
    /// Cancel a schedule with its unfinished jobs and messages
    #[command(visible_aliases = ["delete", "rm"])]
    Cancel {
        name: Name,
        /// Your own number, above the schedule's
        #[arg(long, value_name = "N")]
        revision: Option<u64>,
        #[command(flatten)]
        confirm: Confirm,
    },
    /// Print the next runs of a cron line. Needs no server
    Preview(Preview),
}

impl Command {
    pub async fn run(self, cx: &Context<'_>) -> Result<()> {
        match self {
            Self::Set(set) => set.run(cx).await,
            Self::Get { name, wait } => {
                let schedule = cx.client.call(GetSchedule { name, query: Watch::default() }).await?;
                if wait.is_given() { await_end(cx, schedule, wait).await } else { cx.out.object(&schedule) }
            }
            Self::List { prefix, state, limit } => {
                let page = |Paging { cursor, limit }| ListSchedules {
                    query: ScheduleFilter { state, prefix: prefix.clone(), cursor, limit },
                };
                cx.list(limit, &["name", "state", "phase", "next_at", "every", "cron", "revision"], page).await
            }
            Self::Fire { name, step, revision } => {
                let call = FireSchedule { name, body: Fire { step: step.clone(), revision } };
                let schedule = heed_warning(cx.client.call(call).await?)?;
                cx.out.outcome(&schedule, describe_firing(&schedule, step.as_ref()))
            }
            Self::Cancel { name, revision, confirm } => {
                confirm.ask(&format!("Cancel schedule {name} with its unfinished jobs and messages?"))?;
                cx.change(CancelSchedule { name, query: Cancellation { revision } }, describe_cancellation).await
            }
            Self::Preview(preview) => preview.run(cx.out),
        }
    }
}

/// Shows a schedule once it has ended, or the wait has.
async fn await_end(cx: &Context<'_>, schedule: Schedule, wait: WaitFlag) -> Result<()> {
    let (client, name) = (cx.patient(), schedule.name.clone());
    let ask = async |_: &Schedule, query| client.call(GetSchedule { name: name.clone(), query }).await;
    let schedule = wait.until(schedule, |schedule| schedule.state != ScheduleState::Active, ask).await?;
    let shown = cx.out.object(&schedule);
    verdict(&schedule).and(shown)
}

/// Fails if the request delivers nothing.
fn heed_warning(schedule: Schedule) -> Result<Schedule> {
    let why = match schedule.warning {
        None => return Ok(schedule),
        Some(ScheduleWarning::RunSkipped) => "did not fire: its last run is unfinished",
        Some(ScheduleWarning::NothingToFire) => "has nothing left to fire: to run its steps again, cancel it first",
    };
    Err(Exit::Conflict.because(format!("schedule {} {why}", schedule.name)))
}

fn describe_firing(schedule: &Schedule, wanted: Option<&Name>) -> String {
    let step = schedule.steps.iter().find(|step| wanted.is_none_or(|name| step.name == *name));
    match step.and_then(|step| Some((step, step.fired_at?))) {
        Some((step, at)) => format!("Step {} of {} fired at {at}", step.name, schedule.name),
        None => format!("Schedule {} has fired", schedule.name),
    }
}

fn describe_cancellation(Schedule { name, handed_out, .. }: &Schedule) -> String {
    match handed_out.join(", ") {
        none if none.is_empty() => format!("Cancelled schedule {name}; nothing had been handed out"),
        steps => format!("Cancelled schedule {name}; already handed out: {steps}"),
    }
}

/// Succeeds if a schedule that was waited for has ended without a failure.
fn verdict(Schedule { name, state, steps, .. }: &Schedule) -> Result<()> {
    match (state, steps.iter().find(|step| step.state == StepState::Failed)) {
        (ScheduleState::Active, _) => Err(ran_out(format!("schedule {name} is still active"), None)),
        (ScheduleState::Cancelled, _) => Err(Exit::EndedBadly.because(format!("schedule {name} was cancelled"))),
        (_, Some(step)) => Err(Exit::EndedBadly.because(format!("step {} of schedule {name} failed", step.name))),
        (ScheduleState::Ended, None) => Ok(()),
    }
}

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("when").required(true)))]
#[command(group(clap::ArgGroup::new("target").args(["queue", "mailbox", "steps"]).multiple(true).required(true)))]
#[command(after_help = r#"Examples:
  anteroom schedule set order-17 '{"order":17}' --queue unpaid --delay 30m
  anteroom schedule set report --queue reports --cron '0 9 * * MON-FRI' --time-zone Europe/Berlin
  anteroom schedule set game-7 --queue games --step start=2027-03-01T09:00Z --step finish=+45m"#)]
pub struct Set {
    name: Name,
    /// Any JSON value, @FILE, or @- for standard input
    #[arg(value_parser = values::json, allow_negative_numbers = true)]
    payload: Option<Json>,
    /// Each firing puts a job in this queue
    #[arg(long, value_name = "NAME", conflicts_with = "mailbox")]
    queue: Option<Name>,
    /// Each firing sends a message to this mailbox
    #[arg(long, value_name = "NAME")]
    mailbox: Option<Name>,
    /// How long each message stays deliverable [default: for ever]
    #[arg(long, value_name = "DURATION", requires = "mailbox", conflicts_with = "queue")]
    ttl: Option<Duration>,
    /// Fire once, at a time such as 2027-03-01T09:00Z
    #[arg(long, value_name = "TIME", group = "when")]
    at: Option<Time>,
    /// Fire once, after a time such as 90s or "1h 30m"
    #[arg(long, value_name = "DURATION", group = "when")]
    delay: Option<Duration>,
    /// A step at a time, or at a delay after the one before. Repeat it for each step
    #[arg(long, value_name = "NAME=TIME|NAME=+DURATION", group = "when", value_parser = step)]
    step: Vec<NewStep>,
    /// The steps as the API takes them, which allows each a payload and a target; or @FILE
    #[arg(long, value_name = "JSON", group = "when", value_parser = values::json)]
    steps: Option<Json>,
    /// Fire at this interval
    #[arg(long, value_name = "DURATION", group = "when")]
    every: Option<Duration>,
    /// Fire whenever this line matches. Try it first with `anteroom schedule preview`
    #[arg(long, value_name = "LINE", group = "when", requires = "time_zone")]
    cron: Option<Cron>,
    /// The zone of a cron line or of times without an offset, such as Europe/Berlin
    #[arg(long, value_name = "ZONE")]
    time_zone: Option<TimeZone>,
    /// What becomes of recurring runs that fell due while the server was down [default: once]
    #[arg(long, value_name = "once|skip", value_parser = values::word::<Missed>)]
    missed: Option<Missed>,
    /// Your own rising number, which makes a late request harmless
    #[arg(long, value_name = "N")]
    revision: Option<u64>,
    #[command(flatten)]
    wait: WaitFlag,
}

fn step(argument: &str) -> Result<NewStep, String> {
    let (name, when) = argument.split_once('=').ok_or("write NAME=TIME or NAME=+DURATION, such as finish=+45m")?;
    let (at, delay) = match when.strip_prefix('+') {
        Some(delay) => (None, Some(delay.parse()?)),
        None => (Some(when.parse().map_err(|why| format!("{why}. A delay starts with +, as in {name}=+45m"))?), None),
    };
    Ok(NewStep { name: name.parse()?, at, delay, payload: None, target: None })
}

impl Set {
    async fn run(self, cx: &Context<'_>) -> Result<()> {
        let Self { name, at, delay, every, cron, time_zone, missed, revision, ttl, .. } = self;
        let steps = match self.steps {
            Some(steps) => {
                parse::body::<NewSchedule>(format!(r#"{{"steps":{steps}}}"#).as_bytes())
                    .map_err(|why| Exit::Invalid.because(why.to_string()))?
                    .steps
            }
            None => Some(self.step).filter(|steps| !steps.is_empty()),
        };
        let target = self.queue.map(Target::Queue).or(self.mailbox.map(|name| Target::Mailbox { name, ttl }));
        let payload = self.payload.unwrap_or_default();
        let body = NewSchedule { target, payload, at, delay, steps, every, cron, time_zone, missed, revision };
        let schedule = heed_warning(cx.client.call(SetSchedule { name, query: Wait::default(), body }).await?)?;
        if self.wait.is_given() {
            return await_end(cx, schedule, self.wait).await;
        }
        let name = &schedule.name;
        let brief = match (schedule.next_at, schedule.state) {
            (Some(next), _) => format!("Schedule {name} fires next at {next}"),
            (None, ScheduleState::Active) => format!("Schedule {name} has fired"),
            (None, _) => format!("Schedule {name} has ended. To run it again, cancel it first"),
        };
        cx.out.outcome(&schedule, brief)
    }
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  anteroom schedule preview '0 9 * * MON-FRI' --time-zone Europe/Berlin")]
pub struct Preview {
    /// 5 fields as in Unix, or 6 with seconds first and then an optional year. Quote it
    #[arg(value_name = "LINE")]
    cron: Cron,
    /// Such as Europe/Berlin or UTC
    #[arg(long, value_name = "ZONE")]
    time_zone: TimeZone,
    /// How many runs to print
    #[arg(long, short = 'n', value_name = "N", default_value_t = 5)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    count: u16,
    /// Start after this time [default: now]
    #[arg(long, value_name = "TIME")]
    after: Option<Time>,
}

impl Preview {
    pub fn run(&self, out: Output) -> Result<()> {
        let Self { cron, time_zone: zone, count, after } = self;
        let after = after.unwrap_or_else(|| Time::Exact(jiff::Timestamp::now().into()));
        let first = after.resolve(Some(zone)).and_then(|after| cron.first_after(after, zone));
        let first = first.map_err(|why| Exit::Invalid.because(why))?;
        let mut runs = std::iter::successors(Some(first), |run| cron.after(*run, zone)).take(usize::from(*count));
        if out.json {
            return out.json_value(&runs.collect::<Vec<_>>());
        }
        runs.try_for_each(|run| {
            let local = ZonedDateTime::new(run.into(), zone.0.clone());
            out.line(format!("{}  {run}", local.strftime("%a %Y-%m-%d %H:%M:%S %:z")))
        })
    }
}
