//! What one seed enables. Each leaves most things out, so that the rest meet more often and nothing masks a loss.

use crate::dice::{between, maybe, percent, pick};

pub const QUEUES: [&str; 2] = ["a", "b"];
/// Gets every noun's events, and has no worker until the faults have stopped.
pub const EVENTS: &str = "events";
pub const MAILBOXES: [&str; 2] = ["m", "n"];
pub const POOL: &str = "p";
pub const SCHEDULES: [&str; 2] = ["s", "t"];
/// Seconds that outlast any run.
pub const FOR_GOOD: u64 = 20 * 86_400;

/// Periods are in seconds, and rates in percent.
#[derive(Debug)]
pub struct Plan {
    /// How many calls are made before the faults stop.
    pub calls: usize,
    pub nouns: Nouns,
    pub faults: Faults,
    /// The most bytes in a payload.
    pub payload: u64,
    /// One batch has more records than a step takes, or more bytes than a commit.
    pub bulk: Option<Bulk>,
    pub log_slack: u64,
    pub memory: usize,
    pub keep_done: u64,
    /// How many finished jobs and ended messages are kept.
    pub keep_most: Option<usize>,
    /// Whether whole queues, mailboxes and pools are deleted.
    pub deletes: bool,
    pub notifies: bool,
    pub queue: QueueSettings,
    pub mailbox: MailboxSettings,
    pub pool: PoolSettings,
}

#[derive(Debug)]
pub struct Nouns {
    pub queues: bool,
    pub mailboxes: bool,
    pub pools: bool,
    pub schedules: bool,
    pub documents: bool,
    pub tokens: bool,
}

#[derive(Debug)]
pub struct Faults {
    /// Of requests and answers that are lost, repeated or hung up on.
    pub network: u64,
    /// Of commits that are slow, fail, or are where the server crashes.
    pub commits: u64,
    pub crashes: bool,
    pub depositions: bool,
    pub clock_steps: bool,
    pub freezes: bool,
    pub full_disk: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bulk {
    Records,
    Bytes,
}

#[derive(Debug)]
pub struct QueueSettings {
    pub timeout: u64,
    pub max_attempts: u64,
    pub concurrency: Option<u64>,
    /// Hand-outs in two seconds.
    pub rate: Option<u64>,
}

#[derive(Debug)]
pub struct MailboxSettings {
    pub max_depth: u64,
    pub drops_oldest: bool,
}

#[derive(Debug)]
pub struct PoolSettings {
    pub resources: u64,
    pub is_attended: bool,
    pub per_user: Option<u64>,
    pub alive_timeout: u64,
    pub max_hold: Option<u64>,
    pub evicts_always: bool,
    pub cleans_up: bool,
}

impl Plan {
    pub fn draw() -> Self {
        let bulk = match between(0..=399) {
            0 => Some(Bulk::Records),
            1 => Some(Bulk::Bytes),
            _ => None,
        };
        let (favourite, share) = (if bulk.is_some() { 0 } else { between(0..=4) }, pick(&[0, 20, 50]));
        let has = |noun| noun == favourite || percent(share);
        let is_limited = bulk.is_none() && percent(30);
        Self {
            calls: if percent(2) { between(500..=1500) } else { between(30..=150) } as usize,
            nouns: Nouns {
                queues: has(0),
                mailboxes: has(1),
                pools: has(2),
                schedules: has(3),
                documents: has(4),
                tokens: percent(25),
            },
            faults: Faults {
                network: pick(&[0, 3, 10]),
                commits: pick(&[0, 3, 15]),
                crashes: percent(70),
                depositions: percent(30),
                clock_steps: percent(40),
                freezes: percent(30),
                full_disk: percent(15),
            },
            payload: pick(&[20, 20, 20, 300, 300, 4000, 4000, 100_000]),
            bulk,
            log_slack: pick(&[256, 1024, 1024, 4096, 65_536, 4 << 20]),
            memory: pick(&[64 << 10, 1 << 20, 1 << 30, 1 << 30]).max(bulk.map_or(0, |_| 4 << 20)),
            keep_done: pick(&[0, 2, FOR_GOOD, FOR_GOOD, FOR_GOOD]),
            keep_most: maybe(10, 3),
            deletes: percent(if bulk.is_some() { 70 } else { 20 }),
            notifies: percent(25),
            queue: QueueSettings {
                timeout: pick(&[2, 5, 60]),
                max_attempts: between(1..=5),
                concurrency: maybe(60, between(1..=2)).filter(|_| is_limited),
                rate: maybe(60, between(1..=4)).filter(|_| is_limited),
            },
            mailbox: MailboxSettings { max_depth: pick(&[3, 1000, 1000]), drops_oldest: percent(30) },
            pool: PoolSettings {
                resources: between(1..=4),
                is_attended: percent(40),
                per_user: maybe(30, 2),
                alive_timeout: pick(&[2, 5, 30]),
                max_hold: maybe(40, between(1..=4)),
                evicts_always: percent(40),
                cleans_up: percent(20),
            },
        }
    }

    pub fn has_jobs(&self) -> bool {
        self.nouns.queues || self.nouns.schedules || (self.nouns.pools && self.pool.cleans_up)
    }

    pub fn has_messages(&self) -> bool {
        self.nouns.mailboxes || self.nouns.schedules
    }

    /// Whether history may go before its `keep_done` is over.
    pub fn sheds_history(&self) -> bool {
        self.keep_most.is_some() || self.bulk.is_some() || self.calls > 1000
    }

    /// Whether every job and message that was ever made is still there at the end.
    pub fn keeps_everything(&self) -> bool {
        self.keep_done == FOR_GOOD && !self.sheds_history() && !self.deletes
    }
}
