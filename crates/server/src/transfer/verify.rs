//! Checks a data folder by reading everything in it. It changes nothing, so a server may be using the folder.

use std::path::Path;

use anteroom_api::{Code, Name, Problem, namespaces::DEFAULT};
use anteroom_store::SqliteStore;

use super::{
    Progress, Reader, Result, Shelf, Summary, export,
    shelf::Offline,
    store_problem,
    stored::{Stored, open_store},
};
use crate::data_folder;

/// What [`verify`] found in one namespace.
pub struct Finding {
    pub namespace: Name,
    /// An error means that the namespace could not be read to its end.
    pub outcome: Result<Summary>,
}

/// Reads every namespace to its end. `files` is the server's `--files`, if it has that.
pub fn verify(data: &Path, files: Option<&str>, progress: &mut Progress<'_>) -> Result<Vec<Finding>> {
    data_folder::check_whole(data).map_err(super::folder_problem)?;
    let (store, namespaces) = open_store(data)?;
    let files = Offline::open(data, files)?;
    let default: Name = DEFAULT.parse().expect("it is a name");
    let lost = (!namespaces.contains(&default)).then(|| Finding {
        namespace: default,
        outcome: Err(Problem::new(Code::Damaged, "its log is missing, and a start would make an empty one")),
    });
    let finding =
        |namespace| Finding { outcome: check(&store, &files.shelf(&namespace), &namespace, progress), namespace };
    Ok(lost.into_iter().chain(namespaces.into_iter().map(finding)).collect())
}

/// Exports a namespace of a data folder just as it is stored: no rule runs, whatever has fallen due since.
pub fn export_stored(data: &Path, namespace: &Name, send: impl FnMut(Vec<u8>) -> Result<()>) -> Result<()> {
    let ((store, _), files) = (open_store(data)?, Offline::open(data, None)?);
    export(&mut Stored::load(&store, namespace)?, Some(&files.shelf(namespace)), send)
}

fn check(store: &SqliteStore, shelf: &Shelf, namespace: &Name, progress: &mut Progress<'_>) -> Result<Summary> {
    let (mut stored, mut reader) = (Stored::load(store, namespace)?, Reader::default());
    export(&mut stored, Some(shelf), |chunk| {
        reader.check(&chunk)?;
        reader.summary().into_iter().for_each(&mut *progress);
        Ok(())
    })?;
    stored.log.check_pages().map_err(store_problem)?;
    stored.start()?;
    reader.finish()
}
