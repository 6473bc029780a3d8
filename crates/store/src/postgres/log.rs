//! The log's contract, on PostgreSQL.

use std::{
    ops::Range,
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering::Relaxed},
    },
};

use tokio_postgres::types::Type;

use super::{Database, Lease, pool::Params};
use crate::{Commit, Head, Log, Replay, StoreError, row};

/// How many commits one statement of a load reads. All in one could outlast a `statement_timeout`, or be sorted first.
const COMMITS_AT_ONCE: i64 = 1000;

pub struct PostgresLog {
    database: Arc<Database>,
    id: i64,
    name: String,
    /// Without one, only a namespace that no node owns can be loaded.
    lease: Option<Arc<Lease>>,
    /// Known from the first load on.
    generation: AtomicI64,
}

impl PostgresLog {
    pub fn new(database: &Arc<Database>, id: i64, name: &str, lease: Option<Arc<Lease>>) -> Self {
        Self { database: Arc::clone(database), id, name: name.to_owned(), lease, generation: AtomicI64::new(0) }
    }

    fn node(&self) -> Option<i64> {
        self.lease.as_ref().map(|lease| lease.node)
    }

    fn damaged(&self, what: String) -> StoreError {
        StoreError::Damaged { place: format!("namespace `{}` in {}", self.name, self.database.pool.place()), what }
    }

    /// Returns the new head, and the last commit that was cut.
    fn raise_epoch(&self) -> Result<(Head, u64), StoreError> {
        let known = self.database.head_of(self.id);
        let params: &Params<'_> =
            &[(&self.id, Type::INT8), (&self.node(), Type::INT8), (&(known.epoch as i64), Type::INT8)];
        let rows = self.database.pool.rows(self.lease.as_deref(), "SELECT * FROM anteroom.load($1, $2, $3)", params)?;
        let row = rows.first().ok_or(StoreError::Fenced)?;
        let [found_epoch, epoch, seq, cut] = [0, 1, 2, 3].map(|column| row.get::<_, i64>(column) as u64);
        self.generation.store(row.get(4), Relaxed);
        if seq < known.seq || found_epoch < known.epoch {
            self.database.losses.fetch_add(1, Relaxed);
            tracing::error!(
                namespace = %self.name,
                "the database has lost commits: it had confirmed commit {} of epoch {}, and now ends at commit {seq} \
                 of epoch {found_epoch}; going on from what it holds",
                known.seq,
                known.epoch,
            );
        }
        Ok((self.database.note_head(self.id, Head { epoch, seq }), cut))
    }
}

impl Log for PostgresLog {
    fn load(&self, replay: &mut Replay<'_>) -> Result<Head, StoreError> {
        let (head, cut) = self.raise_epoch()?;
        let sql =
            "SELECT seq, checksum, bytes FROM anteroom.commits WHERE namespace = $1 AND seq >= $2 AND seq < $2 + $3
                   ORDER BY seq";
        let mut replayer = row::Replayer::after(cut, replay);
        for first in (cut + 1..=head.seq).step_by(COMMITS_AT_ONCE as usize) {
            let params: &Params<'_> =
                &[(&self.id, Type::INT8), (&(first as i64), Type::INT8), (&COMMITS_AT_ONCE, Type::INT8)];
            self.database.pool.take(self.lease.as_deref())?.each_row(sql, params, |row| {
                replayer.take(row.get::<_, i64>(0) as u64, row.get(1), row.get(2)).map_err(|what| self.damaged(what))
            })?;
        }
        replayer.finish(head.seq).map_err(|what| self.damaged(what))?;
        Ok(head)
    }

    fn append(&self, head: Head, commit: &Commit) -> Result<Head, StoreError> {
        let (checksum, changes) = row::pack(head.seq + 1, &commit.changes);
        let (starts, packs): (Vec<_>, Vec<_>) = commit.packs.iter().map(|(at, pack)| (*at as i64, &pack[..])).unzip();
        let (drop_from, drop_to) = bounds(&commit.drop_packs);
        let is_stored: bool = self.database.pool.value(
            self.lease.as_deref(),
            "SELECT anteroom.append($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)",
            &[
                (&self.id, Type::INT8),
                (&self.node(), Type::INT8),
                (&(head.epoch as i64), Type::INT8),
                (&(head.seq as i64), Type::INT8),
                (&i64::from(checksum), Type::INT8),
                (&changes, Type::BYTEA),
                (&starts, Type::INT8_ARRAY),
                (&packs, Type::BYTEA_ARRAY),
                (&commit.cut_through.map(|seq| seq as i64), Type::INT8),
                (&drop_from, Type::INT8_ARRAY),
                (&drop_to, Type::INT8_ARRAY),
            ],
        )?;
        is_stored
            .then(|| self.database.note_head(self.id, Head { seq: head.seq + 1, ..head }))
            .ok_or(StoreError::Fenced)
    }

    fn read(&self, parts: &[Range<u64>]) -> Result<Vec<Option<Vec<u8>>>, StoreError> {
        let sql = "
            SELECT (
                SELECT CASE WHEN part.last <= start + octet_length(bytes)
                    THEN substring(bytes, (part.first - start + 1)::integer, (part.last - part.first)::integer) END
                FROM anteroom.packs WHERE namespace = $1 AND start <= part.first ORDER BY start DESC LIMIT 1
            ) FROM unnest($2, $3) WITH ORDINALITY AS part (first, last, place) ORDER BY place";
        let (from, to) = bounds(parts);
        let params: &Params<'_> = &[(&self.id, Type::INT8), (&from, Type::INT8_ARRAY), (&to, Type::INT8_ARRAY)];
        Ok(self.database.pool.rows(self.lease.as_deref(), sql, params)?.into_iter().map(|row| row.get(0)).collect())
    }

    /// PostgreSQL does not tell.
    fn room(&self) -> Result<u64, StoreError> {
        Ok(u64::MAX)
    }

    fn generation(&self) -> Option<i64> {
        Some(self.generation.load(Relaxed))
    }

    fn renew_generation(&self, head: Head) -> Result<(), StoreError> {
        let generation: i64 = rand::random_range(1..i64::MAX);
        let params: &Params<'_> = &[
            (&self.id, Type::INT8),
            (&self.node(), Type::INT8),
            (&(head.epoch as i64), Type::INT8),
            (&(head.seq as i64), Type::INT8),
            (&generation, Type::INT8),
        ];
        let sql = "SELECT anteroom.renew_files($1, $2, $3, $4, $5)";
        let is_renewed: bool = self.database.pool.value(self.lease.as_deref(), sql, params)?;
        is_renewed.then(|| self.generation.store(generation, Relaxed)).ok_or(StoreError::Fenced)
    }

    fn is_held(&self) -> bool {
        self.lease.as_deref().is_none_or(Lease::is_held)
    }
}

fn bounds(ranges: &[Range<u64>]) -> (Vec<i64>, Vec<i64>) {
    ranges.iter().map(|range| (range.start as i64, range.end as i64)).unzip()
}
