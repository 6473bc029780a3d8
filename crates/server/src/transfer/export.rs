//! Writes a snapshot as an export.

use anteroom_api::{Id, Name};
use anteroom_core::{KeptFiles, Moment, Stretch};
use anteroom_store::Log;
use base64::{Engine as _, engine::general_purpose::STANDARD};
use sha2::{Digest, Sha256};

use super::{
    Result, Shelf,
    format::{self, Closing, Damage, FORMAT, FilePart, Opening},
    store_problem,
};
use crate::{engine::read_payloads, files::Part};

/// About how much is gathered before it is handed on.
const CHUNK_BYTES: usize = 256 << 10;

/// One namespace as of one moment.
pub trait Source {
    fn namespace(&self) -> &Name;
    fn moment(&self) -> Moment;
    fn next_stretch(&mut self) -> Result<Option<Stretch>>;
    /// Where the stretches' payloads are.
    fn log(&self) -> &dyn Log;
}

/// Hands the export to `send` in chunks. Without a `shelf` it leaves out the files.
pub fn export(source: &mut impl Source, shelf: Option<&Shelf>, send: impl FnMut(Vec<u8>) -> Result<()>) -> Result<()> {
    let mut output = Output { lines: Vec::new(), digest: Sha256::new(), send };
    let opening = Opening { anteroom_export: FORMAT, namespace: source.namespace().clone(), moment: source.moment() };
    output.write(&opening)?;
    while let Some(mut stretch) = source.next_stretch()? {
        let mut notable = Vec::new();
        while let Some(portion) = stretch.next_portion() {
            let parts: Vec<_> = portion.blobs.iter().map(|blob| blob.range()).collect();
            let payloads = read_payloads(source.log(), &parts).map_err(store_problem)?;
            portion.write(payloads, &mut output.lines, |record| {
                notable.extend((record.is_damaged || record.files.is_some()).then_some(record));
            });
            output.send_if_full()?;
        }
        // Files may take long, and until here the cleaner could delete no payload.
        drop(stretch);
        for record in notable {
            if record.is_damaged {
                output.damage(format!("{} {}: a payload fails its checksum", record.table, record.id))?;
            }
            if let Some((shelf, files)) = shelf.zip(record.files) {
                output.files(shelf, record.id, &files)?;
            }
        }
    }
    output.close()
}

struct Output<F> {
    lines: Vec<u8>,
    digest: Sha256,
    send: F,
}

impl<F: FnMut(Vec<u8>) -> Result<()>> Output<F> {
    fn write(&mut self, line: &impl serde::Serialize) -> Result<()> {
        format::write(line, &mut self.lines);
        self.send_if_full()
    }

    fn send_if_full(&mut self) -> Result<()> {
        if self.lines.len() < CHUNK_BYTES {
            return Ok(());
        }
        self.digest.update(&self.lines);
        (self.send)(std::mem::take(&mut self.lines))
    }

    /// What is lost already must not stand in the way of saving the rest.
    fn damage(&mut self, what: String) -> Result<()> {
        self.write(&Damage { damage: what.into() })
    }

    fn files(&mut self, shelf: &Shelf, id: Id, kept: &KeptFiles) -> Result<()> {
        // An unfinished conversion starts again, and makes its files anew.
        for part in Part::KEPT.into_iter().filter(|part| kept.has_preview || *part == Part::Original) {
            // Left out, since an import would give it a checksum that fits.
            if part != Part::Original && shelf.is_damaged(id, part, &kept.sha256)? {
                self.damage(format!("documents {id}: the file `{part}` fails its checksum"))?;
                continue;
            }
            let (file, mut digest) = (format!("{id}/{part}"), (part == Part::Original).then(Sha256::new));
            let exists = shelf.read(id, part, |size, offset, bytes| {
                digest.iter_mut().for_each(|digest| digest.update(bytes));
                self.write(&FilePart { file: &file, size, offset, base64: &STANDARD.encode(bytes) })
            })?;
            if !exists {
                self.damage(format!("documents {id}: the file `{part}` is missing"))?;
            } else if digest.is_some_and(|digest| hex::encode(digest.finalize()) != kept.sha256) {
                self.damage(format!("documents {id}: the file `{part}` is not what was uploaded"))?;
            }
        }
        Ok(())
    }

    fn close(mut self) -> Result<()> {
        self.digest.update(&self.lines);
        format::write(&Closing { sha256: hex::encode(self.digest.finalize()) }, &mut self.lines);
        (self.send)(self.lines)
    }
}
