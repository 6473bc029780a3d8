//! Keeps in memory just the namespaces that this node owns.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use anteroom_api::{Code, Name, Problem};
use anteroom_store::postgres::{Lease, NamespaceRow};
use futures_util::future::join_all;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::Cluster;
use crate::{engine::Engine, engines::Engines};

/// A load keeps a connection and a core busy, and commits need some of both.
const LOADS_AT_ONCE: usize = 2;
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Holds {
    by_name: HashMap<String, Arc<Hold>>,
    /// Being passed on or deleted, so not to be loaded again though the view still gives them to this node.
    aside: HashSet<String>,
}

/// One stay of a namespace on this node, under one lease.
struct Hold {
    row: NamespaceRow,
    lease: Arc<Lease>,
    /// Asks it to store what is left and close.
    release: CancellationToken,
    /// Asks it to vanish with whatever it has not yet stored or answered. Implies `release`.
    depose: CancellationToken,
    is_damaged: CancellationToken,
    is_serving: CancellationToken,
    ended: CancellationToken,
}

impl Cluster {
    pub(super) async fn keep_holding(self: Arc<Self>, engines: Arc<Engines>) {
        let (mut views, loads) = (self.view.clone(), Arc::new(Semaphore::new(LOADS_AT_ONCE)));
        loop {
            self.reconcile(&engines, &loads);
            if views.changed().await.is_err() {
                return;
            }
        }
    }

    fn reconcile(self: &Arc<Self>, engines: &Arc<Engines>, loads: &Arc<Semaphore>) {
        // The view is read under the lock, so that it is never older than the last change to what is set aside.
        let mut holds = self.holds.lock();
        let view = self.view();
        for hold in holds.by_name.values() {
            let row = view.namespaces.get(&hold.row.name);
            let is_own = row.is_some_and(|row| row.id == hold.row.id && row.owner == Some(self.own.id));
            if !is_own || !hold.lease.is_held() {
                hold.depose.cancel();
            }
        }
        let Some(lease) = view.held_lease().filter(|_| !self.is_stopping() && !view.is_failing) else { return };
        for row in view.owned_by(Some(self.own.id)) {
            if holds.by_name.contains_key(&row.name) || holds.aside.contains(&row.name) {
                continue;
            }
            let Ok(name) = row.name.parse() else { continue };
            let (depose, is_damaged, is_serving, ended) = <(CancellationToken, _, _, _)>::default();
            let (row, lease, release) = (row.clone(), Arc::clone(lease), depose.child_token());
            let hold = Arc::new(Hold { row, lease, release, depose, is_damaged, is_serving, ended });
            holds.by_name.insert(hold.row.name.clone(), Arc::clone(&hold));
            tokio::spawn(Arc::clone(self).hold(name, hold, Arc::clone(engines), Arc::clone(loads)));
        }
    }

    async fn hold(self: Arc<Self>, name: Name, hold: Arc<Hold>, engines: Arc<Engines>, loads: Arc<Semaphore>) {
        if let Some(engine) = self.load(&name, &hold, &engines, &loads).await {
            if self.begin_serving(&hold) {
                engines.mount(Arc::clone(&engine));
                tracing::debug!(namespace = %name, "serving");
                hold.release.cancelled().await;
                engines.unmount(&name);
                if !hold.depose.is_cancelled() {
                    engine.close().await;
                }
            }
            engine.discard().await;
        }
        self.holds.lock().by_name.remove(&hold.row.name);
        hold.ended.cancel();
        self.heart.unpark();
    }

    /// Under the lock, so that [`Self::release_serving`] either waits for this hold or keeps it from serving.
    fn begin_serving(&self, hold: &Hold) -> bool {
        let _holds = self.holds.lock();
        if !hold.release.is_cancelled() {
            hold.is_serving.cancel();
        }
        hold.is_serving.is_cancelled()
    }

    /// Tries until it succeeds or is no longer wanted. One namespace that cannot be loaded holds up no other.
    async fn load(&self, name: &Name, hold: &Hold, engines: &Engines, loads: &Semaphore) -> Option<Arc<Engine>> {
        let mut pause = FIRST_PAUSE;
        while let Some(turn) = hold.release.run_until_cancelled(loads.acquire()).await {
            let log = self.store.log(&hold.row, Arc::clone(&hold.lease));
            let error = match engines.load(name.clone(), log).await {
                Ok(engine) => return Some(engine),
                // The next owner's commits may have made the log look damaged.
                Err(_) if hold.release.is_cancelled() => break,
                Err(error) => error,
            };
            drop(turn);
            tracing::error!(namespace = %name, %error, "cannot load the namespace");
            let is_lasting = error.is_lasting();
            if is_lasting {
                hold.is_damaged.cancel();
            }
            hold.release.run_until_cancelled(tokio::time::sleep(pause)).await;
            pause = (pause * 2).min(if is_lasting { LONGEST_PAUSE } else { self.own.lease / 3 });
        }
        None
    }

    /// Says why not, if a namespace of this node's is not about to be served.
    pub fn check_loading(&self, name: &str) -> Result<(), Problem> {
        if self.holds.lock().by_name.get(name).is_some_and(|hold| hold.is_damaged.is_cancelled()) {
            let detail = format!("the namespace cannot be loaded; the log of {} says why", self.own.address);
            return Err(Problem::new(Code::Unavailable, detail));
        }
        if self.view.borrow().is_failing { Err(super::database_away()) } else { Ok(()) }
    }

    /// Closes a namespace and then runs `parting`. If this node still owns it afterwards, it is loaded again.
    pub(super) async fn part_with(
        &self,
        name: &str,
        parting: impl Future<Output = Result<(), Problem>>,
    ) -> Result<(), Problem> {
        let hold = {
            let mut holds = self.holds.lock();
            if !holds.aside.insert(name.to_owned()) {
                return Err(Problem::new(Code::Unavailable, "the namespace is being moved or deleted; try again"));
            }
            holds.by_name.get(name).cloned()
        };
        if let Some(hold) = hold {
            hold.end().await;
        }
        let outcome = parting.await;
        self.refresh().await;
        self.holds.lock().aside.remove(name);
        outcome
    }

    /// Closes what is being served. A load cannot be interrupted, so it is not waited for: it will serve nothing.
    pub(super) async fn release_serving(&self) {
        let mut holds: Vec<_> = {
            let holds = self.holds.lock();
            holds.by_name.values().for_each(|hold| hold.release.cancel());
            holds.by_name.values().cloned().collect()
        };
        holds.retain(|hold| hold.is_serving.is_cancelled());
        join_all(holds.iter().map(|hold| hold.end())).await;
    }

    pub(super) async fn release_all(&self) {
        let holds: Vec<_> = self.holds.lock().by_name.values().cloned().collect();
        join_all(holds.iter().map(|hold| hold.end())).await;
    }
}

impl Hold {
    async fn end(&self) {
        self.release.cancel();
        self.ended.cancelled().await;
    }
}
