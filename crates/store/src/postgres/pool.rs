//! A bounded set of connections, on which nothing waits for ever.
//!
//! Each connection has a runtime of its own, which the calling thread drives. A commit thus crosses no other thread,
//! and a busy server cannot delay a lease's renewal.

use std::{
    future::poll_fn,
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use futures_util::TryStreamExt;
use parking_lot::{Condvar, Mutex};
use tokio::runtime::{Builder, Runtime};
use tokio_postgres::{
    AsyncMessage, Client, Config, Row,
    error::SqlState,
    types::{FromSqlOwned, ToSql, Type},
};

use super::{Lease, causes, url::Target};
use crate::StoreError;

/// How long a connection, a free place or a row may take to come.
pub const PATIENCE: Duration = Duration::from_secs(10);
/// How often a wait looks whether its lease has lapsed.
const GLANCE: Duration = Duration::from_millis(25);
/// Firewalls forget silent connections without telling either end.
const MAX_IDLE: Duration = Duration::from_secs(60);

/// Typed, since a statement that has a name does not survive a transaction pooler.
pub type Params<'a> = [(&'a (dyn ToSql + Sync), Type)];

pub struct Pool {
    pub target: Target,
    size: usize,
    patience: Duration,
    state: Mutex<State>,
    freed: Condvar,
}

#[derive(Default)]
struct State {
    idle: Vec<Connection>,
    taken: usize,
}

struct Connection {
    client: Client,
    driver: Driver,
    /// Somebody has cancelled a commit's wait for its standby. PostgreSQL then only warns, and reports success.
    is_unconfirmed: Arc<AtomicBool>,
    used_at: Instant,
}

/// A runtime that may be dropped anywhere, inside another one too.
struct Driver(Option<Runtime>);

