//! Writes one file in constant memory.

use std::{
    fs, io,
    path::{Path as LocalPath, PathBuf},
    sync::Arc,
};

use object_store::{ObjectStore, ObjectStoreExt, buffered::BufWriter, path::Path};
use tokio::io::AsyncWriteExt;

use super::{Key, Part, checksums};
use crate::{blocking::blocking, disk::sync_folder};

/// Dropping it before [`Self::finish`] takes back what was written.
pub struct Writer {
    store: Arc<dyn ObjectStore>,
    /// `None` once it has finished.
    buffer: Option<BufWriter>,
    path: Path,
    /// In a store that is a folder: that folder, and where in it the file is written first.
    staged: Option<(PathBuf, Path)>,
    /// Of a file that ends in its checksum.
    checksum: Option<crc32fast::Hasher>,
}

impl Writer {
    pub(super) fn new(
        store: Arc<dyn ObjectStore>,
        key: &Key,
        staged: Option<(PathBuf, Path)>,
        part_bytes: usize,
    ) -> Self {
        let (path, checksum) = (key.path(), (key.part != Part::Original).then(crc32fast::Hasher::new));
        let first = staged.as_ref().map_or(&path, |(_, staged)| staged);
        let buffer = BufWriter::with_capacity(Arc::clone(&store), first.clone(), part_bytes);
        Self { store, buffer: Some(buffer.with_max_concurrency(2)), path, staged, checksum }
    }

    pub async fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.checksum.iter_mut().for_each(|checksum| checksum.update(bytes));
        self.buffer.as_mut().expect("finishing takes the writer").write_all(bytes).await
    }

    /// Makes the file appear, durably. If this future is dropped, the file may still appear later.
    pub async fn finish(mut self) -> io::Result<()> {
        if let Some(checksum) = self.checksum.take() {
            self.write(checksums::trailer(checksum).as_bytes()).await?;
        }
        self.buffer.as_mut().expect("finishing takes the writer").shutdown().await?;
        if let Some((folder, staged)) = &self.staged {
            let [from, to] = [staged, &self.path].map(|path| folder.join(path.as_ref()));
            blocking(move || move_durably(&from, &to)).await?;
        }
        self.buffer = None;
        Ok(())
    }
}

/// The store's own rename would sync a new folder twice, and the one that the file leaves too.
fn move_durably(from: &LocalPath, to: &LocalPath) -> io::Result<()> {
    let folder = to.parent().expect("a file is in a folder");
    let new_folders = folder.ancestors().take_while(|folder| !folder.exists()).count();
    fs::create_dir_all(folder)?;
    fs::rename(from, to)?;
    folder.ancestors().take(new_folders + 1).try_for_each(sync_folder)
}

impl Drop for Writer {
    fn drop(&mut self) {
        let (Some(mut buffer), Ok(runtime)) = (self.buffer.take(), tokio::runtime::Handle::try_current()) else {
            return;
        };
        let (store, staged) = (Arc::clone(&self.store), self.staged.take());
        // Either fails if there is nothing to take back.
        runtime.spawn(async move {
            let _ = buffer.abort().await;
            if let Some((_, staged)) = staged {
                let _ = store.delete(&staged).await;
            }
        });
    }
}
