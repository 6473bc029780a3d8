//! The namespaces of this server, each with its engine.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Bound,
    sync::Arc,
    thread,
    time::Duration,
};

use anteroom_api::{
    Code, MAX_BATCH, Name, Problem,
    namespaces::{DEFAULT, Namespace},
    nodes::Node,
};
use anteroom_store::{Log, Store, StoreError, postgres::NodeRow};
use futures_util::{StreamExt, TryStreamExt, stream};
use parking_lot::RwLock;

use crate::{
    Config, StartError,
    cluster::{self, Cluster, Whereabouts},
    documents::{Documents, storage_problem},
    engine::{Engine, Shared, blocking},
    files,
    webhooks::Sender,
};

/// How many namespaces are loaded or closed at once. Either takes several syncs, however small a namespace is.
const AT_ONCE: usize = 32;

pub struct Namespaces {
    /// In a cluster, that says which namespaces have an engine here. Otherwise all do.
    pub cluster: Option<Arc<Cluster>>,
    /// How a server that is alone lists itself.
    own: NodeRow,
    store: Arc<dyn Store>,
    shared: Arc<Shared>,
    sender: Arc<Sender>,
    pub documents: Arc<Documents>,
    engines: RwLock<BTreeMap<Name, Arc<Engine>>>,
    /// Held while one is made or deleted.
    changing: tokio::sync::Mutex<()>,
}

impl Namespaces {
    fn new(
        store: Arc<dyn Store>,
        cluster: Option<Arc<Cluster>>,
        documents: Documents,
        config: &Config,
        url: &str,
    ) -> Arc<Self> {
        let shared = Arc::new(Shared::new(config));
        let sender = Arc::new(Sender::new(Arc::clone(&shared.limits), config.max_webhooks));
        let (own, engines, changing) =
            (cluster::own_row(url.to_owned(), Duration::ZERO), RwLock::default(), Default::default());
        Arc::new(Self { cluster, own, store, shared, sender, documents: Arc::new(documents), engines, changing })
    }

    /// Has the cluster load whatever this node comes to own.
    pub fn share(cluster: Arc<Cluster>, documents: Documents, config: &Config, url: &str) -> Arc<Self> {
        let namespaces = Self::new(Arc::new(cluster.store.clone()), Some(Arc::clone(&cluster)), documents, config, url);
        cluster.start(&namespaces);
        namespaces
    }

    /// Loads every namespace, since any may have timers that must fire.
    pub async fn load(
        store: Arc<dyn Store>,
        documents: Documents,
        config: &Config,
        url: &str,
    ) -> Result<Arc<Self>, StartError> {
        let namespaces = Self::new(store, None, documents, config, url);
        let stored = namespaces.store.namespaces()?;
        namespaces.documents.files.finish_deletions(&stored).await.map_err(StartError::Files)?;
        let names: BTreeSet<Name> =
            stored.iter().map(String::as_str).chain([DEFAULT]).filter_map(|name| name.parse().ok()).collect();
        stream::iter(names).map(Ok).try_for_each_concurrent(AT_ONCE, |name| namespaces.load_and_mount(name)).await?;
        Ok(namespaces)
    }

    pub fn shared(&self) -> &Shared {
        &self.shared
    }

    pub fn get(&self, name: &str) -> Option<Arc<Engine>> {
        self.engines.read().get(name).cloned()
    }

    /// Like [`Self::get`], but does not take a namespace that has just left this node for one that does not exist.
    pub fn find(&self, name: &str) -> Result<Option<Arc<Engine>>, Problem> {
        match (self.get(name), &self.cluster) {
            (None, Some(cluster)) if !matches!(cluster.find(name)?, Whereabouts::Nowhere) => {
                Err(Problem::new(Code::Unavailable, "the namespace is moving to another node; try again"))
            }
            (engine, _) => Ok(engine),
        }
    }

    /// How many records a namespace holds, if it is in memory here.
    pub fn records(&self, name: &str) -> Option<u64> {
        Some(self.get(name)?.records().ok()? as u64)
    }

    pub async fn describe(&self, name: &Name) -> Result<Namespace, Problem> {
        let found = match &self.cluster {
            Some(cluster) => cluster.describe(name).await?,
            None => self.get(name).map(|_| unowned(name.clone())),
        };
        found.map(|namespace| self.counted(namespace)).ok_or_else(|| Problem::not_found("namespace", name))
    }

    /// One more than the largest page.
    pub async fn list(&self, after: Option<Name>) -> Result<BTreeMap<Name, Namespace>, Problem> {
        let listed = match &self.cluster {
            Some(cluster) => cluster.list(after).await?,
            None => {
                let names = std::iter::successors(self.name_after(after.as_ref()), |name| self.name_after(Some(name)));
                names.take(MAX_BATCH + 1).map(unowned).collect()
            }
        };
        Ok(listed.into_iter().map(|namespace| (namespace.name.clone(), self.counted(namespace))).collect())
    }

    fn counted(&self, namespace: Namespace) -> Namespace {
        Namespace { records: self.records(&namespace.name).unwrap_or(namespace.records), ..namespace }
    }

