//! The job record. A plain waiting job is one row with nothing on the heap, since there may be tens of millions.

use std::{ops::Deref, sync::Arc};

use anteroom_api::{Duration, Id, Json, Tag, Timestamp, queues::JobState};
use minicbor::{Decode, Decoder, Encode, Encoder, decode, encode};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{book::Books, life};
use crate::{
    base::{Clock, Due, EndTime, Owner, Record, Steady, Step, made_at, meters::Event},
    log::Blob,
    state::State,
    subject::Subject,
};

#[skip_serializing_none]
#[derive(Encode, Decode, Serialize, Deserialize)]
pub struct Job {
    #[n(0)]
    pub class: SharedClass,
    #[n(1)]
    pub due: Timestamp,
    #[n(2)]
    pub payload: Blob,
    #[n(3)]
    pub stage: Stage,
    /// Attempts begun.
    #[n(4)]
    pub attempt: u16,
    /// Leases lost.
    #[n(5)]
    pub losses: u8,
    /// The secret of the latest lease. It outlasts the attempt, so that a repeated call is recognised.
    #[n(6)]
    pub lease: u64,
    /// How that lease ended, unless it is still held.
    #[n(7)]
    pub lease_end: Option<LeaseEnd>,
    #[n(8)]
    pub extra: Option<Box<Extra>>,
}

/// What jobs that are put together mostly have in common.
#[skip_serializing_none]
#[derive(Clone, Default, PartialEq, Eq, Hash, Encode, Decode, Serialize, Deserialize)]
pub struct Class {
    #[n(0)]
    pub queue: Id,
    #[n(1)]
    pub priority: i32,
    #[n(2)]
    pub is_event: bool,
    #[n(3)]
    pub user: Option<Tag>,
    #[n(4)]
    pub group: Option<Tag>,
    #[n(5)]
    pub timeout: Option<Duration>,
    #[n(6)]
    pub max_attempts: Option<u16>,
}

/// What few jobs have.
#[skip_serializing_none]
#[derive(Default, Encode, Decode, Serialize, Deserialize)]
pub struct Extra {
    #[n(0)]
    pub errors: Vec<Error>,
    #[n(1)]
    pub key: Option<Tag>,
    #[n(2)]
    pub order_key: Option<Tag>,
    #[n(3)]
    pub progress: Option<Json>,
    #[n(4)]
    pub source: Option<Json>,
    #[n(5)]
    pub owner: Option<Owner>,
    /// Its owner keeps it from workers, since another job must end first.
    #[n(6)]
    pub is_held: bool,
    /// Its owner has let the running attempt finish, but wants no other.
    #[n(7)]
    pub is_last_attempt: bool,
}

#[derive(Encode, Decode, Serialize, Deserialize)]
pub struct Error {
    #[n(0)]
    pub attempt: u16,
    #[n(1)]
    pub at: Timestamp,
    /// A JSON string.
    #[n(2)]
    pub text: Blob,
}

