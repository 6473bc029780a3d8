//! Reads an export as its bytes arrive, and tells whether it is whole.

use std::io::{BufRead, BufReader, Read};

use anteroom_api::{Code, Name, Problem, Timestamp};
use anteroom_core::Moment;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{
    Result,
    format::{Closing, Damage, FORMAT, FilePart, Opening},
};

/// A foreign file may have no line break at all.
const MAX_OPENING_BYTES: usize = 4 << 10;
const MAX_LINE_BYTES: usize = 1 << 30;
const MAX_DAMAGE_LISTED: usize = 100;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// What an export holds, as far as it has been read.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    pub namespace: Name,
    pub taken_at: Timestamp,
    pub records: u64,
    /// How many records the first line announced.
    #[serde(skip)]
    pub expected: u64,
    pub files: u64,
    pub bytes: u64,
    /// How many payloads and files had been lost before the export was made.
    pub damaged: u64,
    /// The first of those.
    pub damage: Vec<String>,
    /// Empty until the last line.
    pub sha256: String,
}

pub(super) enum Line<'a> {
    Opening(Moment),
    Record(&'a [u8]),
    File(FilePart<'a>),
}

/// Takes a line. An error with [`Code::Invalid`] completes the sentence "line 7 ...".
type Take<'a> = dyn FnMut(Line<'_>) -> Result<()> + 'a;

/// Is fed an export in pieces of any size.
#[derive(Default)]
pub struct Reader {
    /// A line whose end has yet to come.
    partial: Vec<u8>,
    lines: u64,
    digest: Sha256,
    summary: Option<Summary>,
}

pub(super) fn invalid(why: impl Into<String>) -> Problem {
    Problem::new(Code::Invalid, why)
}

