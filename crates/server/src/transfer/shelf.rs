//! The files of one namespace's documents, for code that blocks.

use std::{io, path::Path, sync::Arc};

use anteroom_api::{Code, Id, Name, Problem};
use base64::{Engine as _, engine::general_purpose::STANDARD};
use futures_util::TryStreamExt;
use tokio::runtime::{Builder, Handle, Runtime};

use super::{Result, format::FilePart, reader::invalid};
use crate::{
    data_folder, disk,
    files::{self, Files, Home, Key, Part, Writer},
};

/// About how much of a file goes on one line.
const PART_BYTES: usize = 128 << 10;

#[derive(Clone)]
pub struct Shelf {
    files: Arc<Files>,
    home: Home,
    runtime: Handle,
}

fn failed(error: io::Error) -> Problem {
    let code = if disk::is_full(&error) { Code::DiskFull } else { Code::Unavailable };
    Problem::new(code, format!("the storage of documents' files failed: {}", files::describe(&error)))
}

fn if_found<T>(outcome: io::Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some).map_err(failed),
    }
}

impl Shelf {
    /// Is made on the runtime, and used off it.
    pub fn new(files: Arc<Files>, home: Home) -> Self {
        Self { files, home, runtime: Handle::current() }
    }

    /// Hands `take` the file's size and each piece with its offset, even of an empty file. Returns whether it exists.
    pub(super) fn read(&self, id: Id, part: Part, mut take: impl FnMut(u64, u64, &[u8]) -> Result<()>) -> Result<bool> {
        let key = Key::new(self.home.clone(), id, part);
        let Some((size, mut chunks)) = if_found(self.runtime.block_on(self.files.get(&key, None)))? else {
            return Ok(false);
        };
        let (mut offset, mut piece) = (0, Vec::new());
        while let Some(chunk) = self.runtime.block_on(chunks.try_next()).map_err(failed)? {
            if piece.len() >= PART_BYTES {
                take(size, offset, &piece)?;
                offset += piece.len() as u64;
                piece.clear();
            }
            piece.extend_from_slice(&chunk);
        }
        if offset + piece.len() as u64 != size {
            return Err(failed(io::ErrorKind::UnexpectedEof.into()));
        }
        take(size, offset, &piece).map(|()| true)
    }

    pub(super) fn is_damaged(&self, id: Id, part: Part, sha256: &str) -> Result<bool> {
        match self.runtime.block_on(self.files.verify(&Key::new(self.home.clone(), id, part), sha256)) {
            Err(error) if files::is_damage(&error) => Ok(true),
            outcome => if_found(outcome).map(|_| false),
        }
    }

    fn remove(&self, id: Id) -> Result<()> {
        self.runtime.block_on(self.files.remove_document(&self.home, id)).map_err(failed)
    }

    /// Removes every file but those of these documents, which are in order.
    ///
    /// An id above `last_id` is not this log's: it may be that of a server to which the data has moved.
    pub(super) fn keep_only(&self, documents: &[Id], last_id: Id) -> Result<()> {
        self.runtime.block_on(self.files.remove_unfinished(&self.home)).map_err(failed)?;
        let stored = self.runtime.block_on(self.files.documents(&self.home)).map_err(failed)?;
        let is_stray = |id: &Id| *id <= last_id && documents.binary_search(id).is_err();
        stored.into_iter().filter(is_stray).try_for_each(|id| self.remove(id))
    }
}

/// Stores the files of an import as their parts arrive.
pub(super) struct Receiving {
    shelf: Shelf,
    open: Option<Open>,
    /// The documents that had no original before.
    added: Vec<Id>,
}

struct Open {
    file: String,
    size: u64,
    received: u64,
    /// `None` if the file is there already.
    writer: Option<Writer>,
}

impl Receiving {
    pub fn new(shelf: &Shelf, generation: Option<i64>) -> Self {
        let mut shelf = shelf.clone();
        shelf.home.generation = generation;
        Self { shelf, open: None, added: Vec::new() }
    }

