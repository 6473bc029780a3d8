use anteroom_client::api::MAX_BATCH;
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::net::http::{Connection, Request};
use crate::options::Options;
use crate::servers::anteroom::Anteroom;
use crate::tenfold::{PAGE, Subject, TURNS, Times, compare_sizes};

const POOL: &str = "/v1/pools/bench";

/// What grows.
#[derive(Clone, Copy, PartialEq)]
enum Dimension {
    /// Each is served in turn.
    Waiters,
    /// At the front of the line: half want a resource that stays taken, and half belong to its holder.
    StuckWaiters,
    History,
}

pub async fn run(options: &Options) -> Result<()> {
    println!(
        "Two servers differ tenfold in one respect. One connection makes each call {TURNS} times a round, leaving the \
         line level; the figure is the median time of a call. The pool is attended. Stuck waiters stand at the front, \
         held back by their labels or by `per_user`. Reads include the place and the estimate. Lists ask for {PAGE} \
         tickets.\n"
    );
    for (dimension, name, full) in [
        (Dimension::Waiters, "Waiters", 10_000),
        (Dimension::StuckWaiters, "Stuck waiters", 10_000),
        (Dimension::History, "Ended tickets", 1_000_000),
    ] {
        let prepare = async |size| Pool::prepare(options, dimension, size).await;
        compare_sizes(options, name, options.sized(full), prepare).await?;
    }
    Ok(())
}

/// A server with one resource that changes hands, and one that never does.
struct Pool {
    connection: Connection,
    token: String,
    /// The holder, and then those who will be.
    line: std::collections::VecDeque<String>,
    users: usize,
    _server: Anteroom,
}

impl Pool {
    async fn prepare(options: &Options, dimension: Dimension, size: usize) -> Result<Self> {
        let server = Anteroom::start(options).await?;
        let (connection, token) = (server.connect().await?, server.issue_token(&["pools/bench:manage"]).await?);
        let mut pool = Self { connection, token, line: Default::default(), users: 0, _server: server };
        let resources = json!([{"name": "kept"}, {"name": "shared"}]);
        let settings = json!({"resources": resources, "attended": true, "alive_timeout": "1h", "max_waiting": 20_000});
        pool.connection.send(&pool.request(&format!("PUT {POOL}")), settings.to_string().as_bytes(), 201).await?;
        pool.join(1, |_| json!({"user": "keeper", "labels": {"name": "kept"}})).await?;
        // One finished hold, for the estimate.
        let early = pool.join(1, |user| json!({"user": user})).await?.remove(0);
        pool.connection.send(&pool.request(&format!("DELETE /v1/tickets/{early}")), b"", 200).await?;
        pool.line = pool.join(1, |user| json!({"user": user})).await?.into();
        match dimension {
            Dimension::Waiters => {}
            Dimension::StuckWaiters => {
                pool.join(size / 2, |user| json!({"user": user, "labels": {"name": "kept"}})).await?;
                pool.join(size / 2, |key| json!({"user": "keeper", "key": key})).await?;
            }
            Dimension::History => drop(pool.join(size, |user| json!({"user": user, "max_wait": 0})).await?),
        }
        let waiters =
            pool.join(if dimension == Dimension::Waiters { size } else { PAGE }, |user| json!({"user": user}));
        let waiters = waiters.await?;
        pool.line.extend(waiters);
        Ok(pool)
    }

    fn request(&self, call: &str) -> Request {
        Request::new(call, Some(&self.token))
    }

    /// `ticket` is given a name that is new. Gives the ids.
    async fn join(&mut self, total: usize, ticket: impl Fn(String) -> Value) -> Result<Vec<String>> {
        let (request, mut ids) = (self.request(&format!("POST {POOL}/tickets")), Vec::new());
        while ids.len() < total {
            let users = self.users..self.users + MAX_BATCH.min(total - ids.len());
            self.users = users.end;
            let batch: Value = users.map(|user| ticket(format!("u{user}"))).collect();
            let tickets = self.connection.json(&request, batch.to_string().as_bytes(), 201).await?;
            for ticket in tickets.as_array().context("no tickets")? {
                ids.push(ticket["id"].as_str().context("a new ticket has no id")?.to_owned());
            }
        }
        Ok(ids)
    }

    async fn time(&mut self, times: &mut Times, name: &'static str, call: &str) -> Result<Value> {
        Ok(serde_json::from_slice(times.of(name, self.connection.send(&self.request(call), b"", 200)).await?)?)
    }
}

impl Subject for Pool {
    /// Two join, one of them leaves, and the resource changes hands.
    async fn turn(&mut self, times: &mut Times) -> Result<()> {
        let stays = times.of("Join", self.join(1, |user| json!({"user": user}))).await?.remove(0);
        let read = self.time(times, "Read a ticket", &format!("GET /v1/tickets/{stays}")).await?;
        ensure!(read["ahead"].is_u64() && read["estimated_start"].is_string(), "no place or estimate: {read}");
        self.time(times, "Heartbeat", &format!("POST /v1/tickets/{stays}/heartbeat")).await?;
        self.line.push_back(stays);
        let leaves = self.join(1, |user| json!({"user": user})).await?.remove(0);
        self.time(times, "Leave", &format!("DELETE /v1/tickets/{leaves}")).await?;

        let holder = self.line.pop_front().context("the line is empty")?;
        self.time(times, "Release and offer", &format!("DELETE /v1/tickets/{holder}")).await?;
        let hold = self.time(times, "Confirm", &format!("POST /v1/tickets/{}/confirm", self.line[0])).await?;
        let pass = hold["pass"].as_str().with_context(|| format!("the next in line was not served: {hold}"))?;
        let check = Request::new(&format!("GET {POOL}/resources/shared/check"), Some(pass));
        times.of("Check a pass", self.connection.send(&check, b"", 204)).await?;

        self.time(times, "Read the pool", &format!("GET {POOL}")).await?;
        self.time(times, "List the line", &format!("GET {POOL}/tickets?state=waiting&limit={PAGE}")).await?;
        self.time(times, "Find by user", &format!("GET {POOL}/tickets?user=u1")).await.map(drop)
    }
}
