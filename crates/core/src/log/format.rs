//! The bytes of a commit.
//!
//! ```text
//! commit    = format:u8  last_id:u64  payload_end:u64  skew_micros:i64  change*
//! change    = kind:u8  id:u64  version:u64  record:CBOR
//!           | kind+128:u8  id:u64                          (a tombstone)
//! ```
//!
//! Integers are little-endian. The commits of an import that has yet to end have 128 added to their format.

use anteroom_api::Id;

use crate::base::{Kind, Record};

const FORMAT: u8 = 1;
const PROVISIONAL: u8 = 128;
const TOMBSTONE: u8 = 128;

pub const HEADER_BYTES: usize = 25;
const CHANGE_HEAD_BYTES: usize = 17;

/// The counters as they stood after a commit, so that neither goes back when the records that used them are gone.
#[derive(Default)]
pub struct Header {
    pub last_id: u64,
    pub payload_end: u64,
    /// What turns the wall clock into the steady one.
    pub skew_micros: i64,
    /// Part of an import, which counts only once a commit follows that is not.
    pub is_provisional: bool,
}

impl Header {
    pub fn write(&self, commit: &mut [u8]) {
        commit[0] = if self.is_provisional { FORMAT | PROVISIONAL } else { FORMAT };
        commit[1..9].copy_from_slice(&self.last_id.to_le_bytes());
        commit[9..17].copy_from_slice(&self.payload_end.to_le_bytes());
        commit[17..HEADER_BYTES].copy_from_slice(&self.skew_micros.to_le_bytes());
    }
}

pub fn write_record(commit: &mut Vec<u8>, kind: Kind, id: Id, version: Id, record: &impl Record) {
    commit.push(kind.0);
    commit.extend(id.0.to_le_bytes());
    commit.extend(version.0.to_le_bytes());
    minicbor::encode(record, commit).expect("writing to memory cannot fail");
}

pub fn write_tombstone(commit: &mut Vec<u8>, kind: Kind, id: Id) {
    commit.push(kind.0 | TOMBSTONE);
    commit.extend(id.0.to_le_bytes());
}

/// Reads a commit. Its errors complete the sentence "commit 7 ...".
pub struct Reader<'a>(pub &'a [u8]);

impl Reader<'_> {
    fn take<const N: usize>(&mut self) -> Result<[u8; N], String> {
        let (bytes, rest) = self.0.split_first_chunk().ok_or("ends too early")?;
        self.0 = rest;
        Ok(*bytes)
    }

    fn number(&mut self) -> Result<u64, String> {
        self.take().map(u64::from_le_bytes)
    }

    pub fn header(&mut self) -> Result<Header, String> {
        match self.take()? {
            [format] if format & !PROVISIONAL == FORMAT => Ok(Header {
                last_id: self.number()?,
                payload_end: self.number()?,
                skew_micros: self.number()? as i64,
                is_provisional: format != FORMAT,
            }),
            [found] => Err(format!("has format {found}, from a newer Anteroom; this one reads format {FORMAT}")),
        }
    }

    /// The next change's kind and id, and unless it is a tombstone its version. Its record must then be read.
    pub fn change(&mut self) -> Result<Option<(Kind, Id, Option<Id>)>, String> {
        let Ok([tag]) = self.take() else { return Ok(None) };
        let id = Id(self.number()?);
        let version = (tag & TOMBSTONE == 0).then(|| self.number().map(Id)).transpose()?;
        Ok(Some((Kind(tag & !TOMBSTONE), id, version)))
    }

    /// A record, with the size of its whole change.
    pub fn record<R: Record>(&mut self) -> Result<(R, usize), String> {
        let mut decoder = minicbor::Decoder::new(self.0);
        let record = decoder.decode().map_err(|error| format!("holds a record that cannot be read: {error}"))?;
        self.0 = &self.0[decoder.position()..];
        Ok((record, CHANGE_HEAD_BYTES + decoder.position()))
    }
}
