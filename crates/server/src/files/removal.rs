//! Removing files: of a document, of a namespace, and those that a crash left half written.

use std::io;

use anteroom_api::{Id, Name};
use anteroom_store::file_stem;
use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt};
use object_store::{ObjectStoreExt, path::Path};
use tokio::sync::watch;

use super::{Files, Home, STAGING, key};
use crate::{
    blocking::blocking,
    disk::{is_full, missing_is_fine, sync_folder},
};

const DELETED: &str = "deleted";

/// Keeps all files of a namespace from being removed for as long as it lives.
pub struct Pin {
    _held: watch::Receiver<()>,
}

impl Files {
    /// A backup takes this before its snapshot of the records, and then finds every file that the snapshot names.
    pub fn pin(&self, namespace: &Name) -> Pin {
        let mut pins = self.pins.lock();
        pins.retain(|_, pins| !pins.is_closed());
        Pin { _held: pins.entry(namespace.clone()).or_insert_with(|| watch::Sender::new(())).subscribe() }
    }

    async fn unpinned(&self, namespace: &Name) {
        let pins = self.pins.lock().get(namespace).cloned();
        if let Some(pins) = pins {
            pins.closed().await;
        }
    }

    /// Removes every file of a document, for good.
    pub async fn remove_document(&self, home: &Home, id: Id) -> io::Result<()> {
        self.unpinned(&home.namespace).await;
        self.copies.retain(|key, _| (&key.home, key.id) != (home, id));
        self.remove_under(key::of_document(&home.stem(), id)).await
    }

    /// Comes before a namespace is deleted, so that the next start removes its files if this one does not get to.
    pub async fn condemn(&self, namespace: &Name) -> io::Result<()> {
        let marked = self.store.put(&marker(&file_stem(namespace)), Bytes::new().into()).await.map_err(io::Error::from);
        // Deleting is how room is made, so a full disk must not prevent it.
        marked.map(drop).or_else(|error| if is_full(&error) { Ok(()) } else { Err(error) })
    }

    /// Removes every file of a namespace that was condemned, and has been deleted since.
    pub async fn remove_namespace(&self, namespace: &Name) -> io::Result<()> {
        self.unpinned(namespace).await;
        self.copies.retain(|key, _| key.home.namespace != *namespace);
        self.remove_condemned(&file_stem(namespace)).await
    }

    /// Removes every file of a generation that has been given up. Any node may, at any time.
    pub async fn remove_generation(&self, home: &Home) -> io::Result<()> {
        self.copies.retain(|key, _| key.home != *home);
        self.remove_all(&home.stem()).await
    }

    /// Finishes the deletions that were cut short. `existing` is all namespaces that there are.
    pub async fn finish_deletions(&self, existing: &[String]) -> io::Result<()> {
        for marked in self.store.list_with_delimiter(Some(&Path::from(DELETED))).await?.objects {
            let Some(stem) = marked.location.filename().and_then(|name| name.strip_prefix(key::NAMESPACE)) else {
                continue;
            };
            if existing.iter().any(|name| file_stem(name) == stem) {
                self.store.delete(&marked.location).await?;
            } else {
                self.remove_condemned(stem).await?;
            }
        }
        Ok(())
    }

    async fn remove_condemned(&self, stem: &str) -> io::Result<()> {
        self.remove_all(stem).await?;
        missing_is_fine(self.store.delete(&marker(stem)).await.map_err(io::Error::from))
    }

    async fn remove_all(&self, stem: &str) -> io::Result<()> {
        self.remove_under(key::of_namespace(stem)).await?;
        self.remove_staged(format!("{stem}+"), None).await
    }

    /// Removes what other processes were writing for a namespace when they were killed.
    pub async fn remove_unfinished(&self, home: &Home) -> io::Result<()> {
        self.remove_staged(format!("{}+", home.stem()), Some(self.staging_prefix(home))).await
    }

    async fn remove_staged(&self, prefix: String, spared: Option<String>) -> io::Result<()> {
        let Some(staging) = self.folder.as_ref().map(|folder| folder.join(STAGING)) else { return Ok(()) };
        let remove = move || {
            for entry in std::fs::read_dir(staging)? {
                let entry = entry?;
                let begins = |prefix: &String| entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes());
                if begins(&prefix) && !spared.as_ref().is_some_and(begins) {
                    missing_is_fine(std::fs::remove_file(entry.path()))?;
                }
            }
            Ok(())
        };
        missing_is_fine(blocking(remove).await)
    }

    async fn remove_under(&self, prefix: Path) -> io::Result<()> {
        let Some(folder) = &self.folder else {
            let paths = self.store.list(Some(&prefix)).map_ok(|file| file.location).boxed();
            return Ok(self.store.delete_stream(paths).try_for_each(|_| async { Ok(()) }).await?);
        };
        // The store would leave the folders, and would not sync: a power cut could bring the files back.
        let path = folder.join(prefix.as_ref());
        let remove = move || {
            missing_is_fine(std::fs::remove_dir_all(&path))?;
            sync_folder(path.parent().unwrap_or(&path))
        };
        missing_is_fine(blocking(remove).await)
    }
}

fn marker(stem: &str) -> Path {
    key::plain(&format!("{DELETED}/{}{stem}", key::NAMESPACE))
}
