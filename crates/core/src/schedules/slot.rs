//! A slot is one chance to fire: a step of a schedule, or a run of a recurring one.

use anteroom_api::{
    Duration, Id, Name, Target, Timestamp,
    schedules::{DEFAULT_STEP, StepState},
};
use minicbor::{Decode, Encode};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{log::Blob, state::State, targets};

#[skip_serializing_none]
#[derive(Clone, Encode, Decode, Serialize, Deserialize)]
pub struct Slot {
    #[n(0)]
    pub name: Name,
    #[n(1)]
    pub when: When,
    #[n(2)]
    pub due: Timestamp,
    #[n(3)]
    pub progress: Progress,
    #[n(4)]
    pub own: Option<Box<Own>>,
}

/// A step's time as the caller gave it.
#[derive(Clone, Copy, PartialEq, Eq, Encode, Decode, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum When {
    #[n(0)]
    At(#[n(0)] Timestamp),
    #[n(1)]
    After(#[n(0)] Duration),
}

/// What a step has in place of its schedule's.
#[skip_serializing_none]
#[derive(Clone, Encode, Decode, Serialize, Deserialize)]
pub struct Own {
    #[n(0)]
    pub payload: Option<Blob>,
    #[n(1)]
    pub target: Option<Target>,
}

#[derive(Clone, Encode, Decode, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Progress {
    #[n(0)]
    Waiting,
    #[n(1)]
    Fired(#[n(0)] Box<Firing>),
    /// Cancelled before it fired.
    #[n(2)]
    Dropped,
}

#[skip_serializing_none]
#[derive(Clone, Copy, Encode, Decode, Serialize, Deserialize)]
pub struct Firing {
    /// The job or message.
    #[n(0)]
    pub posted: Id,
    #[n(1)]
    pub is_job: bool,
    #[n(2)]
    pub at: Timestamp,
    #[n(3)]
    pub outcome: Option<Outcome>,
    /// Noted when the job or message ends, since it may be trimmed afterwards.
    #[n(4)]
    pub handed_out: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Encode, Decode, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cbor(index_only)]
pub enum Outcome {
    #[n(0)]
    Done,
    #[n(1)]
    Failed,
    #[n(2)]
    Cancelled,
}

impl Slot {
    /// A run of a recurring schedule.
    pub fn run(due: Timestamp) -> Self {
        Self { name: DEFAULT_STEP.clone(), when: When::At(due), due, progress: Progress::Waiting, own: None }
    }

    pub fn state(&self) -> StepState {
        match &self.progress {
            Progress::Waiting => StepState::Waiting,
            Progress::Dropped => StepState::Cancelled,
            Progress::Fired(firing) => match firing.outcome {
                None => StepState::Fired,
                Some(Outcome::Done) => StepState::Done,
                Some(Outcome::Failed) => StepState::Failed,
                Some(Outcome::Cancelled) => StepState::Cancelled,
            },
        }
    }

    pub fn is_waiting(&self) -> bool {
        matches!(self.progress, Progress::Waiting)
    }

    pub fn is_done(&self) -> bool {
        self.state() == StepState::Done
    }

    /// Whether a new definition that gives this time leaves the step's time as it is.
    pub fn keeps_time(&self, when: When) -> bool {
        when == self.when || (self.is_done() && when == When::At(self.due))
    }

    pub fn has_ended(&self) -> bool {
        !matches!(self.state(), StepState::Waiting | StepState::Fired)
    }

    pub fn firing(&self) -> Option<&Firing> {
        if let Progress::Fired(firing) = &self.progress { Some(firing) } else { None }
    }

    pub fn firing_mut(&mut self) -> Option<&mut Firing> {
        if let Progress::Fired(firing) = &mut self.progress { Some(firing) } else { None }
    }

    /// Its firing, while the job or message has not ended.
    pub fn unfinished(&self) -> Option<&Firing> {
        self.firing().filter(|firing| firing.outcome.is_none())
    }

    pub fn was_handed_out(&self, state: &State) -> bool {
        self.firing().is_some_and(|firing| firing.handed_out)
            || self.unfinished().is_some_and(|firing| targets::was_handed_out(state, firing.posted))
    }

    pub fn own_payload(&self) -> Option<Blob> {
        self.own.as_ref()?.payload
    }

    pub fn own_target(&self) -> Option<&Target> {
        self.own.as_ref()?.target.as_ref()
    }
}
