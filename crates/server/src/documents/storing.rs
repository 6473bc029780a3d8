//! Storing and removing files, in such an order that none is ever left without a record.

use std::{io, sync::Arc};

use anteroom_api::{Code, Id, Name, Problem};
use anteroom_core::{AwaitLeftovers, ForgetLeftovers, MayStore};
use tokio::{sync::RwLock, time::sleep};

use super::{Documents, GATES, PAUSE, STORAGE_PAUSE, storage_problem};
use crate::{
    engine::Engine,
    files::{Writer, describe},
};

impl Documents {
    pub(super) fn gate(&self, id: Id) -> &RwLock<()> {
        &self.gates[id.0 as usize % GATES]
    }

    /// Finishes a file of document `id`, unless that has been deleted meanwhile.
    pub async fn store(self: &Arc<Self>, engine: &Arc<Engine>, id: Id, writer: Writer) -> Result<(), Problem> {
        let (documents, own_engine) = (Arc::clone(self), Arc::clone(engine));
        // A task of its own: a write goes on when its future is dropped, and the gate must be held until it is over.
        let task = engine.shared.tasks.spawn(async move {
            let _passing = documents.gate(id).read().await;
            if !own_engine.call(MayStore(id)).await? {
                return Err(Problem::new(Code::Unavailable, "the file is no longer wanted where it was being stored"));
            }
            writer.finish().await.map_err(|error| storage_problem(&error))
        });
        task.await.unwrap_or_else(|_| Err(Problem::new(Code::Unavailable, "storing the file was cut short")))
    }

    /// Removes the files under an id that the core has given up for good.
    pub async fn clear(&self, engine: &Engine, id: Id) -> io::Result<()> {
        // Whoever passes the gate after this hears from the core that it is too late.
        drop(self.gate(id).write().await);
        self.uncache(engine.home(), Some(id)).await;
        self.files.remove_document(&engine.home(), id).await
    }

    /// Removes the files of a namespace whose engine is closed and whose log is deleted.
    pub async fn remove_namespace(&self, name: &Name) -> io::Result<()> {
        self.finish_storing().await;
        self.files.remove_namespace(name).await
    }

    /// Waits for the files that are being finished. After this, none of a closed engine's can appear.
    pub async fn finish_storing(&self) {
        for gate in &self.gates {
            drop(gate.write().await);
        }
    }

    /// Never returns.
    pub(super) async fn clear_leftovers(&self, engine: &Arc<Engine>) {
        if let Err(error) = self.files.remove_unfinished(&engine.home()).await {
            tracing::error!(namespace = %engine.name, error = %describe(&error), "cannot remove unfinished files");
        }
        loop {
            let ids = engine.call(AwaitLeftovers).await.unwrap_or_default();
            let (mut cleared, mut pause) = (Vec::new(), ids.is_empty().then_some(PAUSE));
            for id in ids {
                match self.clear(engine, id).await {
                    Ok(()) => cleared.push(id),
                    Err(error) => {
                        let error = describe(&error);
                        tracing::error!(namespace = %engine.name, document = %id, %error, "cannot remove files");
                        pause = Some(STORAGE_PAUSE);
                    }
                }
            }
            if engine.call(ForgetLeftovers(cleared)).await.is_err() || pause.is_some() {
                sleep(pause.unwrap_or(PAUSE)).await;
            }
        }
    }
}
