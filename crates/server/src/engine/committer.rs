//! The thread that stores a namespace's batches, drives its cleaner, and reloads it after a failure.
//!
//! It starts when there is work and leaves after a while without, so an idle namespace costs no thread.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, atomic::Ordering},
    time::{Duration, Instant},
};

use anteroom_core::{Answer, Batch, Cleaning, Core};
use anteroom_store::StoreError;

use super::{Engine, Host, Inner, commit_of, pending::read_payloads, replay};

/// With this many bytes gathered, waiting for more would save little.
const WORTH_A_COMMIT: usize = 24 << 10;
const LINGER: Duration = Duration::from_secs(1);
/// Free space is looked at after this many bytes, and once a `LINGER`.
const DISK_CHECK_BYTES: usize = 2 << 20;
const RELOAD_PAUSE: Duration = Duration::from_millis(100);
const MAX_RELOAD_PAUSE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Committer {
    Absent,
    /// Everything that it took is durable.
    Resting,
    Working,
    /// Working, and to go on with what has gathered meanwhile.
    Roused,
}

impl Committer {
    pub fn is_working(self) -> bool {
        matches!(self, Self::Working | Self::Roused)
    }
}

/// The core is gone, or must go since it may differ from the store.
struct Diverged;

/// What the thread remembers between commits.
struct Shift {
    unchecked_bytes: usize,
    checked_at: Instant,
    is_cleaning: bool,
    /// Loads since the last commit that was stored.
    failures: u32,
    /// Durable, but held until the cleaner has caught up.
    answers: Vec<Answer>,
}

impl Shift {
    /// On the runtime, which then wakes the callers without a lock and frees what it allocated itself.
    fn send_answers(&mut self, host: &Host) {
        if !self.answers.is_empty() {
            let answers = std::mem::take(&mut self.answers);
            host.spawn(async { answers.into_iter().for_each(|answer| answer()) });
        }
    }
}

impl Engine {
    /// Has what is gathered committed, once the requests that have already arrived have had their turn.
    ///
    /// A lone call loses next to nothing by that. Under load it makes commits fewer and larger, without a timer.
    pub(super) fn schedule_commit(self: &Arc<Self>, inner: &mut Inner) {
        if inner.core.as_deref().is_some_and(|core| core.gathered_bytes() >= WORTH_A_COMMIT) {
            self.rouse_committer(inner);
        } else if !std::mem::replace(&mut inner.is_scheduled, true) {
            self.shared.host.spawn(Arc::clone(self).gather());
        }
    }

    /// Goes on for as long as requests keep coming, if most callers are parked and so not held up by the commit.
    /// Otherwise all of them would end up in one commit, and there would be nothing to do during its sync.
    async fn gather(self: Arc<Self>) {
        let mut gathered = 0;
        loop {
            tokio::task::yield_now().await;
            let mut inner = self.inner.lock();
            let core = inner.core.as_deref().filter(|core| core.has_batches());
            let before = std::mem::replace(&mut gathered, core.map_or(0, Core::gathered_bytes));
            if (before + 1..WORTH_A_COMMIT).contains(&gathered) && core.is_some_and(Core::most_calls_are_parked) {
                continue;
            }
            let has_batches = core.is_some();
            inner.is_scheduled = false;
            if has_batches {
                self.rouse_committer(&mut inner);
            }
            return;
        }
    }

    pub(super) fn rouse_committer(self: &Arc<Self>, inner: &mut Inner) {
        match std::mem::replace(&mut inner.committer, Committer::Roused) {
            Committer::Working | Committer::Roused => {}
            Committer::Resting => drop(self.wake_committer.notify_all()),
            Committer::Absent => {
                let engine = Arc::clone(self);
                if let Err(error) = self.shared.host.spawn_thread("committer", move || engine.commit()) {
                    // The next step tries again. Answers wait, so nothing is acknowledged meanwhile.
                    tracing::error!(namespace = %self.name, %error, "cannot start a thread to commit");
                    inner.committer = Committer::Absent;
                }
            }
        }
    }

    /// Blocks until everything is stored and the thread has left.
    pub(super) fn retire_committer(self: &Arc<Self>) {
        let mut inner = self.inner.lock();
        inner.closed = true;
        if inner.committer != Committer::Absent || inner.core.as_deref().is_some_and(Core::has_batches) {
            self.rouse_committer(&mut inner);
        }
        self.wake_committer.wait_while(&mut inner, |inner| inner.committer != Committer::Absent);
        self.shared.recount(&mut inner.counted_bytes, 0);
    }

    fn commit(self: Arc<Self>) {
        let mut shift = Shift {
            // Calls that come further apart than `LINGER` would otherwise never have the disk looked at.
            unchecked_bytes: DISK_CHECK_BYTES,
            checked_at: self.shared.host.instant(),
            is_cleaning: false,
            failures: 0,
            answers: Vec::new(),
        };
        loop {
            let round = self.holding_answers(|| catch_unwind(AssertUnwindSafe(|| self.round(&mut shift))));
            let round = round.unwrap_or(Err(Diverged));
            if round.is_err() {
                shift.send_answers(&self.shared.host);
                self.reload(&mut shift);
            }
            let now = self.shared.host.instant();
            if shift.unchecked_bytes >= DISK_CHECK_BYTES || now - shift.checked_at >= LINGER || round.is_err() {
                self.check_disk();
                (shift.unchecked_bytes, shift.checked_at) = (0, now);
            }
            if shift.answers.is_empty() && !self.await_work() {
                return;
            }
        }
    }

