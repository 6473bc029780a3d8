//! Exporting a namespace while it serves, and importing into an empty one.

use std::{
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use anteroom_api::{Code, Name, Problem, namespaces::require_empty};
use anteroom_core::{BeginSnapshot, Moment, NextStretch, Snapshot, Stretch};
use anteroom_store::{Head, Log};
use tokio::runtime::Handle;

use super::Engine;
use crate::transfer::{Result, Source};

/// How long the answer to an import waits for the namespace to serve again.
const RELOAD_PATIENCE: Duration = Duration::from_secs(120);

/// A namespace as it stood when this was made. Its stretches must be asked for off the threads that serve requests.
pub struct Live {
    engine: Arc<Engine>,
    runtime: Handle,
    snapshot: Snapshot,
}

impl Source for Live {
    fn namespace(&self) -> &Name {
        &self.engine.name
    }

    fn moment(&self) -> Moment {
        self.snapshot.moment
    }

    fn next_stretch(&mut self) -> Result<Option<Stretch>> {
        self.runtime.block_on(self.engine.call(NextStretch(self.snapshot.clone())))
    }

    fn log(&self) -> &dyn Log {
        &*self.engine.log
    }
}

impl Engine {
    pub async fn snapshot(self: &Arc<Self>) -> Result<Live> {
        Ok(Live { snapshot: self.call(BeginSnapshot).await?, engine: Arc::clone(self), runtime: Handle::current() })
    }

    /// Lends the log of an empty namespace to `fill`, and then loads whatever that made of it. Blocks.
    ///
    /// Meanwhile calls find no core and are told to try again, and the committer, which would reload, waits for the head.
    pub fn refill<T>(self: &Arc<Self>, fill: impl FnOnce((&dyn Log, Head)) -> Result<T>) -> Result<T> {
        let head = self.head.lock();
        let mut inner = self.inner.lock();
        let is_open = !inner.closed;
        let Some(core) = inner.core.as_deref_mut().filter(|_| is_open) else {
            return Err(Problem::new(Code::Unavailable, "the namespace is being reloaded or closed; try again"));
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
