//! What a rule works with besides the records: time, ids, randomness, and a place for its effects.

use std::sync::Arc;

use anteroom_api::{Code, Duration, Id, Json, Name, Problem};
use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::{
    Limits, Result, Steady, Topic,
    clock::{Clock, Now},
    deadlines::Deadlines,
    meters::Meters,
    stalls::Stalls,
    topics::Topics,
};
use crate::{
    log::{Blob, Journal},
    subject::Subject,
    transfer::Snapshots,
};

/// About how many records one step may touch. Longer work goes on in later steps, so that other calls get their turn.
pub const STEP_RECORDS: usize = if cfg!(test) { 100 } else { 1000 };

/// Callers wait for their commits, which holds them back. This bounds those that leave without waiting.
const MAX_UNSTORED_COMMITS: usize = 32;

/// How much room the server has left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Room {
    /// Memory is near its budget, so history is trimmed.
    pub memory_tight: bool,
    pub memory_full: bool,
    pub disk_full: bool,
}

pub struct Step {
    pub namespace: Name,
    pub limits: Arc<Limits>,
    pub clock: Clock,
    /// Cryptographically strong: leases and tokens come from it.
    pub rng: StdRng,
    /// Seals what a cursor must not show. Each load has its own.
    pub cursor_key: [u8; 16],
    pub room: Room,
    pub stalls: Stalls,
    pub journal: Journal,
    pub deadlines: Deadlines,
    pub topics: Topics,
    pub meters: Meters,
    pub snapshots: Snapshots,
    /// Counts the records changed, so that work in bulk knows when to stop.
    pub work: usize,
    touched: Vec<Subject>,
    stamp: Option<Id>,
}

impl Step {
    pub fn new(namespace: Name, limits: Arc<Limits>, now: Now, seed: [u8; 32]) -> Self {
        let mut rng = StdRng::from_seed(seed);
        Self {
            namespace,
            clock: Clock::new(now, 0),
            cursor_key: rng.random(),
            rng,
            room: Room::default(),
            stalls: Stalls::default(),
            journal: Journal::new(limits.log_slack),
            deadlines: Deadlines::default(),
            topics: Topics::default(),
            meters: Meters::default(),
            snapshots: Snapshots::default(),
            work: 0,
            touched: Vec::new(),
            stamp: None,
            limits,
        }
    }

    pub fn now(&self) -> Steady {
        self.clock.steady()
    }

    /// When work that did not fit in this step goes on.
    pub fn soon(&self) -> Steady {
        self.now() + Duration::from_millis(1)
    }

    /// Follows the wall clock, so that ids keep rising even after an old backup is restored.
    pub fn next_id(&mut self) -> Id {
        self.journal.last_id = (self.journal.last_id + 1).max(self.clock.wall_micros().max(0) as u64);
        Id(self.journal.last_id)
    }

    /// The version of whatever changes before the next answer.
    pub fn stamp(&mut self) -> Id {
        self.stamp.unwrap_or_else(|| {
            let stamp = self.next_id();
            *self.stamp.insert(stamp)
        })
    }

    /// An answer may have shown the present stamp, so later changes need another.
    pub fn retire_stamp(&mut self) {
        self.stamp = None;
    }

    /// Puts a payload in the log. It stays there for as long as a record lists it among its blobs.
    pub fn keep(&mut self, value: &Json) -> Blob {
        self.journal.payloads.append(value)
    }

    /// Refuses new work on a full server. Work that was accepted never asks.
    pub fn admit(&self) -> Result<()> {
        if self.journal.sealed_commits() > MAX_UNSTORED_COMMITS {
            return Err(Problem::new(Code::Overloaded, "the disk is not keeping up with new work; try again"));
        }
        let (code, what) = match self.room {
            Room { disk_full: true, .. } => (Code::DiskFull, "disk is nearly full (see --min-free-disk)"),
            Room { memory_full: true, .. } => (Code::MemoryFull, "memory budget is used up (see --memory)"),
            _ => return Ok(()),
        };
        Err(Problem::new(code, format!("the server's {what}; it takes no new work, but accepted work can finish")))
    }

    pub fn wake(&mut self, topic: Topic) {
        self.topics.wake(topic);
    }

    /// Has the subject tended before anything is answered.
    pub fn touch(&mut self, subject: Subject) {
        if self.touched.last() != Some(&subject) {
            self.touched.push(subject);
        }
        // Loading touches a subject for every record, and mostly the same few.
        if self.touched.len() == self.touched.capacity() && self.touched.len() > STEP_RECORDS {
            self.touched.sort();
            self.touched.dedup();
            self.touched.reserve(self.touched.len());
        }
    }

    pub fn next_touched(&mut self) -> Option<Subject> {
        self.touched.pop()
    }

    /// Tends `subject` through `tend`, and forgets that this touches it again.
    pub fn tending(&mut self, subject: &Subject, tend: impl FnOnce(&mut Self)) {
        let earlier = std::mem::take(&mut self.touched);
        tend(self);
        let later = std::mem::replace(&mut self.touched, earlier);
        self.touched.extend(later.into_iter().filter(|other| other != subject));
    }
}
