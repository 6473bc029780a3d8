//! Rewrites a stopped data folder with live data alone.
//!
//! Each namespace is written beside the old one, loaded once, and then takes its place in one rename. So wherever this
//! is cut short, each is either as it was or compacted.

use std::{fs, path::Path};

use anteroom_api::Name;
use anteroom_store::SqliteStore;
use serde::Serialize;

use super::{
    Import, Progress, Result, Source, Summary, export, folder_problem, io_problem,
    shelf::Offline,
    store_problem,
    stored::{Stored, open_store},
};
use crate::data_folder::{self, DataFolder};

/// What [`compact`] made of one namespace.
#[derive(Serialize)]
pub struct Compacted {
    #[serde(flatten)]
    pub summary: Summary,
    /// The size of the namespace's log.
    pub bytes_before: u64,
    pub bytes_after: u64,
}

/// Compacts every namespace of a data folder that no server is using.
///
/// Files that are kept outside the folder are left alone: a copy of the folder may be sharing them. So are those
/// inside it, once a server with other data has used them.
pub fn compact(data: &Path, progress: &mut Progress<'_>) -> Result<Vec<Compacted>> {
    let (store, namespaces) = open_store(data)?;
    let _folder = DataFolder::lock(data).map_err(folder_problem)?;
    let (files, scratch) = (Offline::open(data, None)?, data.join(data_folder::COMPACTING));
    let is_own = !files.may_be_shared();
    if is_own {
        files.finish_deletions(&namespaces)?;
    }
    let drafts = SqliteStore::open(&scratch).map_err(store_problem)?;
    let each = |namespace: &Name| {
        let bytes_before = store.size(namespace);
        let stored = Stored::load(&store, namespace)?;
        let (documents, last_id) = (stored.documents(), stored.moment().last_id);
        let summary = rewrite(stored, &drafts, namespace, progress)?;
        store.replace(namespace, &drafts).map_err(store_problem)?;
        if is_own {
            files.shelf(namespace).keep_only(&documents, last_id)?;
        }
        Ok(Compacted { summary, bytes_before, bytes_after: store.size(namespace) })
    };
    let compacted: Result<Vec<_>> = namespaces.iter().map(each).collect();
    let removed = fs::remove_dir_all(&scratch).map_err(|error| io_problem(&scratch, &error));
    compacted.and_then(|compacted| removed.map(|()| compacted))
}

fn rewrite(mut stored: Stored, drafts: &SqliteStore, namespace: &Name, progress: &mut Progress<'_>) -> Result<Summary> {
    Import::run_offline(drafts, namespace, None, progress, |feed| {
        export(&mut stored, None, |chunk| feed(&chunk))?;
        // The new log is loaded next, and both need not be in memory at once.
        drop(stored);
        Ok(())
    })
}