    pub fn nodes(&self) -> Result<Vec<Node>, Problem> {
        match &self.cluster {
            Some(cluster) => cluster.nodes(),
            None => Ok(vec![cluster::describe_node(&self.own, self.engines.read().len())]),
        }
    }

    /// Says why not, if a load balancer should send its requests elsewhere.
    pub fn check_ready(&self) -> Result<(), Problem> {
        match &self.cluster {
            _ if self.shared.stopping.is_cancelled() => Err(Problem::new(Code::Unavailable, "the server is stopping")),
            Some(cluster) => cluster.check_ready(),
            None if self.records(DEFAULT).is_some() => Ok(()),
            None => Err(Problem::new(Code::Unavailable, "the server is reloading its data")),
        }
    }

    /// Of the namespaces that have an engine here, the name that follows `name`, or the first.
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
        self.load_and_mount(name).await.map(|()| true)
    }

    async fn load_and_mount(&self, name: Name) -> Result<(), StoreError> {
        let (store, own_name) = (Arc::clone(&self.store), name.clone());
        let log = blocking(move || store.open(&own_name)).await?;
        self.mount(self.load_engine(name, log).await?);
        Ok(())
    }

    /// The engine does nothing until it is mounted.
    pub async fn load_engine(&self, name: Name, log: Arc<dyn Log>) -> Result<Arc<Engine>, StoreError> {
        let shared = Arc::clone(&self.shared);
        blocking(move || Engine::load(log, name, shared)).await
    }

    /// Sets an engine and its workers going, and lets requests find it.
    pub fn mount(&self, engine: Arc<Engine>) {
        engine.start();
        self.shared.tasks.spawn(Arc::clone(&self.sender).serve(Arc::clone(&engine)));
        self.shared.tasks.spawn(Arc::clone(&self.documents).serve(Arc::clone(&engine)));
        self.engines.write().insert(engine.name.clone(), engine);
    }

    /// Lets no new request find the engine, which the caller must close.
    pub fn unmount(&self, name: &Name) -> Option<Arc<Engine>> {
        self.engines.write().remove(name)
    }

    /// Makes a namespace. Returns whether it is new.
    pub async fn create(&self, name: Name) -> Result<bool, Problem> {
        if name.trim_ascii().len() != name.len() {
            return Err(Problem::invalid("name", "it starts or ends with a space, so no header could name it"));
        }
        match &self.cluster {
            Some(cluster) => cluster.create(&name).await,
            None => self.open(name).await.map_err(|error| store_problem(&error)),
        }
    }

    pub async fn delete(&self, name: &Name) -> Result<(), Problem> {
        if **name == *DEFAULT {
            return Err(Problem::invalid("name", "the namespace `default` always exists, and cannot be deleted"));
        }
        if let Some(cluster) = &self.cluster {
            return cluster.delete(name, &self.documents).await;
        }
        let alone = self.changing.lock().await;
        let engine = self.get(name).ok_or_else(|| Problem::not_found("namespace", name))?;
        self.documents.files.condemn(name).await.map_err(|error| storage_problem(&error))?;
        self.unmount(name);
        engine.close().await;
        let (store, own_name) = (Arc::clone(&self.store), name.clone());
        let Err(error) = blocking(move || store.delete(&own_name)).await else {
            if let Err(error) = self.documents.remove_namespace(name).await {
                let error = files::describe(&error);
                tracing::error!(namespace = %name, %error, "cannot remove the files; the next start tries again");
            }
            return Ok(());
        };
        // It would be back at the next start, so it is back now, and the call can be repeated.
        drop(alone);
        Err(store_problem(&self.open(name.clone()).await.err().unwrap_or(error)))
    }

    /// Never returns.
    pub async fn keep_pulse(self: Arc<Self>) {
        self.shared.keep_pulse(|| self.all()).await;
    }

    fn all(&self) -> Vec<Arc<Engine>> {
        self.engines.read().values().cloned().collect()
    }

    /// Answers every waiting request, and lets none wait again.
    pub fn drain(&self) {
        self.all().iter().for_each(|engine| engine.drain());
    }

    pub async fn close(&self) {
        if let Some(cluster) = &self.cluster {
            cluster.leave().await;
        }
        stream::iter(self.all()).for_each_concurrent(AT_ONCE, |engine| async move { engine.close().await }).await;
        self.documents.previews.shutdown().await;
    }
}

impl Drop for Namespaces {
    /// An SQLite file is closed when its engine is dropped, and takes in its write-ahead log then.
    fn drop(&mut self) {
        let threads = self.engines.get_mut().len().min(AT_ONCE);
        let drop_all = || std::iter::from_fn(|| self.engines.write().pop_first()).for_each(drop);
        // What a thread that cannot start would have closed falls to the others, or to this one.
        thread::scope(|scope| (0..threads).for_each(|_| drop(thread::Builder::new().spawn_scoped(scope, drop_all))));
    }
}

fn unowned(name: Name) -> Namespace {
    Namespace { name, records: 0, owner: None }
}

fn store_problem(error: &StoreError) -> Problem {
    tracing::error!(%error, "a namespace could not be made or deleted");
    match error {
        StoreError::Full => Problem::new(Code::DiskFull, "the server's disk is full"),
        _ => Problem::new(Code::OutcomeUnknown, "the store failed, and the server's log says why; repeat the call"),
    }
}
