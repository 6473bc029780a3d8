//! The one record of a namespace's document settings, and the queue that its conversions wait in.

use anteroom_api::{Duration, Id, Name};
use minicbor::{Decode, Encode};
use serde::{Deserialize, Serialize};

use crate::{
    base::{Record, Step},
    queues::own,
    state::State,
};

pub const TIMEOUT: Duration = Duration::secs(60);
pub const TIMEOUT_PER_MIB: Duration = Duration::secs(10);
pub const MAX_ATTEMPTS: u16 = 3;

/// The other settings are the queue's own.
#[derive(Encode, Decode, Serialize, Deserialize)]
pub struct DocumentSettings {
    #[n(0)]
    pub queue: Id,
    #[n(1)]
    pub timeout_per_mib: Option<Duration>,
}

impl Record for DocumentSettings {
    type Index = Option<Id>;

    fn file(&self, id: Id, only: &mut Option<Id>, member: bool) {
        *only = member.then_some(id);
    }
}

pub fn queue_name() -> Name {
    "documents".parse().expect("it is a valid name")
}

/// There is no record until the first upload or change.
pub fn find(state: &State) -> Option<&DocumentSettings> {
    state.document_settings.index().map(|id| &state.document_settings[id])
}

pub fn ensure(state: &mut State, step: &mut Step) -> Id {
    let existing = *state.document_settings.index();
    existing.unwrap_or_else(|| {
        let settings = own::Settings { timeout: Some(TIMEOUT), max_attempts: Some(MAX_ATTEMPTS), ..Default::default() };
        let queue = own::create(state, queue_name(), settings, step);
        step.meters.conversions = Some(queue);
        state.document_settings.insert(DocumentSettings { queue, timeout_per_mib: None }, step)
    })
}

impl DocumentSettings {
    /// The time limit for a file of `size` bytes.
    pub fn limit(&self, state: &State, size: u64) -> Duration {
        let per_mib = u128::from(self.timeout_per_mib.unwrap_or(TIMEOUT_PER_MIB).millis());
        let millis =
            u128::from(state.queues[self.queue].settings.timeout().millis()) + ((per_mib * u128::from(size)) >> 20);
        Duration::from_millis(millis.min(Duration::MAX.millis().into()) as u64)
    }
}
