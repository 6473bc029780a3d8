use std::cell::Cell;
use std::time::Instant;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::findings;
use crate::jobs::anteroom::{Extra, QUEUE, Queue, Worker};
use crate::jobs::{self, Client};
use crate::ledger::Ledger;
use crate::net::http::{Connection, Request};
use crate::options::Options;
use crate::report::{self, Unit, count};
use crate::sample::{Figure, Sample, percentile};

const LIMIT: f64 = 1.5;
pub const WARM_UP_TURNS: usize = 20;
pub const TURNS: usize = 300;
/// Short enough that a page is as long at either size.
pub const PAGE: usize = 20;

/// What grows.
#[derive(Clone, Copy)]
enum Dimension {
    Backlog,
    History,
    Groups,
    Keys,
    OrderKeys,
}

pub async fn run(options: &Options) -> Result<()> {
    println!(
        "Two servers differ tenfold in one respect. One connection makes each call {TURNS} times a round, leaving the \
         backlog level; the figure is the median time of a call. Groups and order keys have two jobs each. Lists ask \
         for {PAGE} jobs.\n"
    );
    for (dimension, name, full) in [
        (Dimension::Backlog, "Waiting jobs", 1_000_000),
        (Dimension::History, "Finished jobs", 1_000_000),
        (Dimension::Groups, "Groups", 100_000),
        (Dimension::Keys, "Keys", 100_000),
        (Dimension::OrderKeys, "Order keys", 100_000),
    ] {
        compare_sizes(options, dimension, name, options.sized(full)).await.context(name)?;
    }
    Ok(())
}

async fn compare_sizes(options: &Options, dimension: Dimension, name: &str, size: usize) -> Result<()> {
    let small = Subject::prepare(options, dimension, size / 10).await?;
    let large = Subject::prepare(options, dimension, size).await?;
    // This also gives the servers the run times that their estimates come from.
    round([&small, &large], WARM_UP_TURNS).await?;
    let unplaced = || small.unplaced.get() + large.unplaced.get();
    let unplaced_in_warm_up = unplaced();
    let mut rounds = [Vec::new(), Vec::new()];
    for number in 1..=options.rounds() {
        let samples = round([&small, &large], TURNS).await?;
        for ((sample, rounds), subject) in samples.into_iter().zip(&mut rounds).zip([&small, &large]) {
            report::progress(&format!("{name}: {}", count(subject.size)), number, &sample);
            rounds.push(sample);
        }
    }
    judge(name, size, &rounds);
    let unplaced = unplaced() - unplaced_in_warm_up;
    if unplaced > 0 {
        println!("**Incomplete:** {} reads of a job lacked `ahead` or `estimated_start`.\n", count(unplaced));
    }
    Ok(())
}

/// Prints each call's time at a tenth of `size` and at `size`, from the rounds of each.
pub fn judge(name: &str, size: usize, rounds: &[Vec<Sample>; 2]) {
    let medians = rounds.each_ref().map(|rounds| Sample::median(rounds));
    let calls =
        || medians[0].figures().zip(medians[1].figures()).map(|((call, small), (_, large))| (call, small, large));
    let row = |(call, small, large): (Figure, f64, f64)| {
        let judged = report::verdict(&format!("{LIMIT}x"), large / small <= LIMIT);
        vec![
            call.name.to_owned(),
            call.unit.show(small),
            call.unit.show(large),
            format!("{:.2}x", large / small),
            judged,
        ]
    };
    report::table(&[name, &count(size / 10), &count(size), "Ratio", "Limit"], &calls().map(row).collect::<Vec<_>>());
    let ratios = calls().map(|(call, small, large)| (call.name.to_lowercase(), large / small));
    if let Some((call, ratio)) = ratios.max_by(|a, b| a.1.total_cmp(&b.1)) {
        let work = format!("Ten times the {}: the call that slows most", name.to_lowercase());
        findings::limit(work, format!("{ratio:.2}x ({call})"), format!("{LIMIT}x"), ratio <= LIMIT);
    }
}

/// The sizes alternate at every turn: a call this short swings twofold with the machine's state over a whole round.
async fn round(subjects: [&Subject; 2], turns: usize) -> Result<[Sample; 2]> {
    let mut callers = Vec::new();
    for subject in subjects {
        callers.push((subject.queue.worker().await?, subject.queue.server.connect().await?));
    }
    let mut times = [Times::default(), Times::default()];
    for _ in 0..turns {
        for ((subject, (worker, connection)), times) in subjects.iter().zip(&mut callers).zip(&mut times) {
            subject.turn(worker, connection, times).await?;
        }
    }
    Ok(times.map(Times::medians))
}

