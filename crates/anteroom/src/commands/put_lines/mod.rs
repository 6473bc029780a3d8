//! `anteroom job put --file`
//!
//! Batches go one after another, and the first trouble ends the run. What was put is therefore always the lines up to
//! some number, which the user can go on from.

mod reader;

use std::{collections::VecDeque, path::Path, pin::pin};

use anteroom_api::{Batch, Code, Id, MAX_BATCH, Name, Problem, Wait, queues::PutJobs};
use anteroom_client::{Client, Error};
use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
pub use reader::Format;
use reader::{BadLine, Line, Place};
use serde::Serialize;
use tokio::{select, sync::mpsc};

use crate::{
    context::Context,
    exit::Exit,
    signals::{StopSignals, interrupted},
    values,
};

/// Well under the server's default limit for a request. A server with a lower one gets smaller batches.
const BATCH_BYTES: usize = 4 << 20;

pub async fn run(cx: &Context<'_>, queue: &Name, path: &Path, format: Format, from_line: u64) -> Result<()> {
    let input = values::open_text(path)
        .map_err(|error| Exit::Invalid.because(format!("cannot open {}: {error}", path.display())))?;
    let mut sender = Sender {
        cx,
        queue,
        client: cx.client.clone(),
        signals: StopSignals::listen()?,
        bar: progress_bar(path)?,
        lines: reader::start(input, format, from_line),
        pending: VecDeque::new(),
        pending_bytes: 0,
        bad_line: None,
        account: Account { next_line: from_line.max(1), ..Account::default() },
    };
    let sent = sender.send_all().await;
    sender.bar.finish_and_clear();
    let account = sender.account;
    match sent {
        Ok(()) => cx.out.outcome(&account, account.what_was_put(queue)),
        Err(error) => {
            if cx.out.json {
                // The cause decides the exit code, even if nobody reads this.
                let _ = cx.out.json_value(&account);
            }
            let story = format!("{error:#}\n{}\n{}", account.what_was_put(queue), account.what_was_not());
            Err(Exit::of(&error).because(story))
        }
    }
}

fn progress_bar(path: &Path) -> Result<ProgressBar> {
    let (bar, template) = match path.metadata() {
        Ok(file) if file.is_file() && path != "-" => (ProgressBar::new(file.len()), "{wide_bar} {msg}, {eta} left"),
        _ => (ProgressBar::new_spinner(), "{spinner} {msg}"),
    };
    Ok(bar.with_style(ProgressStyle::with_template(template)?))
}

/// What has become of the input so far.
#[derive(Default, Serialize)]
struct Account {
    /// Lines that the server took.
    put: u64,
    /// Of those, the lines with a `key`, each of which may have met a job that was waiting.
    keyed: u64,
    first_line: Option<u64>,
    last_line: Option<u64>,
    last_id: Option<Id>,
    /// The first and last line of a batch that was sent and never answered.
    unknown_lines: Option<(u64, u64)>,
    /// No line from here on was put.
    next_line: u64,
}

impl Account {
    fn what_was_put(&self, queue: &Name) -> String {
        let (Some(first), Some(last)) = (self.first_line, self.last_line) else {
            return format!(
                "No job {} put in {queue}.",
                if self.unknown_lines.is_some() { "is known to be" } else { "was" }
            );
        };
        let text = match self.put {
            1 => format!("Put 1 job in {queue}: line {first}."),
            put => format!("Put {put} jobs in {queue}: lines {first} to {last}."),
        };
        match self.keyed {
            0 => text,
            keyed => format!("{text} A key was on {keyed} of them, and only one job waits per key."),
        }
    }

    fn what_was_not(&self) -> String {
        let next = self.next_line;
        let doubt = self.unknown_lines.map(|(first, last)| {
            format!("Lines {first} to {last} were put wholly or not at all: look at the queue to see which.\n")
        });
        format!("{}Nothing from line {next} on was put. Go on with --from-line {next}.", doubt.unwrap_or_default())
    }
}

struct Sender<'a> {
    cx: &'a Context<'a>,
    queue: &'a Name,
    client: Client,
    signals: StopSignals,
    bar: ProgressBar,
    lines: mpsc::Receiver<Result<Vec<Line>, BadLine>>,
    pending: VecDeque<Line>,
    pending_bytes: usize,
    /// Ends the run once the lines before it, which are those in `pending`, have been put.
    bad_line: Option<(u64, anyhow::Error)>,
    account: Account,
}

