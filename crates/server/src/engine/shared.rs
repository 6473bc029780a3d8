//! What all engines of a server share: limits, the clock, and the budgets for memory and disk.

use std::sync::{
    Arc,
    atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
};

use anteroom_core::{Limits, Room};
use anteroom_store::Log;
use tokio::sync::Notify;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{Host, recent_packs::RecentPacks, stalls::Awaited};
use crate::Config;

/// There is one for each server.
pub struct Shared {
    pub(crate) limits: Arc<Limits>,
    /// Cancelled when the server stops.
    pub stopping: CancellationToken,
    /// What gets time to finish at a stop.
    pub(crate) tasks: TaskTracker,
    pub(super) recent_packs: RecentPacks,
    /// Tells idle namespaces too that they must trim their history.
    pub(super) memory_tightened: Notify,
    /// The runtime's next sign of life.
    pub(super) pulse: Awaited,
    memory_budget: usize,
    memory_used: AtomicUsize,
    warned_in_minute: AtomicU64,
    pub(crate) min_free_disk: u64,
    loads: AtomicU64,
    pub(super) host: Host,
}

impl Shared {
    pub(crate) fn new(config: &Config) -> Self {
        Self::on(Host::real(), config)
    }

    /// For engines that run on `host`.
    pub fn on(host: Host, config: &Config) -> Self {
        Self {
            limits: Arc::new(config.limits.clone()),
            stopping: CancellationToken::new(),
            tasks: TaskTracker::new(),
            recent_packs: RecentPacks::new((config.memory / 16).min(32 << 20)),
            memory_tightened: Notify::new(),
            pulse: Awaited::nothing(),
            memory_budget: config.memory,
            memory_used: AtomicUsize::new(0),
            warned_in_minute: AtomicU64::new(0),
            min_free_disk: config.min_free_disk,
            loads: AtomicU64::new(0),
            host,
        }
    }

    pub(super) fn next_load(&self) -> u64 {
        self.loads.fetch_add(1, Relaxed)
    }

    /// What the records of all namespaces count as, and their budget.
    pub(crate) fn memory(&self) -> (usize, usize) {
        (self.memory_used.load(Relaxed), self.memory_budget)
    }

    fn is_tight(&self, used: usize) -> bool {
        used > self.memory_budget - self.memory_budget / 8
    }

    pub(super) fn room(&self, disk_full: bool) -> Room {
        let used = self.memory_used.load(Relaxed);
        Room { memory_tight: self.is_tight(used), memory_full: used > self.memory_budget, disk_full }
    }

    /// Brings up to date what one namespace is counted as.
    pub(super) fn recount(&self, counted: &mut usize, bytes: usize) {
        let change = bytes.wrapping_sub(std::mem::replace(counted, bytes));
        if change != 0 {
            let before = self.memory_used.fetch_add(change, Relaxed);
            if !self.is_tight(before) && self.is_tight(before.wrapping_add(change)) {
                self.memory_tightened.notify_waiters();
                self.warn_of_memory();
            }
        }
    }

    /// At most once a minute, since trimming makes memory tight again and again.
    fn warn_of_memory(&self) {
        let minute = 1 + self.host.uptime().as_secs() / 60;
        if self.warned_in_minute.swap(minute, Relaxed) != minute {
            tracing::warn!("memory is near its budget (--memory): trimming history, and past it refusing new work");
        }
    }

    /// Blocks. A disk that cannot be asked is not called full: its commits will tell.
    pub(super) fn is_disk_full(&self, log: &dyn Log) -> bool {
        log.room().is_ok_and(|bytes| bytes < self.min_free_disk)
    }
}
