//! The store that several nodes share: the schema `anteroom` in a PostgreSQL database.
//!
//! Every method blocks, and must not be called on a thread that runs asynchronous tasks.

mod directory;
mod lease;
mod log;
mod pool;
mod schema;
mod tls;
mod url;

use std::{
    collections::{HashMap, HashSet},
    error::Error,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

pub use directory::{Echo, NamespaceRow, NodeRow, Pulse};
pub use lease::Lease;
use parking_lot::Mutex;

use self::{log::PostgresLog, pool::Pool};
use crate::{Head, Log, Store, StoreError};

/// As a [`Store`], it works on the namespaces that no node owns. Clones share their connections.
#[derive(Clone)]
pub struct PostgresStore(Arc<Database>);

struct Database {
    pool: Pool,
    /// The last head that the database confirmed, by namespace. One that it shows later cannot be lower.
    heads: Mutex<HashMap<i64, Head>>,
    losses: AtomicU64,
}

impl Database {
    fn head_of(&self, namespace: i64) -> Head {
        self.heads.lock().get(&namespace).copied().unwrap_or(Head { epoch: 0, seq: 0 })
    }

    fn note_head(&self, namespace: i64, head: Head) -> Head {
        self.heads.lock().insert(namespace, head);
        head
    }
}

impl PostgresStore {
    /// Connects, and makes the schema or brings it up to date. Opens at most `connections` at a time.
    pub fn connect(url: &str, connections: usize) -> Result<Self, StoreError> {
        let pool = Pool::new(url::parse(url).map_err(StoreError::Url)?, connections, pool::PATIENCE);
        schema::prepare(&pool)?;
        Ok(Self(Arc::new(Database { pool, heads: Mutex::default(), losses: AtomicU64::new(0) })))
    }

    /// Forgets the heads of namespaces that have been deleted.
    pub fn forget_all_but(&self, existing: &[NamespaceRow]) {
        let ids: HashSet<_> = existing.iter().map(|row| row.id).collect();
        self.0.heads.lock().retain(|id, _| ids.contains(id));
    }

    /// Counts a loss that a beat has shown.
    pub fn note_loss(&self) {
        self.0.losses.fetch_add(1, Relaxed);
    }

    /// How often a load or a beat found less than the database had confirmed.
    pub fn losses(&self) -> u64 {
        self.0.losses.load(Relaxed)
    }
}

impl Store for PostgresStore {
    fn namespaces(&self) -> Result<Vec<String>, StoreError> {
        Ok(directory::list(&self.0.pool, None, "", i64::MAX)?.into_iter().map(|row| row.name).collect())
    }

    fn open(&self, namespace: &str) -> Result<Arc<dyn Log>, StoreError> {
        let (id, _) = self.create(None, namespace, &[])?;
        Ok(Arc::new(PostgresLog::new(&self.0, id, namespace, None)))
    }

    fn delete(&self, namespace: &str) -> Result<(), StoreError> {
        if let Some(row) = directory::find(&self.0.pool, None, namespace)? {
            self.discard(None, row.id)?;
        }
        while self.sweep(None)? {}
        Ok(())
    }
}

/// The driver's own message says only what it was doing. A server's details are left out, since they may quote data.
fn causes(error: &tokio_postgres::Error) -> String {
    if let Some(refusal) = error.as_db_error() {
        return refusal.message().to_owned();
    }
    let chain = std::iter::successors(Some(error as &dyn Error), |&error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
