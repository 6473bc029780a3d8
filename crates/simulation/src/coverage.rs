//! What happened how often. A simulation that never gets somewhere proves nothing about it.

use std::{borrow::Cow, collections::BTreeMap, fmt};

const REQUIRED: &str = "\
    crash, crash in a commit, crash after a commit, stop, deposition, deposition in a commit, reload, failed load, \
    failed commit, unknown commit, panic in a commit, late commit stored, late commit fenced, failed read, \
    clock forward, clock back, freeze, lost request, lost answer, repeated request, disconnect, waiting call, \
    cleaner moved payloads, commits cut, packs dropped, payload read from the store, emptied log, \
    job done, job dead, job cancelled, job gone, \
    message acked, message failed, message expired, message replaced, message cancelled, message gone, \
    ticket released, ticket cancelled, ticket revoked, ticket wait_timeout, ticket missed, ticket lost, ticket idle, \
    ticket time_up, ticket replaced, schedule ended, schedule cancelled, document ready, document failed, \
    document gone, refused lease_lost, refused timed_out, refused cancelled, refused superseded, \
    refused stale_revision, refused unauthorized, refused forbidden, refused disk_full, refused mailbox_full, \
    refused not_holding";

#[derive(Default)]
pub struct Coverage(BTreeMap<Cow<'static, str>, u64>);

impl Coverage {
    pub fn count(&mut self, event: impl Into<Cow<'static, str>>) {
        *self.0.entry(event.into()).or_default() += 1;
    }

    pub fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(event, count)| *self.0.entry(event).or_default() += count);
    }

    pub fn missing(&self) -> Vec<&'static str> {
        REQUIRED.split(", ").filter(|event| !self.0.contains_key(*event)).collect()
    }
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|(event, count)| writeln!(f, "{count:>12}  {event}"))
    }
}
