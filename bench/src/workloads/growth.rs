use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::jobs::anteroom::{Extra, QUEUE, Queue, Worker};
use crate::jobs::{self, Client};
use crate::ledger::Ledger;
use crate::net::http::{Connection, Request};
use crate::options::Options;
use crate::tenfold::{PAGE, Subject, TURNS, Times, compare_sizes};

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
        let prepare = async |size| Filled::prepare(options, dimension, size).await;
        compare_sizes(options, name, options.sized(full), prepare).await?;
    }
    Ok(())
}

struct Filled {
    queue: Queue,
    worker: Worker,
    connection: Connection,
    ledger: Ledger,
    dimension: Dimension,
    size: usize,
}

impl Dimension {
    fn extra(self, size: usize, number: usize) -> Extra {
        match self {
            Self::Backlog | Self::History => Extra::Nothing,
            Self::Groups => Extra::Named("group", number % size),
            Self::Keys => Extra::Named("key", number),
            Self::OrderKeys => Extra::Named("order_key", number % size),
        }
    }
}

impl Filled {
    async fn prepare(options: &Options, dimension: Dimension, size: usize) -> Result<Self> {
        let (queue, ledger) = (Queue::start(options).await?, Ledger::default());
        // Estimates come from run times.
        queue.fill(PAGE, &ledger, |_| Extra::Nothing).await?;
        jobs::drain(&mut queue.worker().await?, 1, &ledger).await?;
        let waiting = match dimension {
            Dimension::Backlog | Dimension::Keys => size,
            Dimension::Groups | Dimension::OrderKeys => 2 * size,
            Dimension::History => {
                queue.fill(size, &ledger, |_| Extra::Nothing).await?;
                jobs::drain(&mut queue.worker().await?, 1000, &ledger).await?;
                1000
            }
        };
        queue.fill(waiting, &ledger, |number| dimension.extra(size, number)).await?;
        let (worker, connection) = (queue.worker().await?, queue.server.connect().await?);
        Ok(Self { queue, worker, connection, ledger, dimension, size })
    }

    /// Gives the new job's id.
    async fn put(&mut self, times: &mut Times) -> Result<String> {
        let put = self.worker.put_with(1, &self.ledger, |number| self.dimension.extra(self.size, number));
        let job: Value = serde_json::from_slice(times.of("Put", put).await?)?;
        Ok(job["id"].as_str().context("a new job has no id")?.to_owned())
    }
}

impl Subject for Filled {
    /// Two jobs are put, one is completed and one cancelled.
    async fn turn(&mut self, times: &mut Times) -> Result<()> {
        let number = self.ledger.issued();
        let (stays, leaves) = (self.put(times).await?, self.put(times).await?);
        let Self { queue, worker, connection, ledger, dimension, size } = self;
        let as_worker = |call: String| Request::new(&call, Some(&queue.worker_token));
        let as_manager = |call: String| Request::new(&call, Some(&queue.manager_token));

        let read = as_worker(format!("GET /v1/jobs/{stays}"));
        let job: Value = serde_json::from_slice(times.of("Read a job", connection.send(&read, b"", 200)).await?)?;
        ensure!(job["ahead"].is_u64() && job["estimated_start"].is_string(), "no place or estimate: {job}");

        let list = |filter: &str| as_manager(format!("GET {QUEUE}/jobs?limit={PAGE}{filter}"));
        times.of("List", connection.send(&list(""), b"", 200)).await?;
        times.of("List ready jobs", connection.send(&list("&state=ready"), b"", 200)).await?;
        if let Extra::Named(field @ ("group" | "key"), value) = dimension.extra(*size, number) {
            let call = if field == "group" { "List a group" } else { "Find by key" };
            times.of(call, connection.send(&list(&format!("&{field}=n{value}")), b"", 200)).await?;
        }
        times.of("Read the queue", connection.send(&as_manager(format!("GET {QUEUE}")), b"", 200)).await?;

        times.of("Cancel", connection.send(&as_worker(format!("DELETE /v1/jobs/{leaves}")), b"", 200)).await?;
        times.of("Claim", worker.exchange(1, ledger)).await?;
        let complete = as_worker(format!("POST /v1/leases/{}/complete", worker.take_lease()?));
        times.of("Complete", connection.send(&complete, b"", 200)).await.map(drop)
    }
}
