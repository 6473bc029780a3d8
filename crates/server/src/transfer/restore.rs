//! Makes a new data folder of a backup.

use std::path::Path;

use anteroom_store::SqliteStore;

use super::{Backup, Entry, Import, NewFolder, Progress, Result, Summary, read_all, shelf::Offline, store_problem};
use crate::data_folder;

/// Fills the new or empty folder `data`, wholly or not at all.
pub fn restore(backup: &Path, data: &Path, progress: &mut Progress<'_>) -> Result<Vec<Summary>> {
    let (entries, folder) = (Backup::open(backup)?.namespaces, NewFolder::claim(data)?);
    let store = SqliteStore::open(&data.join(data_folder::NAMESPACES)).map_err(store_problem)?;
    let files = Offline::open(data, None)?;
    let each = |entry: &Entry| {
        let shelf = files.shelf(&entry.name);
        entry.read(backup, |file| {
            Import::run_offline(&store, &entry.name, Some(&shelf), progress, |feed| read_all(file, feed))
        })
    };
    let summaries = entries.iter().map(each).collect::<Result<_>>()?;
    folder.keep().map(|()| summaries)
}
