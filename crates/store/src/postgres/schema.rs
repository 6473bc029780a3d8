//! Makes the schema, or brings it up to date.

use super::pool::Pool;
use crate::{FORMAT, StoreError};

/// The script at place `n` turns format `n` into the next. A released one never changes.
const MIGRATIONS: [&str; FORMAT as usize] = [include_str!("1.sql")];

/// "anteroom" in ASCII, as the key of an advisory lock.
const LOCK: i64 = 0x616e_7465_726f_6f6d;

pub fn prepare(pool: &Pool) -> Result<(), StoreError> {
    check_settings(pool)?;
    loop {
        let found = format(pool)?;
        let Some(script) = MIGRATIONS.get(found as usize) else { return check_format(pool, found) };
        // One message is one transaction. Of nodes that start together one wins, and the others' scripts fail.
        // Even `IF NOT EXISTS` would need a right that a user who was given the schema may lack.
        let outcome = pool.take(None)?.script(&format!(
            "SELECT pg_advisory_xact_lock({LOCK});
             DO $$ BEGIN IF to_regnamespace('anteroom') IS NULL THEN CREATE SCHEMA anteroom; END IF; END $$;
             {script}
             UPDATE anteroom.cluster SET format = {found} + 1;"
        ));
        if outcome.is_err() && format(pool)? == found {
            return outcome;
        }
    }
}

pub fn check_format(pool: &Pool, found: u32) -> Result<(), StoreError> {
    if found > FORMAT { Err(StoreError::NewerFormat { place: pool.place().to_owned(), found }) } else { Ok(()) }
}

fn format(pool: &Pool) -> Result<u32, StoreError> {
    if !pool.value::<bool>(None, "SELECT to_regclass('anteroom.cluster') IS NOT NULL", &[])? {
        return Ok(0);
    }
    Ok(pool.value::<i32>(None, "SELECT format FROM anteroom.cluster", &[])? as u32)
}

fn check_settings(pool: &Pool) -> Result<(), StoreError> {
    let setting = |name: &str| pool.value::<String>(None, &format!("SELECT current_setting('{name}')"), &[]);
    let encoding = setting("server_encoding")?;
    if !matches!(&*encoding, "UTF8" | "SQL_ASCII") {
        return Err(pool.failed(format!("its encoding is {encoding}; make a database with ENCODING 'UTF8'")));
    }
    // At a stricter level, nodes that change owners at the same moment would fail instead of taking turns.
    let isolation = setting("transaction_isolation")?;
    if !isolation.starts_with("read ") {
        let remedy = "ALTER ROLE CURRENT_USER SET default_transaction_isolation = 'read committed'";
        return Err(pool.failed(format!("its transactions are {isolation}; as Anteroom's user, run {remedy}")));
    }
    if setting("fsync")? == "off" {
        tracing::warn!("{} runs with fsync off: a power cut can lose acknowledged work", pool.place());
    }
    Ok(())
}