    /// Rests while there is nothing to do. Returns whether the thread is still wanted.
    ///
    /// It meets a deadline that comes meanwhile by itself: the timer task counts whole milliseconds, and would then
    /// still have to wake this thread.
    fn await_work(self: &Arc<Self>) -> bool {
        let mut inner = self.inner.lock();
        let (is_open, is_scheduled) = (!inner.closed, inner.is_scheduled);
        let has_work = |core: &Core| {
            if is_open { (core.has_batches() && !is_scheduled) || core.needs_cleaning() } else { core.has_batches() }
        };
        if inner.core.as_deref().map_or(is_open, has_work) || (is_open && inner.committer == Committer::Roused) {
            return true;
        }
        if is_open {
            inner.committer = Committer::Resting;
            let rests = |inner: &Inner| inner.committer == Committer::Resting;
            let now = self.shared.host.instant();
            let due_in = inner.timer_at.map(|at| at.saturating_duration_since(now)).filter(|wait| *wait < LINGER);
            self.shared.host.wait_while(&self.wake_committer, &mut inner, rests, due_in.unwrap_or(LINGER));
            if due_in.is_some() && rests(&inner) {
                inner.committer = Committer::Working;
                drop(inner);
                self.tick();
                return true;
            }
            if inner.committer == Committer::Roused || inner.disk_full {
                inner.committer = Committer::Working;
                return true;
            }
        }
        inner.committer = Committer::Absent;
        self.wake_committer.notify_all();
        false
    }

    /// Cleans as much as is owed, stores what has gathered, and sends its answers.
    fn round(&self, shift: &mut Shift) -> Result<(), Diverged> {
        let mut is_idle = shift.answers.is_empty();
        let (cleaning, batches) = loop {
            let mut inner = self.inner.lock();
            inner.committer = Committer::Working;
            let is_open = !inner.closed;
            let core = inner.core.as_deref_mut().ok_or(Diverged)?;
            is_idle &= !core.has_batches();
            let cleaning = if is_open { self.clean(core, is_idle, shift) } else { Cleaning::default() };
            if !cleaning.behind || !cleaning.moves.is_empty() {
                break (cleaning, core.take_batches());
            }
        };
        for batch in batches {
            self.store(batch, shift)?;
        }
        if !cleaning.behind {
            shift.send_answers(&self.shared.host);
        }
        if !cleaning.moves.is_empty() {
            let parts: Vec<_> = cleaning.moves.iter().map(|moved| moved.blob.range()).collect();
            let payloads = read_payloads(&*self.log, &parts).map_err(|error| self.failed(&error))?;
            self.inner.lock().core.as_deref_mut().ok_or(Diverged)?.relocate(&cleaning.moves, payloads);
        }
        Ok(())
    }

    fn clean(&self, core: &mut Core, is_idle: bool, shift: &mut Shift) -> Cleaning {
        if !shift.is_cleaning && core.needs_cleaning() {
            shift.is_cleaning = true;
            tracing::debug!(namespace = %self.name, "cleaning started");
        } else if shift.is_cleaning && !core.needs_cleaning() {
            shift.is_cleaning = false;
            tracing::debug!(namespace = %self.name, "cleaning finished");
        }
        core.clean(is_idle)
    }

    fn store(&self, batch: Batch, shift: &mut Shift) -> Result<(), Diverged> {
        let (commit, answers) = commit_of(batch);
        if !commit.changes.is_empty() {
            shift.unchecked_bytes +=
                commit.changes.len() + commit.packs.iter().map(|(_, pack)| pack.len()).sum::<usize>();
            let mut head = self.head.lock();
            *head = self.log.append(*head, &commit).map_err(|error| self.failed(&error))?;
            shift.failures = 0;
            self.shared.recent_packs.add(self.load.load(Ordering::Relaxed), commit.packs);
        }
        shift.answers.extend(answers);
        Ok(())
    }

    fn failed(&self, error: &StoreError) -> Diverged {
        tracing::error!(namespace = %self.name, %error, "the store failed; reloading the namespace");
        Diverged
    }

    /// Drops the core with every answer that it still holds, and builds it again from what the store has.
    fn reload(self: &Arc<Self>, shift: &mut Shift) {
        let stale = self.inner.lock().core.take();
        drop(stale);
        while !self.closing.is_cancelled() {
            // A store that loads but cannot commit must not be loaded again and again without rest.
            self.shared.host.pause((RELOAD_PAUSE * shift.failures).min(MAX_RELOAD_PAUSE));
            shift.failures = shift.failures.saturating_add(1);
            // Waits for an import, which is why there may be no core.
            let mut held = self.head.lock();
            let origin = self.inner.lock().clock_origin;
            match catch_unwind(AssertUnwindSafe(|| replay(&*self.log, &self.name, &self.shared, origin))) {
                Ok(Ok((core, head))) => {
                    *held = head;
                    let mut inner = self.inner.lock();
                    self.load.store(self.shared.next_load(), Ordering::Relaxed);
                    inner.clock_origin = Some(core.clock_origin());
                    (inner.core, inner.timer_at) = (Some(core), Some(self.shared.host.instant()));
                    self.wake_timer.notify_one();
                    return tracing::info!(namespace = %self.name, "reloaded");
                }
                Ok(Err(error)) => {
                    tracing::error!(namespace = %self.name, %error, "cannot reload the namespace");
                    self.inner.lock().disk_full |= matches!(error, StoreError::Full);
                }
                Err(_) => tracing::error!(namespace = %self.name, "reloading the namespace panicked"),
            }
        }
        self.inner.lock().closed = true;
    }

    fn check_disk(&self) {
        let is_full = self.shared.is_disk_full(&*self.log);
        match (std::mem::replace(&mut self.inner.lock().disk_full, is_full), is_full) {
            (false, true) => tracing::warn!(namespace = %self.name, "the disk is nearly full; refusing new work"),
            (true, false) => tracing::info!(namespace = %self.name, "the disk has room again"),
            _ => {}
        }
    }
}