/// A server filled to one size.
struct Subject {
    queue: Queue,
    ledger: Ledger,
    dimension: Dimension,
    size: usize,
    unplaced: Cell<usize>,
}

impl Subject {
    async fn prepare(options: &Options, dimension: Dimension, size: usize) -> Result<Self> {
        let queue = Queue::start(options).await?;
        let subject = Self { queue, ledger: Ledger::default(), dimension, size, unplaced: Cell::new(0) };
        let Self { queue, ledger, .. } = &subject;
        let waiting = match dimension {
            Dimension::Backlog | Dimension::Keys => size,
            Dimension::Groups | Dimension::OrderKeys => 2 * size,
            Dimension::History => {
                queue.fill(size, ledger, |_| Extra::Nothing).await?;
                jobs::drain(&mut queue.worker().await?, 1000, ledger).await?;
                1000
            }
        };
        queue.fill(waiting, ledger, |number| subject.extra(number)).await?;
        Ok(subject)
    }

    fn extra(&self, number: usize) -> Extra {
        match self.dimension {
            Dimension::Backlog | Dimension::History => Extra::Nothing,
            Dimension::Groups => Extra::Named("group", number % self.size),
            Dimension::Keys => Extra::Named("key", number),
            Dimension::OrderKeys => Extra::Named("order_key", number % self.size),
        }
    }

    /// Each call once. Two jobs are put, one is completed and one cancelled.
    async fn turn(&self, worker: &mut Worker, connection: &mut Connection, times: &mut Times) -> Result<()> {
        let as_worker = |call: String| Request::new(&call, Some(&self.queue.worker_token));
        let as_manager = |call: String| Request::new(&call, Some(&self.queue.manager_token));

        let number = self.ledger.issued();
        let read = as_worker(format!("GET /v1/jobs/{}", self.put(worker, times).await?));
        let job: Value = serde_json::from_slice(times.of("Read a job", connection.send(&read, b"", 200)).await?)?;
        if job["ahead"].is_null() || job["estimated_start"].is_null() {
            self.unplaced.update(|count| count + 1);
        }

        let list = |filter: &str| as_manager(format!("GET {QUEUE}/jobs?limit={PAGE}{filter}"));
        times.of("List", connection.send(&list(""), b"", 200)).await?;
        times.of("List ready jobs", connection.send(&list("&state=ready"), b"", 200)).await?;
        if let Extra::Named(field @ ("group" | "key"), value) = self.extra(number) {
            let call = if field == "group" { "List a group" } else { "Find by key" };
            times.of(call, connection.send(&list(&format!("&{field}=n{value}")), b"", 200)).await?;
        }
        times.of("Read the queue", connection.send(&as_manager(format!("GET {QUEUE}")), b"", 200)).await?;

        times.of("Claim", worker.exchange(1, &self.ledger)).await?;
        let complete = as_worker(format!("POST /v1/leases/{}/complete", worker.take_lease()?));
        times.of("Complete", connection.send(&complete, b"", 200)).await?;

        let cancel = as_worker(format!("DELETE /v1/jobs/{}", self.put(worker, times).await?));
        times.of("Cancel", connection.send(&cancel, b"", 200)).await?;
        Ok(())
    }

    /// Gives the new job's id.
    async fn put(&self, worker: &mut Worker, times: &mut Times) -> Result<String> {
        let answer = times.of("Put", worker.put_with(1, &self.ledger, |number| self.extra(number))).await?;
        Ok(serde_json::from_slice::<Value>(answer)?["id"].as_str().context("a new job has no id")?.to_owned())
    }
}

/// Seconds taken, by call.
#[derive(Default)]
pub struct Times(Vec<(&'static str, Vec<f64>)>);

impl Times {
    pub fn medians(self) -> Sample {
        self.0.into_iter().fold(Sample::default(), |sample, (call, mut times)| {
            sample.with(Figure::new(call, Unit::Seconds), percentile(&mut times, 50))
        })
    }

    pub async fn of<T>(&mut self, call: &'static str, work: impl Future<Output = Result<T>>) -> Result<T> {
        let start = Instant::now();
        let outcome = work.await?;
        let seconds = start.elapsed().as_secs_f64();
        match self.0.iter_mut().find(|(known, _)| *known == call) {
            Some((_, times)) => times.push(seconds),
            None => self.0.push((call, vec![seconds])),
        }
        Ok(outcome)
    }
}