    /// How many more bytes fit, where that can be known. The log may be on another disk, or in a database.
    pub fn room(&self) -> Option<u64> {
        self.shelf.files.room()
    }

    pub fn take(&mut self, part: &FilePart<'_>) -> Result<()> {
        let mut open = self.open.take().map_or_else(|| self.begin(part), Ok)?;
        let bytes = STANDARD.decode(part.base64).map_err(|error| invalid(format!("is not base64: {error}")))?;
        let is_next = (part.file, part.size, part.offset) == (&open.file, open.size, open.received);
        open.received += bytes.len() as u64;
        if !is_next || open.received > open.size {
            return Err(invalid(format!("is not the next part of the file {}", open.file)));
        }
        let runtime = &self.shelf.runtime;
        open.writer.iter_mut().try_for_each(|writer| runtime.block_on(writer.write(&bytes))).map_err(failed)?;
        if open.received < open.size {
            self.open = Some(open);
            return Ok(());
        }
        open.writer.map_or(Ok(()), |writer| runtime.block_on(writer.finish())).map_err(failed)
    }

    fn begin(&mut self, FilePart { file, size, .. }: &FilePart<'_>) -> Result<Open> {
        let Shelf { files, home, runtime } = &self.shelf;
        let key = file.split_once('/').and_then(|(id, name)| {
            Some(Key::new(
                home.clone(),
                id.parse().ok()?,
                Part::KEPT.into_iter().find(|part| part.to_string() == name)?,
            ))
        });
        let key = key.ok_or_else(|| invalid("names no file that a document has"))?;
        // The server that was exported may keep its files in this very place, and a failure must not cost it them.
        let present = if_found(runtime.block_on(files.size(&key)))?;
        self.added.extend((present.is_none() && key.part == Part::Original).then_some(key.id));
        let writer = (present != Some(*size)).then(|| files.writer(&key));
        Ok(Open { file: (*file).to_owned(), size: *size, received: 0, writer })
    }

    pub fn finish(&self) -> Result<()> {
        self.open.as_ref().map_or(Ok(()), |open| Err(invalid(format!("the export lacks the end of {}", open.file))))
    }

    pub fn undo(&mut self) -> Result<()> {
        self.open = None;
        // Wiping the log gives up a whole generation, which the cluster then removes.
        if self.shelf.home.generation.is_some() {
            return Ok(());
        }
        self.added.drain(..).try_for_each(|id| self.shelf.remove(id))
    }
}

/// The files of a data folder, without its server.
pub(super) struct Offline {
    files: Arc<Files>,
    runtime: Runtime,
}

impl Offline {
    /// `place` is the server's `--files`, if it has that.
    pub fn open(data: &Path, place: Option<&str>) -> Result<Self> {
        if let Some(missing) = place.filter(|place| !place.contains("://") && !Path::new(place).is_dir()) {
            return Err(Problem::new(Code::NotFound, format!("{missing} is not a folder")));
        }
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().map_err(failed)?;
        let own = data.join(data_folder::FILES);
        // No copies are made here, and a server's own must be left alone.
        let files = Files::open(place.unwrap_or(&own.to_string_lossy()), data.join("no-copies.tmp")).map_err(failed)?;
        Ok(Self { files: Arc::new(files), runtime })
    }

    pub fn shelf(&self, namespace: &Name) -> Shelf {
        Shelf { files: Arc::clone(&self.files), home: Home::lone(namespace), runtime: self.runtime.handle().clone() }
    }

    /// Whether a file that belongs to no document here may be another server's.
    pub fn may_be_shared(&self) -> bool {
        self.files.may_be_shared()
    }

    /// Removes the files of deleted namespaces, where a server did not get to.
    pub fn finish_deletions(&self, existing: &[Name]) -> Result<()> {
        let existing: Vec<_> = existing.iter().map(ToString::to_string).collect();
        self.runtime.block_on(self.files.finish_deletions(&existing)).map_err(failed)
    }
}
