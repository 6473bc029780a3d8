//! What an overloaded server does with each kind of call: new work is refused, and holds up nothing that was accepted.

use std::{
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::{Duration, Instant},
};

use anteroom_api::{Code, Problem};

/// So many may always wait, however slow the disk is: a client with a modest pool of connections is never refused.
const SHORT_LINE: usize = 128;
/// Beyond those, a line takes as many as it serves in this time.
const FAIR_WAIT: Duration = Duration::from_secs(1);
/// Whoever was let in on too good a guess is refused after this.
const LONGEST_WAIT: Duration = Duration::from_secs(2);

/// Keeps a line of new work as short as its speed calls for.
#[derive(Default)]
pub struct Door {
    waiting: AtomicUsize,
    /// How many may wait.
    most: AtomicUsize,
}

/// Leaves the count also when the client leaves.
struct Waiter<'a>(&'a AtomicUsize);

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

impl Door {
    /// Waits for `turn`, unless that would take too long.
    pub async fn pass(&self, turn: impl Future<Output = ()>) -> Result<(), Problem> {
        let (ahead, _waiter) = (self.waiting.fetch_add(1, Relaxed), Waiter(&self.waiting));
        if ahead == 0 {
            self.most.store(usize::MAX, Relaxed);
        } else if ahead >= self.most.load(Relaxed) {
            return Err(overloaded());
        }
        let came = Instant::now();
        if ahead < SHORT_LINE {
            turn.await;
        } else if tokio::time::timeout(LONGEST_WAIT, turn).await.is_err() {
            self.most.store(SHORT_LINE, Relaxed);
            return Err(overloaded());
        }
        // A short wait says little about the line's speed, and is no reason to refuse anybody.
        let waited = came.elapsed();
        let most = if waited < FAIR_WAIT / 4 {
            usize::MAX
        } else {
            (ahead as f64 / waited.div_duration_f64(FAIR_WAIT)) as usize
        };
        self.most.store(most.max(SHORT_LINE), Relaxed);
        Ok(())
    }
}

fn overloaded() -> Problem {
    Problem::new(Code::Overloaded, "this token sends new work faster than it can be stored; nothing was changed")
}
