//! Finding, making, listing and deleting namespaces, on a server that is alone or in a cluster.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use anteroom_api::{
    Code, Name, Problem,
    namespaces::{DEFAULT, Namespace},
    nodes::Node,
};
use anteroom_store::{SqliteStore, Store, StoreError, postgres::NodeRow};
use futures_util::{StreamExt, TryStreamExt, stream};

use crate::{
    StartError,
    blocking::blocking,
    cluster::{self, Cluster, Whereabouts},
    documents::storage_problem,
    engine::Engine,
    engines::{AT_ONCE, Engines},
    files,
};

pub struct Namespaces {
    pub engines: Arc<Engines>,
    keeper: Keeper,
}

enum Keeper {
    /// Every namespace has an engine here.
    Alone(Alone),
    /// It says which do.
    Cluster(Arc<Cluster>),
}

struct Alone {
    store: Arc<SqliteStore>,
    /// How the server lists itself.
    node: NodeRow,
    /// Held while a namespace is made or deleted.
    changing: tokio::sync::Mutex<()>,
}

impl Namespaces {
    /// Has the cluster load whatever this node comes to own.
    pub fn share(engines: Arc<Engines>, cluster: Arc<Cluster>) -> Self {
        cluster.start(&engines);
        Self { engines, keeper: Keeper::Cluster(cluster) }
    }

    /// Loads every namespace, since any may have timers that must fire.
    pub async fn load(engines: Arc<Engines>, store: SqliteStore, url: &str) -> Result<Self, StartError> {
        let stored = store.namespaces()?;
        engines.documents.files.finish_deletions(&stored).await.map_err(StartError::Files)?;
        let node = cluster::own_row(url.to_owned(), Duration::ZERO);
        let alone = Alone { store: Arc::new(store), node, changing: Default::default() };
        let names: BTreeSet<Name> =
            stored.iter().map(String::as_str).chain([DEFAULT]).filter_map(|name| name.parse().ok()).collect();
        stream::iter(names).map(Ok).try_for_each_concurrent(AT_ONCE, |name| alone.mount(name, &engines)).await?;
        Ok(Self { engines, keeper: Keeper::Alone(alone) })
    }

    pub fn cluster(&self) -> Option<&Cluster> {
        match &self.keeper {
            Keeper::Alone(_) => None,
            Keeper::Cluster(cluster) => Some(cluster),
        }
    }

    /// Like [`Engines::get`], but does not take a namespace that has just left this node for one that does not exist.
    pub fn find(&self, name: &str) -> Result<Option<Arc<Engine>>, Problem> {
        match (self.engines.get(name), self.cluster()) {
            (None, Some(cluster)) if !matches!(cluster.find(name)?, Whereabouts::Nowhere) => {
                Err(Problem::new(Code::Unavailable, "the namespace is moving to another node; try again"))
            }
            (engine, _) => Ok(engine),
        }
    }

    pub async fn describe(&self, name: &Name) -> Result<Namespace, Problem> {
        let found = match &self.keeper {
            Keeper::Alone(_) => self.engines.get(name).map(|_| unowned(name.clone())),
            Keeper::Cluster(cluster) => cluster.describe(name).await?,
        };
        found.map(|namespace| self.counted(namespace)).ok_or_else(|| Problem::not_found("namespace", name))
    }

    /// The first `most` that follow `after`, in order. They are yet to be [`Self::counted`].
    pub async fn list(&self, after: Option<Name>, most: usize) -> Result<Vec<Namespace>, Problem> {
        match &self.keeper {
            Keeper::Alone(_) => Ok(self.engines.names(after.as_ref(), most).into_iter().map(unowned).collect()),
            Keeper::Cluster(cluster) => cluster.list(after, most).await,
        }
    }

    /// Brings the number of records up to date, if the namespace is in memory here.
    pub fn counted(&self, namespace: Namespace) -> Namespace {
        Namespace { records: self.engines.records(&namespace.name).unwrap_or(namespace.records), ..namespace }
    }

    pub async fn nodes(&self) -> Result<Vec<Node>, Problem> {
        match &self.keeper {
            Keeper::Alone(alone) => Ok(vec![cluster::describe_node(&alone.node, self.engines.count())]),
            Keeper::Cluster(cluster) => {
                cluster.refresh().await;
                cluster.nodes()
            }
        }
    }

    /// Says why not, if a load balancer should send its requests elsewhere.
    pub fn check_ready(&self) -> Result<(), Problem> {
        match &self.keeper {
            _ if self.engines.shared.stopping.is_cancelled() => {
                Err(Problem::new(Code::Unavailable, "the server is stopping"))
            }
            Keeper::Alone(_) if self.engines.records(DEFAULT).is_some() => Ok(()),
            Keeper::Alone(_) => Err(Problem::new(Code::Unavailable, "the server is reloading its data")),
            Keeper::Cluster(cluster) => cluster.check_ready(),
        }
    }

    /// Makes a namespace. Returns whether it is new.
    pub async fn create(&self, name: Name) -> Result<bool, Problem> {
        if name.trim_ascii().len() != name.len() {
            return Err(Problem::invalid("name", "it starts or ends with a space, so no header could name it"));
        }
        match &self.keeper {
            Keeper::Alone(alone) => alone.create(name, &self.engines).await.map_err(|error| store_problem(&error)),
            Keeper::Cluster(cluster) => cluster.create(&name).await,
        }
    }

    pub async fn delete(&self, name: &Name) -> Result<(), Problem> {
        if **name == *DEFAULT {
            return Err(Problem::invalid("name", "the namespace `default` always exists, and cannot be deleted"));
        }
        match &self.keeper {
            Keeper::Alone(alone) => alone.delete(name, &self.engines).await,
            Keeper::Cluster(cluster) => cluster.delete(name, &self.engines.documents).await,
        }
    }
}

impl Alone {
    async fn mount(&self, name: Name, engines: &Engines) -> Result<(), StoreError> {
        let (store, own_name) = (Arc::clone(&self.store), name.clone());
        let log = blocking(move || store.open(&own_name)).await?;
        engines.mount(engines.load(name, log).await?);
        Ok(())
    }

    async fn create(&self, name: Name, engines: &Engines) -> Result<bool, StoreError> {
        let _changing = self.changing.lock().await;
        if engines.get(&name).is_some() {
            return Ok(false);
        }
        self.mount(name, engines).await.map(|()| true)
    }

    async fn delete(&self, name: &Name, engines: &Engines) -> Result<(), Problem> {
        let _changing = self.changing.lock().await;
        let engine = engines.get(name).ok_or_else(|| Problem::not_found("namespace", name))?;
        engines.documents.files.condemn(name).await.map_err(|error| storage_problem(&error))?;
        engines.unmount(name);
        engine.close().await;
        let (store, own_name) = (Arc::clone(&self.store), name.clone());
        if let Err(error) = blocking(move || store.delete(&own_name)).await {
            // It would be back at the next start, so it is back now, and the call can be repeated.
            return Err(store_problem(&self.mount(name.clone(), engines).await.err().unwrap_or(error)));
        }
        if let Err(error) = engines.documents.remove_namespace(name).await {
            let error = files::describe(&error);
            tracing::error!(namespace = %name, %error, "cannot remove the files; the next start tries again");
        }
        Ok(())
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
