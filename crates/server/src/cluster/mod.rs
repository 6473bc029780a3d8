//! Several nodes on one database, each namespace with one owner at a time.
//!
//! Three loops do the work. The heart renews this node's lease and reads the [`View`]; placement changes the owners in
//! the database; and holding loads and drops namespaces until this node has just those that the view gives it.

mod calls;
mod heart;
mod holding;
mod peer;
mod placement;
mod view;

use std::{
    sync::Arc,
    thread::{self, Thread},
    time::{Duration, Instant},
};

use anteroom_api::{Code, Problem, namespaces::DEFAULT};
use anteroom_store::{
    PostgresStore, StoreError,
    postgres::{Lease, NodeRow},
};
pub use calls::describe_node;
use parking_lot::Mutex;
pub use peer::{Outgoing, Peer};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use self::{heart::Heart, holding::Holds, view::View};
use crate::{ClusterConfig, StartError, blocking::blocking, data_folder::DataFolder, engines::Engines, files::Files};

/// A stopping node goes on forwarding until it has had no request for this long, so that no client's request meets a
/// connection just as it is closed.
const QUIET: Duration = Duration::from_millis(500);
const LONGEST_FAREWELL: Duration = Duration::from_secs(3);

pub struct Cluster {
    pub store: PostgresStore,
    own: NodeRow,
    view: watch::Receiver<Arc<View>>,
    heart: Thread,
    holds: Mutex<Holds>,
    /// Cancelled when this node begins to hand over its namespaces.
    resigning: CancellationToken,
    /// Cancelled when the heart is to stop.
    leaving: CancellationToken,
    last_request: Mutex<Instant>,
}

/// Where a namespace is served, as far as this node knows.
pub enum Whereabouts {
    /// This node owns it, and may still be loading it.
    Own,
    With(Arc<Peer>),
    BetweenOwners,
    Nowhere,
}

impl Cluster {
    /// Becomes a member. `url` is where this node listens, unless that is every address of the machine.
    pub async fn join(
        config: &ClusterConfig,
        url: Option<&str>,
        folder: &DataFolder,
        files: &Files,
    ) -> Result<Arc<Self>, StartError> {
        let unclear = "this node listens on every address, so name the one for other nodes: --advertise URL";
        let address = config.advertise.as_deref().or(url).ok_or(StartError::Cluster(unclear))?;
        let own = own_row(peer::origin(address).map_err(StartError::Cluster)?, config.lease);
        // Whoever had this folder's lock and this address is dead, so its lease need not be waited out.
        let note = folder.node();
        let predecessor = note.as_deref().and_then(|note| note.strip_suffix(&own.address)?.trim().parse().ok());

        let (config, row) = (config.clone(), own.clone());
        let store = blocking(move || PostgresStore::connect(&config.database_url, config.connections)).await?;
        check_shared(&store, files).await?;
        let (store, heart, view) = blocking(move || {
            if let Some(predecessor) = predecessor {
                store.remove_node(None, predecessor, i64::MAX)?;
            }
            store.create(None, DEFAULT, &[])?;
            let (heart, view) = Heart::start(store.clone(), row)?;
            Ok::<_, StoreError>((store, heart, view))
        })
        .await?;
        folder.record_node(&format!("{} {}", own.id, own.address))?;
        tracing::info!(node = node_name(own.id), address = own.address, "joined the cluster");

        let leaving = CancellationToken::new();
        let until = leaving.clone();
        let heart = thread::Builder::new().name("heart".into()).spawn(move || heart.run(&until));
        let heart = heart.map_err(|_| StartError::Cluster("cannot start a thread"))?.thread().clone();
        let (holds, resigning, last_request) = (Mutex::default(), CancellationToken::new(), Mutex::new(Instant::now()));
        Ok(Arc::new(Self { store, own, view, heart, holds, resigning, leaving, last_request }))
    }

    /// Begins to take, load and pass on namespaces.
    pub fn start(self: &Arc<Self>, engines: &Arc<Engines>) {
        tokio::spawn(Arc::clone(self).keep_holding(Arc::clone(engines)));
        tokio::spawn(Arc::clone(self).keep_placing(Arc::clone(engines)));
    }

    pub fn id(&self) -> i64 {
        self.own.id
    }

    /// How long a request waits for its namespace to have an owner that answers: long enough for a take-over.
    pub fn patience(&self) -> Duration {
        self.own.lease + Duration::from_secs(3)
    }

    fn view(&self) -> Arc<View> {
        Arc::clone(&self.view.borrow())
    }

    /// Waits until the view is newer than this call, or the database has failed to give one.
    pub async fn refresh(&self) {
        let (now, mut view) = (Instant::now(), self.view.clone());
        self.heart.unpark();
        // An error means that the heart has stopped, and the last view stays.
        let _ = view.wait_for(|view| view.asked_at >= now).await;
    }

