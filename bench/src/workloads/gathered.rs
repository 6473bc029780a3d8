//! One-by-one calls through each side's Rust library, which gathers them by itself.

use ::redis::aio::MultiplexedConnection;
use anteroom_client::api::{Json, Lease, Name};
use anyhow::{Result, ensure};
use futures_util::future::OptionFuture;
use jiff::Timestamp;

use crate::compare::{Side, race};
use crate::jobs::anteroom::Queue;
use crate::jobs::redis::{self, GROUP, STREAM};
use crate::jobs::{self, Client, Load};
use crate::ledger::{Ledger, PAYLOAD_BYTES};
use crate::options::{Options, Program};
use crate::servers::{self, anteroom::DESCRIPTION};

pub async fn run(options: &Options) -> Result<()> {
    let load = Load { connections: 64, batch: 1, length: options.round_length() };
    println!(
        "{} callers share one client library. Each puts a job, then completes its last and claims the next at once, \
         for {:?} after a warm-up. No caller makes a batch: the library gathers their calls. Its cost is the \
         driver's CPU.\n",
        load.connections, load.length,
    );
    let ours = Side::new(Program::Anteroom, "Anteroom", async || {
        let queue = Queue::start(options).await?;
        let client = queue.server.client(&queue.worker_token)?;
        let caller = async |_| {
            Ok(Caller { client: client.clone(), queue: "bench".parse().map_err(anyhow::Error::msg)?, held: None })
        };
        let sample = load.measure(&queue.server.process, caller).await?;
        queue.expect_count("running", 0).await.map(|()| sample)
    });
    let ours =
        ours.set_up(|| Ok(format!("{DESCRIPTION}; `anteroom-client`, which gives every put an idempotency key")));
    let theirs = redis::SET_UPS.iter().map(|&(name, settings)| {
        let side = Side::new(Program::Redis, name, async move || {
            let server = redis::start(options, settings).await?;
            let client = ::redis::Client::open(format!("redis://{}", server.address))?;
            // By default only 50 commands can wait to be written, which could split a round over two syncs.
            let config = ::redis::AsyncConnectionConfig::new().set_pipeline_buffer_size(load.connections);
            let config = config.set_response_timeout(None);
            let connection = client.get_multiplexed_async_connection_with_config(&config).await?;
            let caller = async |number| {
                Ok(Pipelined { connection: connection.clone(), name: format!("worker-{number}"), held: None })
            };
            load.measure(&server.process, caller).await
        });
        let calls = "the `redis` crate's multiplexed connection, which pipelines all callers' commands";
        let side = side.set_up(move || Ok(format!("{}; {calls}", servers::redis::describe(settings)?)));
        side.spare_if(!settings.is_empty()).must_lead_by(1.0, 2.0)
    });
    race(
        options,
        "Whole jobs one by one, gathered by the client",
        jobs::COLUMNS,
        [ours].into_iter().chain(theirs).collect(),
    )
    .await
}

fn new_payload(ledger: &Ledger) -> Vec<u8> {
    let mut payload = Vec::with_capacity(PAYLOAD_BYTES);
    ledger.issue(Timestamp::now(), &mut payload);
    payload
}

struct Caller {
    client: anteroom_client::Client,
    queue: Name,
    held: Option<Lease>,
}

impl Client for Caller {
    async fn put(&mut self, _: usize, ledger: &Ledger) -> Result<()> {
        self.client.put(&self.queue, Json::from_string(String::from_utf8(new_payload(ledger))?)?).await?;
        Ok(())
    }

    async fn exchange(&mut self, _: usize, ledger: &Ledger) -> Result<usize> {
        let completing = OptionFuture::from(self.held.take().map(|lease| self.client.complete(&self.queue, lease)));
        let (completed, claimed) = tokio::join!(completing, self.client.claim(&self.queue));
        completed.transpose()?;
        let Some(job) = claimed? else { return Ok(0) };
        self.held = Some(job.lease);
        ledger.receive(job.payload.as_str().as_bytes(), Timestamp::now()).map(|()| 1)
    }
}

struct Pipelined {
    connection: MultiplexedConnection,
    name: String,
    held: Option<String>,
}

/// Streams, each with its entries, each with its id and its one field.
type Read = Option<Vec<(String, Vec<(String, (String, String))>)>>;

impl Client for Pipelined {
    async fn put(&mut self, _: usize, ledger: &Ledger) -> Result<()> {
        let mut add = ::redis::cmd("XADD");
        Ok(add.arg(STREAM).arg("*").arg("p").arg(new_payload(ledger)).exec_async(&mut self.connection).await?)
    }

    async fn exchange(&mut self, _: usize, ledger: &Ledger) -> Result<usize> {
        let mut read = ::redis::cmd("XREADGROUP");
        read.arg(&["GROUP", GROUP, &self.name, "COUNT", "1", "STREAMS", STREAM, ">"]);
        let streams: Read = match self.held.take() {
            Some(id) => {
                let mut both = ::redis::pipe();
                both.cmd("XACK").arg(STREAM).arg(GROUP).arg(id).add_command(read);
                let (acknowledged, streams): (usize, Read) = both.query_async(&mut self.connection).await?;
                ensure!(acknowledged == 1, "Redis did not acknowledge a job");
                streams
            }
            None => read.query_async(&mut self.connection).await?,
        };
        let Some((id, (_, payload))) = streams.and_then(|mut streams| streams.pop()?.1.pop()) else { return Ok(0) };
        self.held = Some(id);
        ledger.receive(payload.as_bytes(), Timestamp::now()).map(|()| 1)
    }
}
