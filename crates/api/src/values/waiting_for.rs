//! Why something still waits.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::text::display_as_word;
use crate::{Id, Timestamp};

/// What has to happen next. It is worked out on reading, and a change of it alone does not change `version`.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct WaitingFor {
    pub code: WaitCode,
    /// The same for a person. Its wording may change.
    pub sentence: String,
    /// When this cause ends by itself, if that is known.
    pub until: Option<Timestamp>,
    /// The job or message that has to end first.
    pub behind: Option<Id>,
}

impl WaitingFor {
    /// Boxed, since most answers have none and a batch should not pay for the room.
    pub fn new(code: WaitCode, sentence: impl Into<String>) -> Box<Self> {
        Box::new(Self { code, sentence: sentence.into(), until: None, behind: None })
    }

    pub fn until(mut self: Box<Self>, time: Timestamp) -> Box<Self> {
        self.until = Some(time);
        self
    }

    pub fn behind(mut self: Box<Self>, other: Id) -> Box<Self> {
        self.behind = Some(other);
        self
    }
}

/// The stable cause of a wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WaitCode {
    /// Its time has not come.
    DueTime,
    /// The last attempt or delivery failed, and the next is not yet due.
    Backoff,
    /// Its queue is paused.
    Paused,
    /// An earlier job of its schedule has not ended.
    EarlierStep,
    /// Another job with its order key goes first.
    OrderKey,
    /// The queue runs as many jobs as it may.
    Concurrency,
    /// Its group runs as many jobs as it may.
    GroupConcurrency,
    /// The queue has handed out as many jobs as its rate allows.
    RateLimit,
    /// It may be what kills its workers, and another such job goes first.
    RunsAlone,
    /// Nobody is taking jobs from its queue.
    NoWorker,
    /// There are workers, and they have other jobs.
    WorkersBusy,
    /// Its mailbox has no reader now.
    ReaderOffline,
    /// The reader has not acknowledged an earlier message.
    EarlierMessage,
    /// The reader is online, and has not asked for it yet.
    NextPoll,
    /// It was handed out, and is not yet acknowledged.
    Acknowledgement,
    /// Its client has fallen silent, so it is passed over.
    ClientSilent,
    /// Too few of the resources in service fit it.
    NothingFits,
    /// Its user holds as many resources as one may.
    PerUser,
    /// What is free is kept for an earlier request for several resources.
    EarlierTicket,
    /// A resource for it is being cleaned.
    Cleanup,
    /// The resources that fit it are taken.
    ResourcesTaken,
    /// It has an offer, which a person must take.
    Confirmation,
    /// A code from a newer server.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}
display_as_word!(WaitCode);
