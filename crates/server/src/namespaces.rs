//! The namespaces of this server, each with its engine.

use std::{collections::BTreeMap, ops::Bound, sync::Arc};

use anteroom_api::{Code, Name, Problem, namespaces::DEFAULT};
use anteroom_store::{Store, StoreError};
use parking_lot::RwLock;

use crate::{
    Config,
    documents::{Documents, storage_problem},
    engine::{Engine, Shared, blocking},
    webhooks::Sender,
};

pub struct Namespaces {
    store: Arc<dyn Store>,
    shared: Arc<Shared>,
    sender: Arc<Sender>,
    pub documents: Arc<Documents>,
    engines: RwLock<BTreeMap<Name, Arc<Engine>>>,
    /// Held while one is made or deleted.
    changing: tokio::sync::Mutex<()>,
}

impl Namespaces {
    /// Loads every namespace, since any may have timers that must fire.
    pub async fn load(store: Arc<dyn Store>, config: &Config) -> Result<Self, StoreError> {
        let shared = Arc::new(Shared::new(config));
        let sender = Arc::new(Sender::new(Arc::clone(&shared.limits), config.max_webhooks));
        let documents = Arc::new(Documents::new(config).map_err(files_failed)?);
        let namespaces =
            Self { store, shared, sender, documents, engines: RwLock::default(), changing: Default::default() };
        let stored = namespaces.store.namespaces()?;
        namespaces.documents.files.finish_deletions(&stored).await.map_err(files_failed)?;
        for name in stored.iter().map(String::as_str).chain([DEFAULT]).filter_map(|name| name.parse().ok()) {
            namespaces.open(name).await?;
        }
        Ok(namespaces)
    }

    pub fn shared(&self) -> &Shared {
        &self.shared
    }

    pub fn get(&self, name: &str) -> Option<Arc<Engine>> {
        self.engines.read().get(name).cloned()
    }

    /// The name that follows `name`, or the first.
    pub fn name_after(&self, name: Option<&Name>) -> Option<Name> {
        let from = name.map_or(Bound::Unbounded, Bound::Excluded);
        self.engines.read().range::<Name, _>((from, Bound::Unbounded)).next().map(|(name, _)| name.clone())
    }

    /// Returns whether the namespace was not open before.
    async fn open(&self, name: Name) -> Result<bool, StoreError> {
        let _alone = self.changing.lock().await;
        if self.get(&name).is_some() {
            return Ok(false);
        }
        let (store, shared, own_name) = (Arc::clone(&self.store), Arc::clone(&self.shared), name.clone());
        let engine = blocking(move || Engine::load(store.open(&own_name)?, own_name, shared)).await?;
        engine.start();
        self.shared.tasks.spawn(Arc::clone(&self.sender).serve(Arc::clone(&engine)));
        self.shared.tasks.spawn(Arc::clone(&self.documents).serve(Arc::clone(&engine)));
        self.engines.write().insert(name, engine);
        Ok(true)
    }

    /// Makes a namespace. Returns whether it is new.
    pub async fn create(&self, name: Name) -> Result<bool, Problem> {
        if name.trim_ascii().len() != name.len() {
            return Err(Problem::invalid("name", "it starts or ends with a space, so no header could name it"));
        }
        self.open(name).await.map_err(|error| store_problem(&error))
    }

    pub async fn delete(&self, name: &Name) -> Result<(), Problem> {
        if **name == *DEFAULT {
            return Err(Problem::invalid("name", "the namespace `default` always exists, and cannot be deleted"));
        }
        let alone = self.changing.lock().await;
        let engine = self.get(name).ok_or_else(|| Problem::not_found("namespace", name))?;
        self.documents.files.condemn(name).await.map_err(|error| storage_problem(&error))?;
        self.engines.write().remove(name);
        engine.close().await;
        let (store, own_name) = (Arc::clone(&self.store), name.clone());
        let Err(error) = blocking(move || store.delete(&own_name)).await else {
            if let Err(error) = self.documents.remove_namespace(name).await {
                tracing::error!(namespace = %name, %error, "cannot remove the files; the next start tries again");
            }
            return Ok(());
        };
        // It would be back at the next start, so it is back now, and the call can be repeated.
        drop(alone);
        Err(store_problem(&self.open(name.clone()).await.err().unwrap_or(error)))
    }

    fn all(&self) -> Vec<Arc<Engine>> {
        self.engines.read().values().cloned().collect()
    }

    /// Answers every waiting request, and lets none wait again.
    pub fn drain(&self) {
        self.all().iter().for_each(|engine| engine.drain());
    }

    pub async fn close(&self) {
        for engine in self.all() {
            engine.close().await;
        }
        self.documents.previews.shutdown().await;
    }
}

fn files_failed(error: std::io::Error) -> StoreError {
    StoreError::Failed { place: "the place for files".to_owned(), cause: error.to_string() }
}

fn store_problem(error: &StoreError) -> Problem {
    tracing::error!(%error, "a namespace could not be made or deleted");
    match error {
        StoreError::Full => Problem::new(Code::DiskFull, "the server's disk is full"),
        _ => Problem::new(Code::OutcomeUnknown, "the store failed, and the server's log says why; repeat the call"),
    }
}
