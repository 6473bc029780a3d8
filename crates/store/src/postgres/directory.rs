//! Which nodes there are, and which of them owns each namespace. When to change that is the server's business.

use std::{sync::Arc, time::Duration};

use tokio_postgres::{Row, types::Type};

use super::{
    Lease, PostgresStore,
    log::PostgresLog,
    pool::{Params, Pool},
    schema,
};
use crate::{Log, StoreError};

/// A member of the cluster.
#[derive(Clone, Debug)]
pub struct NodeRow {
    pub id: i64,
    pub address: String,
    pub version: String,
    pub started_ms: i64,
    /// How long its beat must stand still before it may be removed.
    pub lease: Duration,
    pub beat: i64,
    pub stopping: bool,
}

/// A namespace, and the node that owns it.
#[derive(Clone, Debug)]
pub struct NamespaceRow {
    pub id: i64,
    pub name: String,
    pub owner: Option<i64>,
    /// As its owner last reported.
    pub records: u64,
}

impl NamespaceRow {
    fn read(row: &Row) -> Self {
        Self { id: row.get(0), name: row.get(1), owner: row.get(2), records: row.get::<_, i64>(3) as u64 }
    }
}

/// What a node learns from one beat.
pub struct Echo {
    pub nodes: Vec<NodeRow>,
    /// Its own beat before this one, unless it was no member.
    pub previous: Option<i64>,
    /// Changes whenever [`Pulse::namespaces`] would give other names or owners.
    pub placement: i64,
    /// Changes when the database restarts or fails over.
    pub database_started: String,
}

/// A connection for beats alone, so that no load on the others can cost a node its lease.
pub struct Pulse(Pool);

impl Pulse {
    /// Renews a node's membership, or lets it join.
    pub fn beat(&self, own: &NodeRow, lease: Option<&Lease>) -> Result<Echo, StoreError> {
        let params: &Params<'_> = &[
            (&own.id, Type::INT8),
            (&own.address, Type::TEXT),
            (&own.version, Type::TEXT),
            (&own.started_ms, Type::INT8),
            (&(own.lease.as_millis() as i64), Type::INT8),
            (&own.beat, Type::INT8),
        ];
        let rows = self.0.rows(lease, "SELECT * FROM anteroom.beat($1, $2, $3, $4, $5, $6)", params)?;
        let first = rows.first().ok_or_else(|| self.0.failed("the table anteroom.cluster is empty"))?;
        schema::check_format(&self.0, first.get::<_, i32>("format") as u32)?;
        let node = |row: &Row| NodeRow {
            id: row.get("id"),
            address: row.get("address"),
            version: row.get("version"),
            started_ms: row.get("started_ms"),
            lease: Duration::from_millis(row.get::<_, i64>("lease_ms") as u64),
            beat: row.get("beat"),
            stopping: row.get("stopping"),
        };
        Ok(Echo {
            nodes: rows.iter().map(node).collect(),
            previous: first.get("previous"),
            placement: first.get("placement"),
            database_started: first.get("database_started"),
        })
    }

    /// All of them, by name.
    pub fn namespaces(&self, lease: Option<&Lease>) -> Result<Vec<NamespaceRow>, StoreError> {
        list(&self.0, lease, "", i64::MAX)
    }
}

pub fn list(pool: &Pool, lease: Option<&Lease>, after: &str, limit: i64) -> Result<Vec<NamespaceRow>, StoreError> {
    let sql = "SELECT id, name, owner, records FROM anteroom.namespaces WHERE name > $1 ORDER BY name LIMIT $2";
    Ok(pool.rows(lease, sql, &[(&after, Type::TEXT), (&limit, Type::INT8)])?.iter().map(NamespaceRow::read).collect())
}

pub fn find(pool: &Pool, lease: Option<&Lease>, name: &str) -> Result<Option<NamespaceRow>, StoreError> {
    let sql = "SELECT id, name, owner, records FROM anteroom.namespaces WHERE name = $1";
    Ok(pool.rows(lease, sql, &[(&name, Type::TEXT)])?.first().map(NamespaceRow::read))
}

impl PostgresStore {
    /// A connection whose statements fail after `patience`.
    pub fn pulse(&self, patience: Duration) -> Pulse {
        Pulse(Pool::new(self.0.pool.target.clone(), 1, patience))
    }

    /// The log of a namespace that the lease's node owns.
    pub fn log(&self, namespace: &NamespaceRow, lease: Arc<Lease>) -> Arc<dyn Log> {
        Arc::new(PostgresLog::new(&self.0, namespace.id, &namespace.name, Some(lease)))
    }

    /// The namespaces whose names follow `after`, in order.
    pub fn list(&self, lease: &Lease, after: &str, limit: usize) -> Result<Vec<NamespaceRow>, StoreError> {
        list(&self.0.pool, Some(lease), after, limit as i64)
    }

    /// The namespace of that name.
    pub fn find(&self, lease: &Lease, name: &str) -> Result<Option<NamespaceRow>, StoreError> {
        find(&self.0.pool, Some(lease), name)
    }

