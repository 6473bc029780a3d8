//! Jobs on PostgreSQL: through Anteroom's nodes, and in a table that workers claim from with `SKIP LOCKED`.

use std::time::Instant;

use anyhow::{Result, ensure};
use futures_util::future::try_join_all;
use jiff::Timestamp;
use tokio_postgres::{NoTls, Statement, error::SqlState};

use super::anteroom::Queue;
use super::{Client, Load};
use crate::compare::Side;
use crate::ledger::{Ledger, PAYLOAD_BYTES};
use crate::options::{Options, Program};
use crate::process::Usage;
use crate::sample::{DRIVER_CPU, Figure, P50, P99, PEAK_MEMORY, RATE, SERVER_CPU, Sample};
use crate::servers::anteroom::Anteroom;
use crate::servers::postgres::Database;
use crate::units::Unit;

const DATABASE_CPU: Figure = Figure::new("The database's share", Unit::Seconds);
const WAL: Figure = Figure::new("WAL each", Unit::Bytes);
pub const COLUMNS: &[Figure] = &[RATE, P50, P99, SERVER_CPU, DATABASE_CPU, DRIVER_CPU, PEAK_MEMORY, WAL];

const TABLE: &str = "
    CREATE TABLE jobs (
        id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
        payload bytea NOT NULL,
        attempt integer NOT NULL DEFAULT 0,
        leased_until timestamptz
    );
    CREATE INDEX ON jobs (id) WHERE leased_until IS NULL";
const PUT: &str = "INSERT INTO jobs (payload) SELECT unnest($1::bytea[])";
/// Counting makes the delete come first. After the claim, it could deadlock on rows that others locked in passing.
const EXCHANGE: &str = "
    WITH done AS (DELETE FROM jobs WHERE id = ANY ($1::bigint[]) RETURNING id)
    UPDATE jobs SET attempt = attempt + 1, leased_until = now() + interval '15 minutes'
    WHERE (SELECT count(*) FROM done) = cardinality($1)
      AND id = ANY (ARRAY(SELECT id FROM jobs WHERE leased_until IS NULL ORDER BY id LIMIT $2 FOR UPDATE SKIP LOCKED))
    RETURNING id, payload";
/// Plans are made once, while the table is empty, and must not be scans for that.
const SESSION: &str = "SET enable_seqscan = off; SET enable_bitmapscan = off; SET plan_cache_mode = force_generic_plan";

/// With `is_forwarded`, every request goes to a second node that does not own the namespace.
pub fn anteroom<'a>(options: &'a Options, name: &'static str, load: Load, is_forwarded: bool) -> Side<'a> {
    Side::new(Program::Anteroom, name, async move || {
        let database = Database::start(options)?;
        let mut queue = Queue::on(database.node(options).await?).await?;
        let owner = match is_forwarded {
            true => Some(std::mem::replace(&mut queue.server, database.node(options).await?)),
            false => None,
        };
        let nodes: Vec<_> = owner.iter().chain([&queue.server]).collect();
        let sample = measure(load, &nodes, &database, async || queue.worker().await).await?;
        queue.expect_count("running", 0).await?;
        Ok(sample)
    })
    .set_up(move || {
        let nodes = if is_forwarded { "two nodes, called at the one that is not the owner" } else { "one node" };
        Ok(format!("{nodes}, with default settings (history kept) and an issued token"))
    })
}

pub fn table<'a>(options: &'a Options, name: &'static str, load: Load) -> Side<'a> {
    Side::new(Program::Postgres, name, async move || {
        let database = Database::start(options)?;
        database.server.sql(TABLE);
        let sample = measure(load, &[], &database, async || Consumer::connect(&database).await).await?;
        ensure!(database.server.sql("SELECT count(*) FROM jobs") == "0", "jobs were left in the table");
        Ok(sample)
    })
    .set_up(move || {
        Ok(format!(
            "{} connections; a partial index and prepared statements; one statement puts a batch, and one deletes \
             the last and claims the next; no history is kept",
            load.connections
        ))
    })
}

async fn measure<C: Client>(
    load: Load,
    nodes: &[&Anteroom],
    database: &Database,
    connect: impl AsyncFn() -> Result<C>,
) -> Result<Sample> {
    let spent = || -> Result<_> {
        let nodes = nodes.iter().map(|node| Ok(node.process.usage()?.cpu)).sum::<Result<f64>>()?;
        let (driver, own) = (Usage::of(std::process::id())?.cpu, database.cpu()?);
        Ok([(SERVER_CPU, nodes + own), (DATABASE_CPU, own), (DRIVER_CPU, driver), (WAL, database.wal_bytes()?)])
    };
    let mut clients = try_join_all((0..load.connections).map(|_| connect())).await?;
    load.cycle(&mut clients, load.warm_up()).await?.close()?;
    let (before, start) = (spent()?, Instant::now());
    let ledger = load.cycle(&mut clients, load.length).await?;
    let jobs = ledger.issued() as f64;
    let mut sample = Sample::default().with(RATE, jobs / start.elapsed().as_secs_f64());
    for ((figure, after), (_, before)) in spent()?.into_iter().zip(before) {
        sample = sample.with(figure, (after - before) / jobs);
    }
    let peaks = nodes.iter().map(|node| Ok(node.process.usage()?.peak_resident)).sum::<Result<f64>>()?;
    Ok(sample.with(PEAK_MEMORY, peaks + database.memory()?).with_latencies(ledger.close()?))
}

struct Consumer {
    client: tokio_postgres::Client,
    put: Statement,
    exchange: Statement,
    payloads: Vec<u8>,
    held: Vec<i64>,
}

impl Consumer {
    async fn connect(database: &Database) -> Result<Self> {
        let (client, connection) = tokio_postgres::connect(&database.server.url(), NoTls).await?;
        tokio::spawn(connection);
        client.batch_execute(SESSION).await?;
        let (put, exchange) = (client.prepare(PUT).await?, client.prepare(EXCHANGE).await?);
        Ok(Self { client, put, exchange, payloads: Vec::new(), held: Vec::new() })
    }
}

impl Client for Consumer {
    async fn put(&mut self, count: usize, ledger: &Ledger) -> Result<()> {
        let now = Timestamp::now();
        self.payloads.clear();
        (0..count).for_each(|_| ledger.issue(now, &mut self.payloads));
        let payloads: Vec<_> = self.payloads.chunks(PAYLOAD_BYTES).collect();
        self.client.execute(&self.put, &[&payloads]).await?;
        Ok(())
    }

    async fn exchange(&mut self, max: usize, ledger: &Ledger) -> Result<usize> {
        let rows = loop {
            match self.client.query(&self.exchange, &[&self.held, &(max as i64)]).await {
                Err(error) if error.code() == Some(&SqlState::T_R_DEADLOCK_DETECTED) => eprintln!("  a deadlock"),
                outcome => break outcome?,
            }
        };
        let now = Timestamp::now();
        self.held.clear();
        for row in &rows {
            self.held.push(row.get(0));
            ledger.receive(row.get(1), now)?;
        }
        Ok(rows.len())
    }
}
