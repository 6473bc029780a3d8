//! Makes a new data folder of a backup.

use std::path::Path;

use anteroom_store::{SqliteStore, Store};

use super::{
    Allowance, Backup, Entry, Import, NewFolder, Progress, Result, Summary, read_all, shelf::Offline, store_problem,
};
use crate::data_folder;

pub fn restore(backup: &Path, data: &Path, progress: &mut Progress<'_>) -> Result<Vec<Summary>> {
    let (entries, folder) = (Backup::open(backup)?.namespaces, NewFolder::claim(data)?);
    let store = SqliteStore::open(&data.join(data_folder::NAMESPACES)).map_err(store_problem)?;
    let files = Offline::open(data, None)?;
    let each = |entry: &Entry| {
        let (log, shelf) = (store.open(&entry.name).map_err(store_problem)?, files.shelf(&entry.name));
        let head = log.load(&mut |_, _| Ok(())).map_err(store_problem)?;
        entry.read(backup, |file| {
            Import::run(&entry.name, (&*log, head), Some(&shelf), Allowance::ANY, |import| {
                read_all(file, |bytes| {
                    import.feed(bytes)?;
                    import.summary().into_iter().for_each(&mut *progress);
                    Ok(())
                })
            })
        })
    };
    let summaries = entries.iter().map(each).collect::<Result<_>>()?;
    folder.keep().map(|()| summaries)
}
