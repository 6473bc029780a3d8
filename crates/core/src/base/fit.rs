//! How a noun's `fit` states what holds for its records. An error names the record at fault.

use std::hash::Hash;

use anteroom_api::{Code, Id, Problem};
use foldhash::HashSet;

use super::{Record, Result, Table};
use crate::state::HasKind;

pub fn holds(condition: bool, otherwise: &str) -> Result<()> {
    if condition { Ok(()) } else { Err(Problem::new(Code::Invalid, otherwise)) }
}

pub fn each<'a, R: Record + HasKind>(
    table: &'a Table<R>,
    mut check: impl FnMut(Id, &'a R) -> Result<()>,
) -> Result<(), String> {
    table.ids_after(None).try_for_each(|id| {
        check(id, &table[id]).map_err(|Problem { field, detail, .. }| match field {
            Some(field) => format!("{} {id}: `{field}`: {detail}", R::TABLE),
            None => format!("{} {id}: {detail}", R::TABLE),
        })
    })
}

/// No two records may have the same `key`. Those without one do not count.
pub fn unique<'a, R: Record + HasKind, K: Hash + Eq>(
    table: &'a Table<R>,
    what: &str,
    key: impl Fn(&'a R) -> Option<K>,
) -> Result<(), String> {
    let (mut seen, refusal) = (HashSet::default(), format!("an earlier record has the same {what}"));
    each(table, |_, record| holds(key(record).is_none_or(|key| seen.insert(key)), &refusal))
}