    /// The mark by which nodes know their place for files. If there is none yet, `offer` becomes it.
    pub fn files_mark(&self, offer: Option<i64>) -> Result<Option<i64>, StoreError> {
        let sql = "UPDATE anteroom.cluster SET files_mark = coalesce(files_mark, $1) RETURNING files_mark";
        self.0.pool.value(None, sql, &[(&offer, Type::INT8)])
    }

    /// Makes a namespace for the least busy of `nodes`, unless it exists. Returns its id, and whether it is new.
    pub fn create(&self, lease: Option<&Lease>, name: &str, nodes: &[i64]) -> Result<(i64, bool), StoreError> {
        // Not from a sequence, which would repeat itself in a database that has gone back in time.
        let id: i64 = rand::random_range(1..i64::MAX);
        let params: &Params<'_> = &[(&id, Type::INT8), (&name, Type::TEXT), (&nodes, Type::INT8_ARRAY)];
        let found: i64 = self.0.pool.value(lease, "SELECT anteroom.create_namespace($1, $2, $3)", params)?;
        Ok((found, found == id))
    }

    /// Deletes a namespace of the lease's node, or one without an owner. [`Self::sweep`] removes what it held.
    pub fn discard(&self, lease: Option<&Lease>, namespace: i64) -> Result<(), StoreError> {
        let params: &Params<'_> = &[(&namespace, Type::INT8), (&lease.map(|lease| lease.node), Type::INT8)];
        let is_gone: bool = self.0.pool.value(lease, "SELECT anteroom.delete_namespace($1, $2)", params)?;
        is_gone.then_some(()).ok_or(StoreError::Fenced)
    }

    /// Removes a part of what deleted namespaces held. Returns whether there was any.
    pub fn sweep(&self, lease: Option<&Lease>) -> Result<bool, StoreError> {
        self.0.pool.value(lease, "SELECT anteroom.sweep()", &[])
    }

    /// The namespaces and generations whose files were given up, and are yet to be removed.
    pub fn old_files(&self, lease: Option<&Lease>) -> Result<Vec<(String, i64)>, StoreError> {
        let rows = self.0.pool.rows(lease, "SELECT namespace, generation FROM anteroom.old_files", &[])?;
        Ok(rows.iter().map(|row| (row.get(0), row.get(1))).collect())
    }

    /// Notes that a generation's files are gone.
    pub fn forget_old_files(&self, lease: Option<&Lease>, generation: i64) -> Result<(), StoreError> {
        let sql = "DELETE FROM anteroom.old_files WHERE generation = $1";
        self.0.pool.rows(lease, sql, &[(&generation, Type::INT8)]).map(drop)
    }

    /// Removes a node and frees its namespaces, unless it has got past `beat`. Returns whether it did.
    pub fn remove_node(&self, lease: Option<&Lease>, node: i64, beat: i64) -> Result<bool, StoreError> {
        self.0.pool.value(lease, "SELECT anteroom.remove_node($1, $2)", &[(&node, Type::INT8), (&beat, Type::INT8)])
    }

    /// Frees all namespaces of a node that has closed them, and will load none again.
    pub fn resign(&self, lease: &Lease) -> Result<(), StoreError> {
        self.0.pool.rows(Some(lease), "SELECT anteroom.resign($1)", &[(&lease.node, Type::INT8)]).map(drop)
    }

    /// Takes those of these namespaces that have no owner.
    pub fn claim(&self, lease: &Lease, namespaces: &[i64]) -> Result<(), StoreError> {
        let params: &Params<'_> = &[(&lease.node, Type::INT8), (&namespaces, Type::INT8_ARRAY)];
        self.0.pool.rows(Some(lease), "SELECT anteroom.claim($1, $2)", params).map(drop)
    }

    /// Passes on a namespace that this node has loaded, and closed again.
    pub fn give(&self, lease: &Lease, namespace: i64, to: i64) -> Result<(), StoreError> {
        let epoch = self.0.head_of(namespace).epoch as i64;
        let params: &Params<'_> =
            &[(&namespace, Type::INT8), (&lease.node, Type::INT8), (&epoch, Type::INT8), (&to, Type::INT8)];
        self.0.pool.rows(Some(lease), "SELECT anteroom.give($1, $2, $3, $4)", params).map(drop)
    }

    /// Notes how many records each namespace holds, for other nodes to list.
    pub fn report(&self, lease: &Lease, counts: &[(i64, u64)]) -> Result<(), StoreError> {
        // Waiting for one row while holding another could deadlock with a take-over.
        let sql = "
            UPDATE anteroom.namespaces SET records = report.records FROM unnest($1, $2) AS report (id, records)
            WHERE namespaces.id = report.id
                AND report.id IN (SELECT id FROM anteroom.namespaces WHERE id = ANY ($1) FOR UPDATE SKIP LOCKED)";
        let (ids, records): (Vec<_>, Vec<_>) = counts.iter().map(|(id, records)| (*id, *records as i64)).unzip();
        self.0.pool.rows(Some(lease), sql, &[(&ids, Type::INT8_ARRAY), (&records, Type::INT8_ARRAY)]).map(drop)
    }
}