impl Sender<'_> {
    async fn send_all(&mut self) -> Result<()> {
        let mut batch_lines = MAX_BATCH;
        while self.fill().await? {
            let mut bytes = 0;
            let fitting = self.pending.iter().take(batch_lines).take_while(|line| {
                bytes += line.place.bytes;
                bytes <= BATCH_BYTES
            });
            let count = fitting.count().max(1);
            let (places, jobs): (Vec<_>, _) = self.pending.drain(..count).map(|line| (line.place, line.job)).unzip();
            let mut call = PutJobs { queue: self.queue.clone(), query: Wait::default(), body: Batch::many(jobs) };
            let Some(problem) = self.send(&call, &places).await? else {
                self.pending_bytes -= places.iter().map(|place| place.bytes).sum::<usize>();
                continue;
            };
            for (&place, job) in places.iter().zip(call.body.items.drain(..)).rev() {
                self.pending.push_front(Line { place, job });
            }
            let (culprit, problem) = match blame(problem) {
                (Some(place), problem) if place < count => (place, problem),
                (_, problem) if problem.code != Code::TooLarge => return Err(Error::Refused(problem).into()),
                (_, problem) if count == 1 => (0, problem),
                _ => {
                    batch_lines = count / 2;
                    continue;
                }
            };
            let number = places[culprit].number;
            let refusal = anyhow::Error::new(Error::Refused(problem)).context(format!("line {number} was refused"));
            self.bad_line = Some((number, refusal));
            self.pending.truncate(culprit);
        }
        let Some((number, error)) = self.bad_line.take() else { return Ok(()) };
        self.account.next_line = number;
        Err(error)
    }

    /// Waits for lines, takes as many as are at hand for one batch, and says whether there are any.
    async fn fill(&mut self) -> Result<bool> {
        while self.bad_line.is_none() && self.pending.len() < MAX_BATCH && self.pending_bytes < BATCH_BYTES {
            let chunk = match self.pending.is_empty() {
                true => select! {
                    biased;
                    () = self.signals.next() => return Err(interrupted()),
                    chunk = self.lines.recv() => chunk,
                },
                false => self.lines.try_recv().ok(),
            };
            match chunk {
                Some(Ok(lines)) => {
                    self.pending_bytes += lines.iter().map(|line| line.place.bytes).sum::<usize>();
                    self.pending.extend(lines);
                }
                Some(Err(BadLine { number, why })) => {
                    self.bad_line = Some((number, Exit::Invalid.because(format!("line {number} {why}"))));
                }
                None => break,
            }
        }
        Ok(!self.pending.is_empty())
    }

    /// Sends one batch and accounts for it. Returns the server's reason if it refused the batch.
    async fn send(&mut self, call: &PutJobs, places: &[Place]) -> Result<Option<Problem>> {
        let (first, last) = (places[0], places[places.len() - 1]);
        let client = self.client.clone();
        let mut putting = pin!(client.call_ref(call, None));
        let mut is_interrupted = false;
        // One signal lets the answer arrive, since only the answer makes the account exact.
        let answer = loop {
            select! {
                answer = &mut putting => break answer,
                () = self.signals.next() => if std::mem::replace(&mut is_interrupted, true) {
                    break Err(Error::OutcomeUnknown("interrupted while a batch was on its way".into()));
                },
            }
        };
        let account = &mut self.account;
        let refusal = match answer {
            Ok(jobs) => {
                account.put += places.len() as u64;
                account.keyed += call.body.items.iter().filter(|job| job.key.is_some()).count() as u64;
                account.first_line.get_or_insert(first.number);
                account.last_line = Some(last.number);
                account.last_id = jobs.items.last().map(|job| job.id);
                account.next_line = last.number + 1;
                self.bar.set_position(last.end);
                self.bar.set_message(format!("{} jobs", account.put));
                self.client = self.cx.patient();
                None
            }
            Err(Error::Refused(problem)) => Some(problem),
            Err(error) => {
                if matches!(error, Error::OutcomeUnknown(_)) {
                    account.unknown_lines = Some((first.number, last.number));
                    account.next_line = last.number + 1;
                }
                return Err(error.into());
            }
        };
        if is_interrupted { Err(interrupted()) } else { Ok(refusal) }
    }
}

/// Splits a field such as `[2].priority` into the place in the batch and the problem of that job alone.
fn blame(problem: Problem) -> (Option<usize>, Problem) {
    let parts = problem.field.as_deref().and_then(|field| field.strip_prefix('[')?.split_once(']'));
    let Some((place, inner)) = parts else { return (None, problem) };
    (place.parse().ok(), Problem { field: inner.strip_prefix('.').map(str::to_owned), ..problem })
}
