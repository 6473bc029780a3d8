//! A namespace that is being served, as the source of an export.

use std::sync::Arc;

use anteroom_api::Name;
use anteroom_core::{BeginSnapshot, Moment, NextStretch, Snapshot, Stretch};
use anteroom_store::Log;
use tokio::runtime::Handle;

use super::{Result, Source};
use crate::engine::Engine;

/// A namespace as it stood when this was made. Its stretches must be asked for off the threads that serve requests.
pub struct Live {
    engine: Arc<Engine>,
    runtime: Handle,
    snapshot: Snapshot,
}

impl Live {
    pub async fn begin(engine: &Arc<Engine>) -> Result<Self> {
        Ok(Self { snapshot: engine.call(BeginSnapshot).await?, engine: Arc::clone(engine), runtime: Handle::current() })
    }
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
        self.engine.log()
    }
}