    fn lease(&self) -> Result<Arc<Lease>, Problem> {
        self.view.borrow().held_lease().cloned().ok_or_else(database_away)
    }

    pub fn find(&self, namespace: &str) -> Result<Whereabouts, Problem> {
        let view = self.view.borrow();
        view.held_lease().ok_or_else(database_away)?;
        match view.namespaces.get(namespace).map(|row| row.owner) {
            Some(Some(owner)) if owner == self.own.id => Ok(Whereabouts::Own),
            Some(Some(owner)) if let Some(member) = view.member(owner) => {
                Ok(Whereabouts::With(Arc::clone(&member.peer)))
            }
            _ if view.is_failing => Err(database_away()),
            None if namespace != DEFAULT => Ok(Whereabouts::Nowhere),
            _ => Ok(Whereabouts::BetweenOwners),
        }
    }

    /// Another node, or this one as the others see it.
    pub fn peer(&self, id: i64) -> Option<Arc<Peer>> {
        self.view.borrow().member(id).map(|member| Arc::clone(&member.peer))
    }

    /// Says why not, if a load balancer should send its requests elsewhere.
    pub fn check_ready(&self) -> Result<(), Problem> {
        if self.is_stopping() {
            return Err(Problem::new(Code::Unavailable, "this node is stopping"));
        }
        if self.view.borrow().is_failing { Err(database_away()) } else { self.lease().map(drop) }
    }

    pub fn is_stopping(&self) -> bool {
        self.resigning.is_cancelled()
    }

    pub fn note_request(&self) {
        *self.last_request.lock() = Instant::now();
    }

    /// Hands every namespace to the other nodes, if there are any, and lets clients turn to them.
    pub async fn hand_over(&self) {
        self.refresh().await;
        if self.view().takers().all(|member| member.row.id == self.own.id) {
            return;
        }
        tracing::info!("handing over");
        self.resigning.cancel();
        self.release_serving().await;
        if let Err(problem) = self.ask(|store, lease| store.resign(lease)).await {
            return tracing::warn!("cannot hand over, so the other nodes must wait out the lease: {}", problem.detail);
        }
        let began = Instant::now();
        self.note_request();
        while self.last_request.lock().elapsed() < QUIET && began.elapsed() < LONGEST_FAREWELL {
            tokio::time::sleep(QUIET / 10).await;
        }
        // Seeing this node gone, owners answer the waiting requests that came through it.
        self.leave().await;
    }

    /// Closes what is left, and ends the membership.
    pub async fn leave(&self) {
        self.resigning.cancel();
        self.release_all().await;
        self.leaving.cancel();
        self.heart.unpark();
        let _ = self.view.clone().wait_for(|_| false).await;
    }

    /// Runs a statement under the present lease.
    async fn ask<T: Send + 'static>(
        &self,
        statement: impl FnOnce(&PostgresStore, &Lease) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, Problem> {
        ask_under(&self.store, &self.lease()?, statement).await
    }
}

async fn ask_under<T: Send + 'static>(
    store: &PostgresStore,
    lease: &Arc<Lease>,
    statement: impl FnOnce(&PostgresStore, &Lease) -> Result<T, StoreError> + Send + 'static,
) -> Result<T, Problem> {
    let (store, lease) = (store.clone(), Arc::clone(lease));
    blocking(move || statement(&store, &lease)).await.map_err(|error| {
        tracing::warn!(%error, "a statement failed");
        Problem::new(Code::OutcomeUnknown, "the database failed, and the server's log says why; repeat the call")
    })
}

/// Refuses a place for files that is not the other nodes', since they would never see what this one stores.
async fn check_shared(store: &PostgresStore, files: &Files) -> Result<(), StartError> {
    let agreed = |offer| {
        let store = store.clone();
        blocking(move || store.files_mark(offer))
    };
    let mark = match agreed(None).await? {
        Some(mark) => mark,
        None => {
            let offer = rand::random_range(1..i64::MAX);
            files.put_cluster_mark(offer).await.map_err(StartError::Files)?;
            agreed(Some(offer)).await?.unwrap_or(offer)
        }
    };
    let elsewhere = "--files is not where this database's nodes keep their files: it lacks their mark in `cluster/`. \
                     Name the same bucket and prefix on every node, or a folder that all have mounted";
    files.has_cluster_mark(mark).await.map_err(StartError::Files)?.then_some(()).ok_or(StartError::Cluster(elsewhere))
}

/// This process, as a node.
pub fn own_row(address: String, lease: Duration) -> NodeRow {
    NodeRow {
        id: rand::random_range(1..i64::MAX),
        address,
        version: env!("CARGO_PKG_VERSION").to_owned(),
        started_ms: jiff::Timestamp::now().as_millisecond(),
        lease,
        beat: 0,
        stopping: false,
    }
}

fn node_name(id: i64) -> String {
    format!("{id:016x}")
}

fn database_away() -> Problem {
    Problem::new(Code::Unavailable, "this node cannot reach its database; its log says why")
}