fn foreign() -> Problem {
    invalid(r#"this is not an Anteroom export, whose first line starts with {"anteroom_export":"#)
}

fn parse<'a, T: Deserialize<'a>>(line: &'a [u8]) -> Result<T> {
    serde_json::from_slice(line).map_err(|error| invalid(format!("cannot be read: {error}")))
}

impl Reader {
    /// `None` until the first line has been read.
    pub fn summary(&self) -> Option<&Summary> {
        self.summary.as_ref()
    }

    /// Checks the next bytes, without looking into records.
    pub fn check(&mut self, bytes: &[u8]) -> Result<()> {
        self.feed(bytes, &mut |_| Ok(()))
    }

    pub(super) fn feed(&mut self, mut bytes: &[u8], take: &mut Take<'_>) -> Result<()> {
        while let Some(end) = memchr::memchr(b'\n', bytes) {
            if self.partial.is_empty() {
                self.line(&bytes[..end], take)?;
            } else {
                let mut line = std::mem::take(&mut self.partial);
                line.extend_from_slice(&bytes[..end]);
                self.line(&line, take)?;
            }
            bytes = &bytes[end + 1..];
        }
        self.partial.extend_from_slice(bytes);
        match self.summary {
            None if self.partial.len() > MAX_OPENING_BYTES => Err(foreign()),
            _ if self.partial.len() > MAX_LINE_BYTES => Err(invalid(format!("line {} is over 1 GiB", self.lines + 1))),
            _ => Ok(()),
        }
    }

    /// Refuses an export that has not come to its end.
    pub fn finish(mut self) -> Result<Summary> {
        let (rest, whole_lines) = (std::mem::take(&mut self.partial), self.lines);
        let is_closed = |summary: &Summary| !summary.sha256.is_empty();
        let was_closed = self.summary.as_ref().is_some_and(is_closed);
        // Only the closing line may lack its line break.
        if was_closed || self.summary.is_none() || parse::<Closing>(&rest).is_ok() {
            self.line(&rest, &mut |_| Ok(()))?;
        }
        let summary = self.summary.ok_or_else(|| invalid("this is empty, and so is not an Anteroom export"))?;
        if !is_closed(&summary) {
            let Summary { records, expected, .. } = summary;
            return Err(invalid(format!(
                "the export is cut short: it ends after line {whole_lines}, with {records} of {expected} records and \
                 without its closing line"
            )));
        }
        Ok(summary)
    }

    /// What an editor or a transfer as text does between the lines makes no difference.
    fn line(&mut self, line: &[u8], take: &mut Take<'_>) -> Result<()> {
        self.lines += 1;
        let line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line).trim_ascii();
        if line.is_empty() {
            return Ok(());
        }
        if self.summary.is_none() && !line.starts_with(br#"{"anteroom_export":"#) {
            return Err(foreign());
        }
        self.sort(line, take).map_err(|problem| match problem.code {
            Code::Invalid => invalid(format!("line {} {}", self.lines, problem.detail)),
            _ => problem,
        })?;
        self.digest.update(line);
        self.digest.update(b"\n");
        self.summary.iter_mut().for_each(|summary| summary.bytes += line.len() as u64 + 1);
        Ok(())
    }

    fn sort(&mut self, line: &[u8], take: &mut Take<'_>) -> Result<()> {
        let Some(summary) = &mut self.summary else { return take(Line::Opening(self.open(line)?)) };
        if !summary.sha256.is_empty() {
            Err(invalid("comes after the closing line; a file holds one export and nothing else"))
        } else if line.starts_with(br#"{"table":"#) {
            // Memory has been weighed for the announced number alone.
            if summary.records == summary.expected {
                return Err(invalid(format!("is one record more than the {} of the first line", summary.expected)));
            }
            summary.records += 1;
            take(Line::Record(line))
        } else if line.starts_with(br#"{"file":"#) {
            let part: FilePart<'_> = parse(line)?;
            summary.files += u64::from(part.offset == 0);
            take(Line::File(part))
        } else if line.starts_with(br#"{"damage":"#) {
            let Damage { damage } = parse(line)?;
            summary.damaged += 1;
            summary.damage.extend((summary.damage.len() < MAX_DAMAGE_LISTED).then(|| damage.into_owned()));
            Ok(())
        } else if line.starts_with(br#"{"sha256":"#) {
            let (Closing { sha256 }, Summary { records, expected, .. }) = (parse(line)?, &*summary);
            if records != expected {
                return Err(invalid(format!(
                    "closes the export after {records} records, but it should have {expected}"
                )));
            }
            if sha256 != hex::encode(self.digest.clone().finalize()) {
                return Err(invalid("has a checksum that does not match: the export has been damaged or changed"));
            }
            summary.sha256 = sha256;
            Ok(())
        } else {
            Err(invalid("is no line of an export: the file has been damaged or changed"))
        }
    }

    fn open(&mut self, line: &[u8]) -> Result<Moment> {
        #[derive(Deserialize)]
        struct Format {
            anteroom_export: u32,
        }
        let Format { anteroom_export: found } = parse(line)?;
        if found != FORMAT {
            return Err(invalid(format!("has format {found}, from another Anteroom; this one reads format {FORMAT}")));
        }
        let Opening { namespace, moment, .. } = parse(line)?;
        self.summary = Some(Summary {
            namespace,
            taken_at: moment.taken_at,
            records: 0,
            expected: moment.records,
            files: 0,
            bytes: 0,
            damaged: 0,
            damage: Vec::new(),
            sha256: String::new(),
        });
        Ok(moment)
    }
}

/// Hands all of `input` to `take`, a piece at a time.
pub fn read_all(input: impl Read, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
    let mut input = BufReader::with_capacity(256 << 10, input);
    loop {
        let bytes = input.fill_buf().map_err(|error| invalid(format!("this cannot be read: {error}")))?;
        let length = bytes.len();
        if length == 0 {
            return Ok(());
        }
        take(bytes)?;
        input.consume(length);
    }
}
