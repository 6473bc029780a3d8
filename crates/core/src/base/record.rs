//! What a kind of record says about itself. Its table does the rest.

use anteroom_api::{Id, Timestamp};
use minicbor::{Decode, Encode};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Due, Result, Steady, Step, clock::Clock, meters::Event};
use crate::{log::Blob, state::State, subject::Subject};

/// A kind of record, by the number that it is stored under. Numbers are never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Encode, Decode, Serialize, Deserialize)]
#[cbor(transparent)]
pub struct Kind(pub u8);

/// A record on whose behalf a job or message was put, and which hears when that has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize, Deserialize)]
pub struct Owner {
    #[n(0)]
    pub kind: Kind,
    #[n(1)]
    pub id: Id,
}

/// When a record ended: a fact for its readers, and the start of its retention.
#[derive(Clone, Copy, Debug, Encode, Decode, Serialize, Deserialize)]
pub struct EndTime {
    #[n(0)]
    pub wall: Timestamp,
    /// The steady moment is the wall time less this, which is mostly 0 and so takes one byte.
    #[n(1)]
    #[serde(deserialize_with = "super::clock::read_millis")]
    skew: i64,
}

impl EndTime {
    pub fn now(clock: &Clock) -> Self {
        let skew = clock.shown(clock.steady()).0 - clock.steady().0;
        Self { wall: clock.wall(), skew }
    }

    pub fn steady(self) -> Steady {
        Steady(self.wall.0 - self.skew)
    }
}

/// The end of a job or message, as its [`Owner`] hears of it.
#[derive(Clone, Copy, Debug)]
pub struct News {
    pub of: Id,
    /// Done or acknowledged, as opposed to any other end.
    pub succeeded: bool,
    /// Whether a worker or reader was ever given it.
    pub handed_out: bool,
}

/// The files of a document that cannot be made again by themselves.
pub struct KeptFiles {
    /// Of the original, in hexadecimal.
    pub sha256: String,
    pub has_preview: bool,
}

/// Stored fields are numbered, and a number is never reused. Fields that are not stored are set again by `revive`.
/// Exports name the same fields, so each that CBOR skips, serde skips too.
///
/// Everything else here must follow from the record's own fields: that is what keeps indexes, deadlines and history
/// right after any change, and the same after a restart.
pub trait Record: Encode<()> + for<'a> Decode<'a, ()> + Serialize + DeserializeOwned + Send + Sized + 'static {
    type Index: Default + Send;

    /// Adds the record to the indexes of fields that never change, or with `member` false takes it out.
    fn file(&self, _id: Id, _index: &mut Self::Index, _member: bool) {}

    /// The same for the other indexes. Every change takes the record out before, and adds it after.
    fn index(&self, _id: Id, _index: &mut Self::Index, _member: bool, _clock: &Clock) {}

    /// The number of its state, below 8. The table counts its records by it.
    fn state_number(&self) -> usize {
        0
    }

    /// What the meters count for its coming to its present state, from the state numbered `before` or as a new record.
    fn event(&self, _id: Id, _before: Option<usize>, _clock: &Clock) -> Option<Event> {
        None
    }

    /// When `on_deadline` is to run.
    fn deadline(&self) -> Option<Due> {
        None
    }

    fn on_deadline(_state: &mut State, _id: Id, _step: &mut Step) {}

    /// Hears that a job or message which this record owns has ended. The record itself may be gone.
    fn on_news(_state: &mut State, _id: Id, _news: News, _step: &mut Step) {}

    /// Hears that a dead job which this record owns is about to be revived, and may forbid it.
    fn on_revival(_state: &mut State, _id: Id, _job: Id, _step: &mut Step) -> Result<()> {
        Ok(())
    }

    /// The job for which this record holds back the others that it owns.
    fn first_job(&self) -> Option<Id> {
        None
    }

    /// Hears that one of the record's payloads failed its checksum.
    fn on_damage(_state: &mut State, _id: Id, _blob: Blob, _step: &mut Step) {}

    /// What is tended after each change of this record.
    fn subject(&self, _id: Id) -> Option<Subject> {
        None
    }

    /// When the record became part of its subject's history, from where it is trimmed in time.
    fn retired_at(&self) -> Option<Steady> {
        None
    }

    /// Visits the payloads that the record keeps alive.
    fn blobs(&mut self, _visit: &mut impl FnMut(&mut Blob)) {}

    /// The files that are stored under the record's id, and that an export must carry.
    fn files(&self) -> Option<KeptFiles> {
        None
    }

    /// Lets a record that was just read share its memory with others like it.
    fn share(&mut self, _index: &mut Self::Index) {}

    /// Sets the fields that are not stored, once the whole log is read.
    fn revive(&mut self, _clock: &Clock) {}

    /// About how much memory the record takes outside its row, index entries included.
    fn weight(&self) -> usize {
        200
    }

    /// About how much memory the index takes that belongs to no single record.
    fn index_weight(_index: &Self::Index) -> usize {
        0
    }
}