#[derive(Encode, Decode, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// Becomes `Ready` at the due time without being saved again.
    #[n(0)]
    Scheduled,
    #[n(1)]
    Ready,
    #[n(2)]
    Running(#[n(0)] Box<Run>),
    #[n(3)]
    Ended(#[n(0)] Box<End>),
}

#[skip_serializing_none]
#[derive(Encode, Decode, Serialize, Deserialize)]
pub struct Run {
    #[n(0)]
    pub started_at: Timestamp,
    #[n(1)]
    pub timeout_at: Steady,
    /// Held by this process itself, so a restart hands it back.
    #[n(2)]
    pub is_own: bool,
    /// How often the worker promised a heartbeat.
    #[n(3)]
    pub lease: Option<Duration>,
    /// When the lease runs out. Heartbeats are not stored.
    #[cbor(skip)]
    #[serde(skip)]
    pub expires_at: Steady,
    /// On the steady clock. Unknown after a restart.
    #[cbor(skip)]
    #[serde(skip)]
    pub started_micros: Option<i64>,
}

#[skip_serializing_none]
#[derive(Encode, Decode, Serialize, Deserialize)]
pub struct End {
    #[n(0)]
    pub state: JobState,
    #[n(1)]
    pub at: EndTime,
    #[n(2)]
    pub result: Option<Blob>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Encode, Decode, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cbor(index_only)]
pub enum LeaseEnd {
    #[n(0)]
    Completed,
    #[n(1)]
    Failed,
    #[n(2)]
    Released,
    #[n(3)]
    Lost,
    #[n(4)]
    TimedOut,
    #[n(5)]
    Cancelled,
}

impl Run {
    /// Starts a fresh lease period.
    pub fn renew(&mut self, now: Steady) {
        self.expires_at = self.lease.map_or(self.timeout_at, |lease| self.timeout_at.min(now + lease));
    }
}

impl Job {
    /// A job that was put with a time in the past has not waited since then.
    pub fn ready_since(&self, id: Id) -> Timestamp {
        self.due.max(made_at(id))
    }

    pub fn state(&self) -> JobState {
        match &self.stage {
            Stage::Scheduled => JobState::Scheduled,
            Stage::Ready => JobState::Ready,
            Stage::Running(_) => JobState::Running,
            Stage::Ended(end) => end.state,
        }
    }

    pub fn run(&self) -> Option<&Run> {
        if let Stage::Running(run) = &self.stage { Some(run) } else { None }
    }

    pub fn end(&self) -> Option<&End> {
        if let Stage::Ended(end) = &self.stage { Some(end) } else { None }
    }

    pub fn key(&self) -> Option<&Tag> {
        self.extra.as_ref()?.key.as_ref()
    }

    pub fn order_key(&self) -> Option<&Tag> {
        self.extra.as_ref()?.order_key.as_ref()
    }

    pub fn owner(&self) -> Option<Owner> {
        self.extra.as_ref()?.owner
    }

    pub fn source(&self) -> Option<&Json> {
        self.extra.as_ref()?.source.as_ref()
    }

    pub fn is_held(&self) -> bool {
        self.extra.as_ref().is_some_and(|extra| extra.is_held)
    }

    pub fn was_handed_out(&self) -> bool {
        self.lease != 0
    }

    /// Whether one more lost lease would make it dead.
    pub fn is_suspect(&self) -> bool {
        self.losses + 1 >= life::MAX_LOSSES
    }

    pub fn errors(&self) -> &[Error] {
        self.extra.as_ref().map_or(&[], |extra| &extra.errors)
    }

    /// Puts the job in line for `due`.
    pub fn wait_until(&mut self, due: Timestamp, now: Timestamp) {
        self.due = due;
        self.stage = if due <= now { Stage::Ready } else { Stage::Scheduled };
    }
}

impl Record for Job {
    type Index = Books;

    fn file(&self, id: Id, books: &mut Books, member: bool) {
        if self.class.group.is_some() || self.key().is_some() {
            books.open(self.class.queue).file(id, self, member);
        }
    }

    fn index(&self, id: Id, books: &mut Books, member: bool, clock: &Clock) {
        books.open(self.class.queue).index(id, self, member, clock.steady_micros());
    }

    fn state_number(&self) -> usize {
        self.state() as usize
    }

    fn event(&self, id: Id, before: Option<usize>, clock: &Clock) -> Option<Event> {
        let Some(before) = before else { return Some(Event::Arrived) };
        let has_failed = matches!(self.lease_end, Some(LeaseEnd::Failed | LeaseEnd::Lost | LeaseEnd::TimedOut));
        match self.state() {
            JobState::Running => Some(Event::Started { waited: clock.wall().since(self.ready_since(id)) }),
            JobState::Done => Some(Event::Succeeded),
            _ => (before == JobState::Running as usize && has_failed).then_some(Event::Failed),
        }
    }

    fn deadline(&self) -> Option<Due> {
        self.run().map(|run| Due::Steady(run.expires_at))
    }

    fn on_deadline(state: &mut State, id: Id, step: &mut Step) {
        life::expire(state, id, step);
    }

    fn on_damage(state: &mut State, id: Id, blob: Blob, step: &mut Step) {
        life::condemn(state, id, blob, step);
    }

    fn subject(&self, _: Id) -> Option<Subject> {
        Some(Subject::Queue(self.class.queue))
    }

    fn retired_at(&self) -> Option<Steady> {
        self.end().filter(|end| end.state != JobState::Dead).map(|end| end.at.steady())
    }

    fn blobs(&mut self, visit: &mut impl FnMut(&mut Blob)) {
        visit(&mut self.payload);
        if let Stage::Ended(end) = &mut self.stage {
            end.result.iter_mut().for_each(&mut *visit);
        }
        self.extra.iter_mut().flat_map(|extra| &mut extra.errors).for_each(|error| visit(&mut error.text));
    }

    fn share(&mut self, books: &mut Books) {
        self.class = books.share(&self.class);
        self.extra.iter_mut().for_each(|extra| extra.errors.shrink_to_fit());
    }

    fn revive(&mut self, clock: &Clock) {
        match &mut self.stage {
            Stage::Scheduled => self.wait_until(self.due, clock.wall()),
            // Its deadline is due at once, and `life::expire` hands it back.
            Stage::Running(run) if run.is_own => {}
            Stage::Running(run) => run.renew(clock.steady()),
            Stage::Ready | Stage::Ended(_) => {}
        }
    }

    fn weight(&self) -> usize {
        let text = |value: &Option<Json>| value.as_ref().map_or(0, |value| value.as_str().len());
        let extra = self.extra.as_ref().map_or(0, |extra| {
            let keys =
                extra.key.iter().map(|key| 80 + key.len()).chain(extra.order_key.iter().map(|key| 300 + key.len()));
            size_of::<Extra>()
                + keys.sum::<usize>()
                + 32 * extra.errors.len()
                + text(&extra.progress)
                + text(&extra.source)
        });
        let stage = if matches!(self.stage, Stage::Scheduled | Stage::Ready) { 28 } else { 80 };
        stage + extra + self.class.group.as_ref().map_or(0, |group| 24 + group.len())
    }

    fn index_weight(books: &Books) -> usize {
        books.weight
    }
}

/// A [`Class`] that many jobs point to. Each stores it in full.
#[derive(Clone)]
pub struct SharedClass(pub Arc<Class>);

impl Deref for SharedClass {
    type Target = Class;

    fn deref(&self) -> &Class {
        &self.0
    }
}

impl<C> Encode<C> for SharedClass {
    fn encode<W: encode::Write>(&self, to: &mut Encoder<W>, context: &mut C) -> Result<(), encode::Error<W::Error>> {
        self.0.encode(to, context)
    }
}

impl<C> Decode<'_, C> for SharedClass {
    fn decode(from: &mut Decoder<'_>, context: &mut C) -> Result<Self, decode::Error> {
        Class::decode(from, context).map(|class| Self(Arc::new(class)))
    }
}

impl Serialize for SharedClass {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Class::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for SharedClass {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Class::deserialize(deserializer).map(|class| Self(Arc::new(class)))
    }
}
