//! The open connections: what each is doing, and which must make way when there are too many.

use std::{
    collections::HashMap,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    task::AbortHandle,
};
use tokio_util::sync::CancellationToken;

use super::{answer::Response, direct::Manner, socket::Socket};

const WAITING: u64 = u64::MAX;
/// A connection has this long for each request before it may have to make way.
const GRACE: Duration = Duration::from_millis(100);

/// What one connection's task and requests share.
pub struct Line {
    /// When it last began a request or ended a wait, in microseconds after `epoch`; or `WAITING`.
    active_at: AtomicU64,
    epoch: Instant,
    /// Whether its latest request came with the admin token.
    is_admin: AtomicBool,
    takeover: Mutex<Option<Takeover>>,
    /// If another node forwards its requests here: cancelled when that node leaves.
    pub relay: Mutex<Option<CancellationToken>>,
    pub task: OnceLock<AbortHandle>,
}

/// A request that goes on without hyper, and without its own head and body.
pub enum Takeover {
    /// Waits for its response.
    Park {
        response: BoxFuture<'static, Response>,
        manner: Manner,
    },
    Upgrade(Speak),
}

/// Speaks another protocol for the rest of the connection.
pub type Speak = Box<dyn FnOnce(Socket) -> BoxFuture<'static, ()> + Send>;

impl Line {
    fn now(&self) -> u64 {
        self.epoch.elapsed().as_micros() as u64
    }

    pub fn note_activity(&self) {
        self.active_at.store(self.now(), Relaxed);
    }

    pub fn note_admin(&self, is_admin: bool) {
        self.is_admin.store(is_admin, Relaxed);
    }

    /// Keeps the connection from having to make way until its next activity. Waiting has limits of its own.
    pub fn note_waiting(&self) {
        self.active_at.store(WAITING, Relaxed);
    }

    /// How long ago its last activity was.
    pub fn silence(&self) -> Duration {
        Duration::from_micros(self.now().saturating_sub(self.active_at.load(Relaxed)))
    }

    pub fn is_waiting(&self) -> bool {
        self.active_at.load(Relaxed) == WAITING
    }

    /// Never returns: the connection's task drops the request that asked.
    pub async fn hand_over<T>(&self, takeover: Takeover) -> T {
        *self.takeover.lock() = Some(takeover);
        std::future::pending().await
    }

    pub fn takeover(&self) -> Option<Takeover> {
        self.takeover.lock().take()
    }
}

pub struct Lines {
    places: Arc<Semaphore>,
    /// By address.
    open: Mutex<HashMap<usize, Arc<Line>>>,
    epoch: Instant,
}

/// A connection's place, which is free again when this is dropped.
pub struct Place {
    pub line: Arc<Line>,
    lines: Arc<Lines>,
    _permit: OwnedSemaphorePermit,
}

impl Lines {
    pub fn new(max: usize) -> Arc<Self> {
        Arc::new(Self { places: Arc::new(Semaphore::new(max)), open: Mutex::default(), epoch: Instant::now() })
    }

    /// Finds a new connection its place. Otherwise idle and half-sent ones could shut everybody else out.
    pub async fn admit(self: &Arc<Self>) -> Place {
        let _permit = loop {
            if self.places.available_permits() == 0 {
                self.close_the_longest_silent();
            }
            if let Ok(Ok(permit)) = tokio::time::timeout(GRACE, Arc::clone(&self.places).acquire_owned()).await {
                break permit;
            }
        };
        let line = Arc::new(Line {
            active_at: AtomicU64::new(0),
            epoch: self.epoch,
            is_admin: AtomicBool::new(false),
            takeover: Mutex::new(None),
            relay: Mutex::new(None),
            task: OnceLock::new(),
        });
        line.note_activity();
        self.open.lock().insert(Arc::as_ptr(&line).addr(), Arc::clone(&line));
        Place { line, lines: Arc::clone(self), _permit }
    }

    /// Ends whatever the admin token has open, since a stream is never asked for its token again.
    pub fn close_admins_but(&self, spared: &Arc<Line>) {
        let is_ended = |line: &&Arc<Line>| line.is_admin.load(Relaxed) && !Arc::ptr_eq(line, spared);
        let ended: Vec<_> = self.open.lock().values().filter(is_ended).cloned().collect();
        ended.iter().filter_map(|line| line.task.get()).for_each(AbortHandle::abort);
    }

    /// Closes a 64th of them at once, so that one search serves many newcomers. Returns whether there were any.
    pub fn close_the_longest_silent(&self) -> bool {
        let latest = self.epoch.elapsed().saturating_sub(GRACE).as_micros() as u64;
        let mut silent: Vec<_> = {
            let open = self.open.lock();
            let lines = open.values().map(|line| (line.active_at.load(Relaxed), line));
            lines.filter(|(at, _)| *at < latest).map(|(at, line)| (at, Arc::clone(line))).collect()
        };
        silent.sort_unstable_by_key(|(at, _)| *at);
        silent.truncate(silent.len().div_ceil(64));
        silent.iter().filter_map(|(_, line)| line.task.get()).for_each(AbortHandle::abort);
        !silent.is_empty()
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.lines.open.lock().remove(&Arc::as_ptr(&self.line).addr());
        // A takeover that never happened refers to the line, and would keep both alive.
        drop(self.line.takeover());
    }
}
