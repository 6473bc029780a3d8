//! A namespace in a data folder, read without a server.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    path::Path,
    sync::Arc,
};

use anteroom_api::{Code, Id, Name, Problem};
use anteroom_core::{Loader, Moment, Scan, Stretch};
use anteroom_store::{Inspection, Log, SqliteStore, Store};

use super::{Result, Source, store_problem};
use crate::{data_folder, engine::wall_now};

pub fn blank_loader(namespace: &Name) -> Loader {
    Loader::new(namespace.clone(), Arc::default(), wall_now(), rand::random())
}

/// Does the rest of what a start does, in memory alone. Returns about how much memory the records take.
pub fn rehearse(loader: Loader) -> Result<usize, String> {
    const MISFIT: &str = "the records do not fit together";
    loader.check_fit().map_err(|why| format!("{MISFIT}: {why}"))?;
    catch_unwind(AssertUnwindSafe(|| loader.finish(wall_now()).size().1)).map_err(|_| MISFIT.to_owned())
}

/// The store of a data folder that exists, and its namespaces.
pub fn open_store(data: &Path) -> Result<(SqliteStore, Vec<Name>)> {
    let folder = data.join(data_folder::NAMESPACES);
    if !folder.is_dir() {
        let detail = format!("{} is not a data folder: it has no `{}`", data.display(), data_folder::NAMESPACES);
        return Err(Problem::new(Code::NotFound, detail));
    }
    let store = SqliteStore::open(&folder).map_err(store_problem)?;
    let names = store.namespaces().map_err(store_problem)?.iter().filter_map(|name| name.parse().ok()).collect();
    Ok((store, names))
}

pub struct Stored {
    namespace: Name,
    pub log: Inspection,
    loader: Loader,
    moment: Moment,
    scan: Scan,
}

impl Stored {
    /// Replays the log, and changes nothing.
    pub fn load(store: &SqliteStore, namespace: &Name) -> Result<Self> {
        let (log, mut loader) = (store.inspect(namespace).map_err(store_problem)?, blank_loader(namespace));
        log.load(&mut |seq, changes| loader.replay(seq, changes)).map_err(store_problem)?;
        if loader.is_provisional() {
            loader = blank_loader(namespace);
        }
        let moment = loader.moment();
        Ok(Self { namespace: namespace.clone(), log, loader, moment, scan: Scan::of(&moment) })
    }

    pub fn documents(&self) -> Vec<Id> {
        self.loader.documents()
    }

    pub fn start(self) -> Result<()> {
        rehearse(self.loader).map(drop).map_err(|why| Problem::new(Code::Damaged, why))
    }
}

impl Source for Stored {
    fn namespace(&self) -> &Name {
        &self.namespace
    }

    fn moment(&self) -> Moment {
        self.moment
    }

    fn next_stretch(&mut self) -> Result<Option<Stretch>> {
        Ok(self.loader.next_stretch(&mut self.scan))
    }

    fn log(&self) -> &dyn Log {
        &self.log
    }
}
