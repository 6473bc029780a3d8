use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures_util::future::try_join_all;
use serde::Deserialize;

use crate::compare::{Side, race};
use crate::jobs::COLUMNS;
use crate::net::grpc::Channel;
use crate::net::http::{Connection, Request};
use crate::options::{Options, Program};
use crate::process::{Meter, Process};
use crate::sample::Sample;
use crate::servers::anteroom::{self, Anteroom};
use crate::servers::etcd;

const CLIENTS: usize = 64;
const WARM_UP: Duration = Duration::from_millis(500);

pub async fn run(options: &Options) -> Result<()> {
    println!(
        "{CLIENTS} connections each wait for the one resource, give it back at once and wait again, for {:?} after a \
         warm-up. p50 and p99 run from sending a release to the next holder's answer. Every hold is checked to have a \
         higher fence than the last, and to begin only after that one's release was sent.\n",
        options.round_length()
    );
    let ours = Side::new(Program::Anteroom, "Anteroom", async || {
        let server = Anteroom::start(options).await?;
        let set_up = Request::new("PUT /v1/pools/bench", Some(&server.issue_token(&["pools/bench:manage"]).await?));
        server.connect().await?.send(&set_up, br#"{"resources": [{"name": "board"}]}"#, 201).await?;
        let token = server.issue_token(&["pools/bench:join"]).await?;
        measure(options, &server.process, async || {
            let join = Request::new("POST /v1/pools/bench/tickets?wait=60s", Some(&token));
            Ok(Ticket { connection: server.connect().await?, join, token: &token, id: String::new() })
        })
        .await
    });
    let theirs = Side::new(Program::Etcd, "etcd", async || {
        let server = etcd::start(options).await?;
        measure(options, &server.process, async || {
            let mut channel = Channel::open(server.address).await?;
            let granted: Granted = channel.call("etcdserverpb.Lease/LeaseGrant", &Grant { ttl: 7200 }).await?;
            Ok(Lock { channel, request: Locking { name: "board".into(), lease: granted.id }, key: Vec::new() })
        })
        .await
    });
    let ours = ours.set_up(|| Ok(anteroom::DESCRIPTION.to_owned()));
    race(
        options,
        "Hand-overs of one resource",
        COLUMNS,
        vec![ours, theirs.set_up(etcd::describe).must_lead_by(2.0, 5.0)],
    )
    .await
}

/// One connection. Each method is one round trip.
trait Contender {
    /// Gives the hold's fence.
    async fn acquire(&mut self) -> Result<u64>;
    async fn release(&mut self) -> Result<()>;
}

async fn measure<C: Contender>(
    options: &Options,
    server: &Process,
    connect: impl AsyncFn() -> Result<C>,
) -> Result<Sample> {
    let mut clients = try_join_all((0..CLIENTS).map(|_| connect())).await?;
    cycle(&mut clients, WARM_UP).await?;
    let meter = Meter::start(server)?;
    let gaps = cycle(&mut clients, options.round_length()).await?;
    Ok(meter.finish(gaps.len())?.with_latencies(gaps))
}

/// Gives the seconds that each hand-over took.
async fn cycle(clients: &mut [impl Contender], length: Duration) -> Result<Vec<f64>> {
    let (end, gaps) = (Instant::now() + length, RefCell::new(Vec::new()));
    // Empty while somebody holds the resource.
    let released = Cell::new(Some((Instant::now(), 0)));
    let turns = clients.iter_mut().map(async |client| {
        while Instant::now() < end {
            let fence = client.acquire().await?;
            let Some((at, last_fence)) = released.take() else { anyhow::bail!("two held the resource at once") };
            ensure!(fence > last_fence, "the fence went from {last_fence} to {fence}");
            gaps.borrow_mut().push(at.elapsed().as_secs_f64());
            // A second holder gets its chance to show.
            tokio::task::yield_now().await;
            released.set(Some((Instant::now(), fence)));
            client.release().await?;
        }
        Ok(())
    });
    try_join_all(turns).await?;
    Ok(gaps.into_inner())
}

struct Ticket<'a> {
    connection: Connection,
    join: Request,
    token: &'a str,
    id: String,
}

impl Contender for Ticket<'_> {
    async fn acquire(&mut self) -> Result<u64> {
        #[derive(Deserialize)]
        struct Hold {
            id: String,
            fence: u64,
        }
        let Hold { id, fence } = serde_json::from_slice(self.connection.send(&self.join, b"", 201).await?)?;
        self.id = id;
        Ok(fence)
    }

    async fn release(&mut self) -> Result<()> {
        let release = Request::new(&format!("DELETE /v1/tickets/{}", self.id), Some(self.token));
        self.connection.send(&release, b"", 200).await.map(drop)
    }
}

struct Lock {
    channel: Channel,
    request: Locking,
    key: Vec<u8>,
}

impl Contender for Lock {
    async fn acquire(&mut self) -> Result<u64> {
        let Locked { header, key } = self.channel.call("v3lockpb.Lock/Lock", &self.request).await?;
        self.key = key;
        Ok(header.unwrap_or_default().revision)
    }

    async fn release(&mut self) -> Result<()> {
        self.channel.call("v3lockpb.Lock/Unlock", &Unlocking { key: std::mem::take(&mut self.key) }).await
    }
}

// The fields of etcd's messages that are used here.

#[derive(prost::Message)]
struct Grant {
    #[prost(int64, tag = "1")]
    ttl: i64,
}

#[derive(prost::Message)]
struct Granted {
    #[prost(int64, tag = "2")]
    id: i64,
}

#[derive(prost::Message)]
struct Locking {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(int64, tag = "2")]
    lease: i64,
}

#[derive(prost::Message)]
struct Locked {
    #[prost(message, tag = "1")]
    header: Option<Header>,
    #[prost(bytes, tag = "2")]
    key: Vec<u8>,
}

#[derive(prost::Message)]
struct Header {
    #[prost(uint64, tag = "3")]
    revision: u64,
}

#[derive(prost::Message)]
struct Unlocking {
    #[prost(bytes, tag = "1")]
    key: Vec<u8>,
}