impl Driver {
    fn run<T>(&self, work: impl Future<Output = T>) -> T {
        self.0.as_ref().expect("it is there until the drop").block_on(work)
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

impl Connection {
    /// Notices a database that has hung up meanwhile, so that no commit has to fail for it.
    fn is_alive(&self) -> bool {
        let idle = self.used_at.elapsed();
        if idle > GLANCE {
            self.driver.run(async {
                tokio::task::yield_now().await;
                tokio::task::yield_now().await;
            });
        }
        idle < MAX_IDLE && !self.client.is_closed()
    }
}

impl Pool {
    pub fn new(target: Target, size: usize, patience: Duration) -> Self {
        Self { target, size, patience, state: Mutex::default(), freed: Condvar::new() }
    }

    pub fn place(&self) -> &str {
        &self.target.place
    }

    pub fn failed(&self, cause: impl Into<String>) -> StoreError {
        StoreError::Failed { place: self.place().to_owned(), cause: cause.into() }
    }

    /// Runs one statement. Like every wait here, it ends as soon as `lease` lapses.
    pub fn rows(&self, lease: Option<&Lease>, sql: &str, params: &Params<'_>) -> Result<Vec<Row>, StoreError> {
        let mut rows = Vec::new();
        self.take(lease)?.each_row(sql, params, |row| {
            rows.push(row);
            Ok(())
        })?;
        Ok(rows)
    }

    /// Runs a statement that gives one value.
    pub fn value<T: FromSqlOwned>(
        &self,
        lease: Option<&Lease>,
        sql: &str,
        params: &Params<'_>,
    ) -> Result<T, StoreError> {
        let row = self.rows(lease, sql, params)?.pop().ok_or_else(|| self.failed("a row is missing"))?;
        row.try_get(0).map_err(|error| self.failed(causes(&error)))
    }

    pub fn take<'a>(&'a self, lease: Option<&'a Lease>) -> Result<Session<'a>, StoreError> {
        let (began, mut state) = (Instant::now(), self.state.lock());
        loop {
            self.go_on(lease, began, self.patience)?;
            if state.taken < self.size {
                break;
            }
            self.freed.wait_for(&mut state, GLANCE);
        }
        state.taken += 1;
        let idle = state.idle.pop();
        drop(state);
        let mut session = Session { pool: self, lease, connection: idle.filter(Connection::is_alive) };
        if session.connection.is_none() {
            session.connection = Some(self.connect(lease)?);
        }
        Ok(session)
    }

    /// Tries each host in turn, beginning with the one that worked last.
    fn connect(&self, lease: Option<&Lease>) -> Result<Connection, StoreError> {
        let Target { hosts, last_good, .. } = &self.target;
        let mut failures = Vec::new();
        for (index, host) in hosts.iter().enumerate().cycle().skip(last_good.load(Relaxed)).take(hosts.len()) {
            match self.connect_to(host, lease) {
                Err(StoreError::Failed { cause, .. }) => failures.push(cause),
                outcome => return outcome.inspect(|_| last_good.store(index, Relaxed)),
            }
        }
        failures.dedup();
        Err(self.failed(failures.join("; ")))
    }

    fn connect_to(&self, host: &Config, lease: Option<&Lease>) -> Result<Connection, StoreError> {
        let runtime = Builder::new_current_thread().enable_all().build();
        let driver = Driver(Some(runtime.map_err(|error| self.failed(error.to_string()))?));
        let patience = host.get_connect_timeout().copied().unwrap_or_default() + Duration::from_secs(1);
        let is_unconfirmed = Arc::new(AtomicBool::new(false));
        let warned = Arc::clone(&is_unconfirmed);
        let client = self.wait(&driver, lease, patience, async {
            let (client, mut connection) = host.connect(self.target.tls.clone()).await?;
            tokio::spawn(async move {
                while let Some(Ok(message)) = poll_fn(|cx| connection.poll_message(cx)).await {
                    // The warning has no code of its own, and its text is translated.
                    if matches!(message, AsyncMessage::Notice(notice) if notice.routine() == Some("SyncRepWaitForLSN"))
                    {
                        warned.store(true, Relaxed);
                    }
                }
            });
            Ok(client)
        })?;
        Ok(Connection { client, driver, is_unconfirmed, used_at: Instant::now() })
    }

    fn go_on(&self, lease: Option<&Lease>, began: Instant, patience: Duration) -> Result<(), StoreError> {
        if lease.is_some_and(|lease| !lease.is_held()) {
            Err(self.failed("this node's lease could not be renewed in time"))
        } else if began.elapsed() > patience {
            Err(self.failed(format!("no answer came within {:.0?}", patience)))
        } else {
            Ok(())
        }
    }

    fn wait<T>(
        &self,
        driver: &Driver,
        lease: Option<&Lease>,
        patience: Duration,
        work: impl Future<Output = Result<T, tokio_postgres::Error>>,
    ) -> Result<T, StoreError> {
        let (began, mut work) = (Instant::now(), pin!(work));
        driver.run(async {
            loop {
                match tokio::time::timeout(GLANCE, &mut work).await {
                    Ok(Err(error)) if error.code() == Some(&SqlState::DISK_FULL) => return Err(StoreError::Full),
                    Ok(outcome) => return outcome.map_err(|error| self.failed(causes(&error))),
                    Err(_) => self.go_on(lease, began, patience)?,
                }
            }
        })
    }
}

/// A place in the pool, for one statement. The connection is kept only if that succeeds.
pub struct Session<'a> {
    pool: &'a Pool,
    lease: Option<&'a Lease>,
    connection: Option<Connection>,
}

impl Session<'_> {
    /// Hands over rows as they come. The statement has committed only when this returns.
    pub fn each_row(
        mut self,
        sql: &str,
        params: &Params<'_>,
        mut take: impl FnMut(Row) -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
        let (pool, connection) = (self.pool, self.connection.take().expect("a session starts with one"));
        let sent = connection.client.query_typed_raw(sql, params.iter().map(|(value, kind)| (*value, kind.clone())));
        let mut rows = pin!(pool.wait(&connection.driver, self.lease, pool.patience, sent)?);
        while let Some(row) = pool.wait(&connection.driver, self.lease, pool.patience, rows.try_next())? {
            take(row)?;
        }
        if connection.is_unconfirmed.load(Relaxed) {
            return Err(pool.failed("the wait for its synchronous standby was cancelled"));
        }
        self.connection = Some(connection);
        Ok(())
    }

    pub fn script(mut self, sql: &str) -> Result<(), StoreError> {
        let connection = self.connection.take().expect("a session starts with one");
        self.pool.wait(&connection.driver, self.lease, self.pool.patience, connection.client.batch_execute(sql))?;
        self.connection = Some(connection);
        Ok(())
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        let mut state = self.pool.state.lock();
        state.taken -= 1;
        match self.connection.take() {
            Some(connection) => state.idle.push(Connection { used_at: Instant::now(), ..connection }),
            // What broke one has most likely broken the others, and each would cost a commit to find out.
            None => state.idle.clear(),
        }
        self.pool.freed.notify_one();
    }
}
