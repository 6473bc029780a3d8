//! A node's right to answer for its namespaces.

use std::time::Instant;

use parking_lot::Mutex;

/// One unbroken stretch of renewals. A node whose lease has lapsed needs a new one, and loads everything again.
pub struct Lease {
    pub node: i64,
    /// The clock is read under the lock, so that a lease which anybody saw lapsed is never extended.
    until: Mutex<Instant>,
}

impl Lease {
    /// A lease that lapses at `until`, unless it is extended.
    pub fn new(node: i64, until: Instant) -> Self {
        Self { node, until: Mutex::new(until) }
    }

    /// Once false, it stays so.
    pub fn is_held(&self) -> bool {
        let until = self.until.lock();
        Instant::now() < *until
    }

    /// Returns whether it was still held.
    pub fn extend(&self, to: Instant) -> bool {
        let mut until = self.until.lock();
        let is_held = Instant::now() < *until;
        if is_held {
            *until = to;
        }
        is_held
    }

    /// Has it lapse now.
    pub fn end(&self) {
        self.extend(Instant::now());
    }
}
