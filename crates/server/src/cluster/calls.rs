//! Making, listing and deleting namespaces, and listing nodes, for the whole cluster.

use anteroom_api::{
    Code, Name, Problem, Timestamp,
    namespaces::Namespace,
    nodes::{Node, NodeState},
};
use anteroom_store::postgres::{NamespaceRow, NodeRow};

use super::{Cluster, ask_under, node_name};
use crate::{
    documents::Documents,
    files::{Files, Home, describe},
};

pub fn describe_node(row: &NodeRow, namespaces: usize) -> Node {
    Node {
        id: node_name(row.id),
        address: row.address.clone(),
        state: if row.stopping { NodeState::Stopping } else { NodeState::Serving },
        namespaces: namespaces as u64,
        version: row.version.clone(),
        started_at: Timestamp(row.started_ms),
        answered: true,
    }
}

impl Cluster {
    /// Returns whether it is new.
    pub async fn create(&self, name: &Name) -> Result<bool, Problem> {
        let (name, takers): (_, Vec<_>) = (name.clone(), self.view().takers().map(|member| member.row.id).collect());
        let (_, is_new) = self.ask(move |store, lease| store.create(Some(lease), &name, &takers)).await?;
        self.heart.unpark();
        Ok(is_new)
    }

    /// Deletes a namespace that this node owns. Its files go afterwards, and a successor of that name has other ones.
    pub async fn delete(&self, name: &Name, documents: &Documents) -> Result<(), Problem> {
        let deleting = async {
            let (lease, own_name) = (self.lease()?, name.clone());
            let row = ask_under(&self.store, &lease, move |store, lease| store.find(lease, &own_name)).await?;
            let row = row.ok_or_else(|| Problem::not_found("namespace", name))?;
            if row.owner != Some(self.own.id) {
                return Err(Problem::new(Code::Unavailable, "the namespace has just moved to another node; try again"));
            }
            documents.finish_storing().await;
            ask_under(&self.store, &lease, move |store, lease| store.discard(Some(lease), row.id)).await
        };
        self.part_with(name, deleting).await?;
        self.remove_old_files(&documents.files).await;
        self.sweep().await;
        Ok(())
    }

    /// Removes the files of deleted namespaces and failed imports. Every node tries again now and then.
    pub async fn remove_old_files(&self, files: &Files) {
        for (name, generation) in self.ask(|store, lease| store.old_files(Some(lease))).await.unwrap_or_default() {
            let Ok(namespace) = name.parse() else { continue };
            match files.remove_generation(&Home { namespace, generation: Some(generation) }).await {
                Ok(()) => drop(self.ask(move |store, lease| store.forget_old_files(Some(lease), generation)).await),
                Err(error) => tracing::error!(namespace = name, error = %describe(&error), "cannot remove old files"),
            }
        }
    }

    pub async fn describe(&self, name: &Name) -> Result<Option<Namespace>, Problem> {
        let name = name.clone();
        let row = self.ask(move |store, lease| store.find(lease, &name)).await?;
        Ok(row.and_then(|row| self.show(row)))
    }

    /// The first `most` that follow `after`, in order.
    pub async fn list(&self, after: Option<Name>, most: usize) -> Result<Vec<Namespace>, Problem> {
        let rows = self.ask(move |store, lease| store.list(lease, after.as_deref().unwrap_or(""), most));
        Ok(rows.await?.into_iter().filter_map(|row| self.show(row)).collect())
    }

    fn show(&self, row: NamespaceRow) -> Option<Namespace> {
        let owner = row.owner.and_then(|id| Some(self.view().member(id)?.row.address.clone()));
        Some(Namespace { name: row.name.parse().ok()?, records: row.records, owner })
    }

    pub fn unowned(&self) -> usize {
        self.view().owned_by(None).count()
    }

    /// As of the last beat.
    pub fn nodes(&self) -> Result<Vec<Node>, Problem> {
        self.lease()?;
        let view = self.view();
        let nodes = view.members.iter().map(|member| {
            let node = describe_node(&member.row, view.owned_by(Some(member.row.id)).count());
            let state = if member.is_silent() { NodeState::Silent } else { node.state };
            Node { state, answered: member.row.id == self.own.id, ..node }
        });
        Ok(nodes.collect())
    }
}
