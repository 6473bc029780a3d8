//! A backup: a folder with an export of each namespace, and a list of them that is written last.

use std::{
    fs::{self, File},
    io::Write,
    path::Path,
};

use anteroom_api::{Name, Problem};
use serde::{Deserialize, Serialize};

use super::{NewFolder, Result, Summary, io_problem, reader::invalid};
use crate::data_folder;

const LIST: &str = "backup.json";
const FORMAT: u32 = 1;

/// The list of a backup.
#[derive(Serialize, Deserialize)]
pub struct Backup {
    anteroom_backup: u32,
    pub namespaces: Vec<Entry>,
}

/// One namespace's export in a backup.
#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub name: Name,
    pub file: String,
    /// That of the export's closing line.
    pub sha256: String,
}

impl Entry {
    /// A name that is safe on every file system.
    pub fn file_name(namespace: &Name) -> String {
        format!("{}.jsonl", anteroom_store::file_stem(namespace))
    }

    /// Has `read` go through this entry's export, and makes sure that it is the one that was listed.
    pub fn read(&self, folder: &Path, read: impl FnOnce(File) -> Result<Summary>) -> Result<Summary> {
        let path = folder.join(&self.file);
        let file = File::open(&path).map_err(|error| invalid(format!("cannot open {}: {error}", path.display())))?;
        let in_file =
            |problem: Problem| Problem { detail: format!("{}: {}", path.display(), problem.detail), ..problem };
        let summary = read(file).map_err(in_file)?;
        if summary.sha256 != self.sha256 || summary.namespace != self.name {
            return Err(in_file(invalid(format!("this is not the export that {LIST} lists"))));
        }
        Ok(summary)
    }
}

impl Backup {
    /// Whether `folder` looks like a backup, finished or not.
    pub fn is_in(folder: &Path) -> bool {
        let mut names = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
        // A copy that has lost its list is still nothing else.
        !folder.join(data_folder::NAMESPACES).is_dir()
            && names.any(|name| name == LIST || name.as_encoded_bytes().ends_with(b".jsonl"))
    }

    /// Reads the list of a finished backup.
    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(LIST);
        let refuse = |why: &dyn std::fmt::Display| {
            invalid(format!("{} is not a backup, or not a finished one: {LIST}: {why}", folder.display()))
        };
        let list = fs::read_to_string(path).map_err(|why| refuse(&why))?;
        let backup: Self = serde_json::from_str(list.trim_start_matches('\u{feff}')).map_err(|why| refuse(&why))?;
        if backup.anteroom_backup != FORMAT {
            return Err(refuse(&format!("it has format {}; this Anteroom reads {FORMAT}", backup.anteroom_backup)));
        }
        if backup.namespaces.is_empty() || backup.namespaces.iter().any(|entry| entry.file.contains('/')) {
            return Err(refuse(&"it lists no file, or one outside the folder"));
        }
        Ok(backup)
    }

    /// Makes the exports in `folder` a backup.
    pub fn finish(folder: NewFolder, namespaces: Vec<Entry>) -> Result<()> {
        let list =
            serde_json::to_string_pretty(&Self { anteroom_backup: FORMAT, namespaces }).expect("it is plain data");
        let mut file = folder.create(LIST)?;
        writeln!(file, "{list}").and_then(|()| file.sync_all()).map_err(|error| io_problem(&folder.path, &error))?;
        folder.keep()
    }
}
