//! What a pool puts in queues and mailboxes.

use serde::{Deserialize, Serialize};

use super::{EndReason, ResourceState, TicketState};
use crate::{Id, Json, Name, Tag};

/// The `data` of a `ticket.STATE` event.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TicketEvent {
    pub id: Id,
    pub pool: Name,
    pub state: TicketState,
    pub user: Option<Tag>,
    pub key: Option<Tag>,
    pub resources: Vec<Name>,
    pub reason: Option<EndReason>,
}

/// The `data` of a `resource.disabled` event.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ResourceEvent {
    pub pool: Name,
    pub name: Name,
    pub state: ResourceState,
    /// The clean-up that did not succeed.
    pub job: Id,
}

/// The payload of a clean-up job.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CleanupJob {
    pub pool: Name,
    pub resource: Name,
    pub data: Option<Json>,
    /// The ticket whose hold has ended, and why.
    pub ticket: Id,
    pub reason: EndReason,
}
