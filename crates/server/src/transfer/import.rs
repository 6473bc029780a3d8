//! Fills a log from an export, wholly or not at all.

use anteroom_api::{Code, Name, Problem};
use anteroom_core::{Batch, Importer};
use anteroom_store::{Head, Log, Store};

use super::{
    Progress, Reader, Result, Shelf, Summary,
    reader::{Line, invalid},
    shelf::Receiving,
    store_problem,
    stored::{blank_loader, rehearse},
};
use crate::engine::{Shared, append, wipe};

/// No record takes less memory.
const LEAST_RECORD_BYTES: u64 = 40;

/// How much an import may take.
#[derive(Clone, Copy)]
pub struct Allowance {
    memory: usize,
    min_free_disk: u64,
}

impl Allowance {
    const ANY: Self = Self { memory: usize::MAX, min_free_disk: 0 };

    pub fn left_in(server: &Shared) -> Self {
        let (used, budget) = server.memory();
        Self { memory: budget.saturating_sub(used), min_free_disk: server.min_free_disk }
    }

    fn check_disk(self, disk: &str, room: Option<u64>, bytes: u64) -> Result<()> {
        if self.min_free_disk == 0 || room.is_none_or(|room| room >= self.min_free_disk.saturating_add(bytes)) {
            return Ok(());
        }
        Err(Problem::new(Code::DiskFull, format!("the server's {disk} is nearly full (see --min-free-disk)")))
    }

    fn check_memory(self, bytes: u64) -> Result<()> {
        if bytes <= self.memory as u64 {
            return Ok(());
        }
        let (needed, left) = (bytes.div_ceil(1 << 20), self.memory >> 20);
        let detail = format!("the records need {needed} MiB of memory or more, and {left} MiB are left (see --memory)");
        Err(Problem::new(Code::MemoryFull, detail))
    }
}

/// An import under way. Whatever the log held before is lost.
pub struct Import<'a> {
    reader: Reader,
    target: Target<'a>,
}

struct Target<'a> {
    namespace: &'a Name,
    log: &'a dyn Log,
    head: Head,
    allowance: Allowance,
    /// From the first line on.
    importer: Option<Importer>,
    /// Without it, files are neither taken nor touched.
    shelf: Option<&'a Shelf>,
    files: Option<Receiving>,
}

impl<'a> Import<'a> {
    /// Imports what `supply` feeds it. Nobody else may use the log or the shelf meanwhile.
    pub fn run(
        namespace: &'a Name,
        (log, head): (&'a dyn Log, Head),
        shelf: Option<&'a Shelf>,
        allowance: Allowance,
        supply: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Summary> {
        let target = Target { namespace, log, head, allowance, importer: None, shelf, files: None };
        let mut import = Self { reader: Reader::default(), target };
        let supplied = supply(&mut import);
        let Self { reader, mut target } = import;
        let summary =
            supplied.and_then(|()| reader.finish()).and_then(|summary| target.prove(summary.records).map(|()| summary));
        match (summary, target.importer.take()) {
            (Ok(summary), Some(importer)) => target.append(importer.finish()).map(|()| summary).map_err(|problem| {
                Problem::new(Code::OutcomeUnknown, format!("{}; the import took wholly or not at all", problem.detail))
            }),
            (refusal, Some(_)) => {
                target.undo();
                refusal
            }
            (refusal, None) => refusal,
        }
    }

    pub fn feed(&mut self, bytes: &[u8]) -> Result<()> {
        self.reader.feed(bytes, &mut |line| self.target.take(line))
    }

    /// Like [`Self::run`], into a new log of a store that no server uses.
    pub fn run_offline(
        store: &dyn Store,
        namespace: &Name,
        shelf: Option<&Shelf>,
        progress: &mut Progress<'_>,
        supply: impl FnOnce(&mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()>,
    ) -> Result<Summary> {
        let log = store.open(namespace).map_err(store_problem)?;
        let head = log.load(&mut |_, _| Ok(())).map_err(store_problem)?;
        Import::run(namespace, (&*log, head), shelf, Allowance::ANY, |import| {
            supply(&mut |bytes| {
                import.feed(bytes)?;
                import.reader.summary().into_iter().for_each(&mut *progress);
                Ok(())
            })
        })
    }
}

impl Target<'_> {
    fn take(&mut self, line: Line<'_>) -> Result<()> {
        match line {
            Line::Opening(moment) => {
                self.allowance.check_memory(moment.records.saturating_mul(LEAST_RECORD_BYTES))?;
                let opening = self.importer.insert(Importer::new(moment)).provisional();
                self.head = wipe(self.log, self.head).map_err(store_problem)?;
                self.files = self.shelf.map(|shelf| Receiving::new(shelf, self.log.generation()));
                // Before any file, so that a load knows to give the files up even if no record was stored.
                self.append(opening)
            }
            Line::Record(line) => {
                let importer = self.importer.as_mut().expect("the opening line comes first");
                importer.read(line).map_err(invalid)?;
                if importer.is_full() { self.store_gathered() } else { Ok(()) }
            }
            Line::File(part) => {
                if part.offset == 0 {
                    let room = self.files.as_ref().and_then(Receiving::room);
                    self.allowance.check_disk("disk for documents' files", room, part.size)?;
                }
                self.files.iter_mut().try_for_each(|files| files.take(&part))
            }
        }
    }

    fn store_gathered(&mut self) -> Result<()> {
        self.allowance.check_disk("disk", self.log.room().ok(), 0)?;
        let batch = self.importer.as_mut().expect("the opening line comes first").provisional();
        self.append(batch)
    }

    fn append(&mut self, batch: Batch) -> Result<()> {
        self.head = append(self.log, self.head, batch).map_err(store_problem)?;
        Ok(())
    }

    /// Loads what has been stored, before it counts: a namespace that cannot load would keep the server from starting.
    fn prove(&mut self, records: u64) -> Result<()> {
        self.files.iter().try_for_each(Receiving::finish)?;
        self.store_gathered()?;
        let mut loader = blank_loader(self.namespace);
        self.head = self.log.load(&mut |seq, changes| loader.replay(seq, changes)).map_err(store_problem)?;
        if loader.moment().records != records {
            return Err(invalid("the export has a record more than once"));
        }
        self.allowance.check_memory(rehearse(loader).map_err(invalid)? as u64)
    }

    /// If this fails, the next load wipes the log, and compacting removes the files.
    fn undo(&mut self) {
        let wiped = wipe(self.log, self.head);
        let removed = self.files.iter_mut().try_for_each(Receiving::undo);
        if let Err(problem) = removed.and(wiped.map_err(store_problem)) {
            tracing::warn!(namespace = %self.namespace, %problem, "cannot tidy up after a failed import");
        }
    }
}
