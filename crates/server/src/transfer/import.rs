//! Fills a log from an export, wholly or not at all.

use std::panic::{AssertUnwindSafe, catch_unwind};

use anteroom_api::{Code, Name, Problem};
use anteroom_core::{Batch, Importer};
use anteroom_store::{Head, Log};

use super::{
    Reader, Result, Shelf, Summary,
    reader::{Line, invalid},
    shelf::Receiving,
    store_problem,
    stored::blank_loader,
};
use crate::engine::{append, wall_now};

/// No record takes less memory.
const LEAST_RECORD_BYTES: u64 = 40;

/// How much an import may take.
#[derive(Clone, Copy)]
pub struct Allowance {
    pub memory: usize,
    pub min_free_disk: u64,
}

impl Allowance {
    pub const ANY: Self = Self { memory: usize::MAX, min_free_disk: 0 };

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
    files: Option<Receiving<'a>>,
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
        let target = Target { namespace, log, head, allowance, importer: None, files: shelf.map(Receiving::new) };
        let mut import = Self { reader: Reader::default(), target };
        let supplied = supply(&mut import);
        let Self { reader, mut target } = import;
        let summary = supplied.and_then(|()| reader.finish()).and_then(|summary| target.prove().map(|()| summary));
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

    pub fn summary(&self) -> Option<&Summary> {
        self.reader.summary()
    }
}

impl Target<'_> {
    fn take(&mut self, line: Line<'_>) -> Result<()> {
        match line {
            Line::Opening(moment) => {
                self.allowance.check_memory(moment.records.saturating_mul(LEAST_RECORD_BYTES))?;
                self.importer = Some(Importer::new(moment));
                self.append(Importer::wipe(self.head.seq))
            }
            Line::Record(line) => {
                let importer = self.importer.as_mut().expect("the opening line comes first");
                importer.read(line).map_err(invalid)?;
                if importer.is_full() { self.store_gathered() } else { Ok(()) }
            }
            Line::File(part) => {
                if part.offset == 0 {
                    self.check_disk(part.size)?;
                }
                self.files.iter_mut().try_for_each(|files| files.take(&part))
            }
        }
    }

    fn check_disk(&self, bytes: u64) -> Result<()> {
        let least = self.allowance.min_free_disk;
        if least > 0 && self.log.room().is_ok_and(|room| room < least.saturating_add(bytes)) {
            return Err(Problem::new(Code::DiskFull, "the server's disk is nearly full (see --min-free-disk)"));
        }
        Ok(())
    }

    fn store_gathered(&mut self) -> Result<()> {
        self.check_disk(0)?;
        let batch = self.importer.as_mut().expect("the opening line comes first").provisional();
        self.append(batch)
    }

    fn append(&mut self, batch: Batch) -> Result<()> {
        self.head = append(self.log, self.head, batch).map_err(store_problem)?;
        Ok(())
    }

    /// Loads what has been stored, before it counts: a namespace that cannot load would keep the server from starting.
    fn prove(&mut self) -> Result<()> {
        self.files.iter().try_for_each(Receiving::finish)?;
        self.store_gathered()?;
        let mut loader = blank_loader(self.namespace);
        self.head = self.log.load(&mut |seq, changes| loader.replay(seq, changes)).map_err(store_problem)?;
        let bytes = catch_unwind(AssertUnwindSafe(|| loader.finish(wall_now()).size().1));
        self.allowance.check_memory(bytes.map_err(|_| invalid("the export's records do not fit together"))? as u64)
    }

    /// If this fails, the next load wipes the log, and compacting removes the files.
    fn undo(&mut self) {
        let wiped = append(self.log, self.head, Importer::wipe(self.head.seq));
        let is_fenced = matches!(wiped, Err(anteroom_store::StoreError::Fenced));
        let removed = self.files.iter_mut().try_for_each(|files| files.undo(|| !is_fenced && self.log.is_held()));
        if let Err(problem) = removed.and(wiped.map_err(store_problem)) {
            tracing::warn!(namespace = %self.namespace, %problem, "cannot tidy up after a failed import");
        }
    }
}
