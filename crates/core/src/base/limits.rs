//! The server's limits, and the checks of values against them.

use std::{fmt::Display, ops::RangeInclusive};

use anteroom_api::{Code, Duration, Json, Problem};

use super::{Result, allow_list::AllowList};

/// What the server's flags allow each namespace.
#[derive(Clone, Debug)]
pub struct Limits {
    /// Bytes of a payload, result or error.
    pub payload: usize,
    /// Bytes of the payloads in one answer. One payload always fits.
    pub answer: usize,
    /// Depth of arrays and objects in a caller's JSON value.
    pub nesting: usize,
    /// Bytes of `progress`, `labels`, `headers` and `data`.
    pub field: usize,
    /// Errors kept per job.
    pub errors: usize,
    /// Waiting calls of one issued token.
    pub waiting_per_token: usize,
    /// Done and cancelled jobs kept per namespace.
    pub keep_jobs: usize,
    /// Ended messages kept per namespace.
    pub keep_messages: usize,
    /// Ended and cancelled schedules remembered per namespace.
    pub keep_schedules: usize,
    /// Bytes by which a log may exceed twice its live data before it is cleaned.
    pub log_slack: u64,
    /// Addresses that webhooks may reach though they are not public.
    pub webhook_allow: AllowList,
    /// What addresses of pages begin with, without a slash at the end. Empty leaves them as paths.
    pub public_url: String,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            payload: 1 << 20,
            answer: 16 << 20,
            nesting: 128,
            field: 4 << 10,
            errors: 10,
            waiting_per_token: 20_000,
            keep_jobs: 1_000_000,
            keep_messages: 1_000_000,
            keep_schedules: 1_000_000,
            log_slack: 4 << 20,
            webhook_allow: AllowList::default(),
            public_url: String::new(),
        }
    }
}

impl Limits {
    /// Checks a payload or a result.
    pub fn check_payload(&self, field: &str, value: &Json) -> Result<()> {
        self.check_json(field, value, self.payload)
    }

    /// Checks one of the small values that records keep in memory.
    pub fn check_field(&self, field: &str, value: &Json) -> Result<()> {
        self.check_json(field, value, self.field)
    }

    fn check_json(&self, field: &str, value: &Json, limit: usize) -> Result<()> {
        within_size(field, value.as_str().len(), limit)?;
        if value.nests_deeper_than(self.nesting) {
            let detail = format!("its nesting is deeper than the {} levels that are allowed", self.nesting);
            return Err(Problem::new(Code::TooLarge, detail).at(field));
        }
        Ok(())
    }
}

pub fn within_size(field: &str, bytes: usize, limit: usize) -> Result<()> {
    if bytes > limit {
        return Err(
            Problem::new(Code::TooLarge, format!("it has {bytes} bytes; at most {limit} are allowed")).at(field)
        );
    }
    Ok(())
}

pub fn in_range<T: PartialOrd + Display>(field: &str, value: Option<T>, range: RangeInclusive<T>) -> Result<()> {
    match value {
        Some(value) if !range.contains(&value) => Err(Problem::invalid(
            field,
            format!("{value} is out of range: {} to {} is allowed", range.start(), range.end()),
        )),
        _ => Ok(()),
    }
}

/// Checks a period in which something has to happen, so that zero makes no sense.
pub fn positive(field: &str, period: Option<Duration>) -> Result<()> {
    in_range(field, period, Duration::from_millis(1)..=Duration::MAX)
}
