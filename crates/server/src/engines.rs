//! The engines that are loaded on this node, each with its webhook sender and conversion worker.

use std::{collections::BTreeMap, ops::Bound, sync::Arc, thread};

use anteroom_api::Name;
use anteroom_store::{Log, StoreError};
use futures_util::{StreamExt, stream};
use parking_lot::RwLock;

use crate::{
    Config,
    blocking::blocking,
    documents::Documents,
    engine::{Engine, Shared},
    webhooks::Sender,
};

/// How many namespaces are loaded or closed at once. Either takes several syncs, however small a namespace is.
pub const AT_ONCE: usize = 32;

pub struct Engines {
    pub shared: Arc<Shared>,
    pub documents: Arc<Documents>,
    sender: Arc<Sender>,
    by_name: RwLock<BTreeMap<Name, Arc<Engine>>>,
}

impl Engines {
    pub fn new(config: &Config, documents: Documents) -> Self {
        let shared = Arc::new(Shared::new(config));
        let sender = Arc::new(Sender::new(Arc::clone(&shared.limits), config.max_webhooks));
        Self { shared, documents: Arc::new(documents), sender, by_name: RwLock::default() }
    }

    pub fn count(&self) -> usize {
        self.by_name.read().len()
    }

    /// The first `most` names that follow `after`, in order.
    pub fn names(&self, after: Option<&Name>, most: usize) -> Vec<Name> {
        let from = after.map_or(Bound::Unbounded, Bound::Excluded);
        self.by_name
            .read()
            .range::<Name, _>((from, Bound::Unbounded))
            .take(most)
            .map(|(name, _)| name.clone())
            .collect()
    }

    pub fn get(&self, name: &str) -> Option<Arc<Engine>> {
        self.by_name.read().get(name).cloned()
    }

    /// How many records a namespace holds, if it is in memory here.
    pub fn records(&self, name: &str) -> Option<u64> {
        Some(self.get(name)?.records().ok()? as u64)
    }

    /// The engine does nothing until it is mounted.
    pub async fn load(&self, name: Name, log: Arc<dyn Log>) -> Result<Arc<Engine>, StoreError> {
        let shared = Arc::clone(&self.shared);
        blocking(move || Engine::load(log, name, shared)).await
    }

    /// Sets an engine and its workers going, and lets requests find it.
    pub fn mount(&self, engine: Arc<Engine>) {
        engine.start();
        self.shared.tasks.spawn(Arc::clone(&self.sender).serve(Arc::clone(&engine)));
        self.shared.tasks.spawn(Arc::clone(&self.documents).serve(Arc::clone(&engine)));
        self.by_name.write().insert(engine.name.clone(), engine);
    }

    /// Lets no new request find the engine, which the caller must close.
    pub fn unmount(&self, name: &Name) {
        let _dropped_outside_the_lock = self.by_name.write().remove(name);
    }

    /// Never returns.
    pub async fn keep_pulse(self: Arc<Self>) {
        self.shared.keep_pulse(|| self.all()).await;
    }

    fn all(&self) -> Vec<Arc<Engine>> {
        self.by_name.read().values().cloned().collect()
    }

    /// Answers every waiting request, and lets none wait again.
    pub fn drain(&self) {
        self.all().iter().for_each(|engine| engine.drain());
    }

    pub async fn close(&self) {
        stream::iter(self.all()).for_each_concurrent(AT_ONCE, |engine| async move { engine.close().await }).await;
        self.documents.previews.shutdown().await;
    }
}

impl Drop for Engines {
    /// An SQLite file is closed when its engine is dropped, and takes in its write-ahead log then.
    fn drop(&mut self) {
        let threads = self.by_name.get_mut().len().min(AT_ONCE);
        let drop_all = || std::iter::from_fn(|| self.by_name.write().pop_first()).for_each(drop);
        // What a thread that cannot start would have closed falls to the others, or to this one.
        thread::scope(|scope| (0..threads).for_each(|_| drop(thread::Builder::new().spawn_scoped(scope, drop_all))));
    }
}
