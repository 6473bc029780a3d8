//! Importing into an empty namespace while the server runs.

use std::{
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use anteroom_api::{Problem, namespaces::require_empty};

use anteroom_store::{Head, Log};

use super::{Engine, unavailable};

/// How long the answer to an import waits for the namespace to serve again.
const RELOAD_PATIENCE: Duration = Duration::from_secs(120);

impl Engine {
    /// Lends the log of an empty namespace to `fill`, and then loads whatever that made of it. Blocks.
    ///
    /// Meanwhile calls find no core and are told to try again, and the committer, which would reload, waits for the head.
    pub(crate) fn refill<T>(
        self: &Arc<Self>,
        fill: impl FnOnce((&dyn Log, Head)) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        let head = self.head.lock();
        let mut inner = self.inner.lock();
        let is_open = !inner.closed;
        let Some(core) = inner.core.as_deref_mut().filter(|_| is_open) else {
            return Err(unavailable(false));
        };
        require_empty(&self.name, core.size().0 as u64)?;
        let empty = inner.core.take();
        inner.clock_origin = None;
        self.rouse_committer(&mut inner);
        drop((inner, empty));

        // The head stays as it was, so a commit that was on its way is fenced off.
        let outcome = fill((&*self.log, *head));
        drop(head);
        let began = Instant::now();
        while self.records().is_err() && !self.closing.is_cancelled() && began.elapsed() < RELOAD_PATIENCE {
            thread::sleep(Duration::from_millis(5));
        }
        outcome
    }
}
