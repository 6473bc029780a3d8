//! Finding things.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{Cursor, Id, Name, Tag};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SearchQuery {
    /// An id, any part of a name, the start of a job's key, a group or a user, or a whole key of another kind.
    pub text: Tag,
    /// The `next` of the page before.
    pub cursor: Option<Cursor>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Found {
    pub kind: FoundKind,
    /// The name, key, group, user or id that matched.
    pub text: String,
    /// The queue, mailbox, pool or group of documents that it is in.
    pub within: Option<Name>,
    pub id: Option<Id>,
    pub state: Option<String>,
    /// How many jobs, tickets or documents a group, user or owner has.
    pub count: Option<u64>,
}

impl Found {
    pub fn new(kind: FoundKind, text: impl ToString) -> Self {
        Self { kind, text: text.to_string(), within: None, id: None, state: None, count: None }
    }

    pub fn record(self, id: Id, state: impl ToString) -> Self {
        Self { id: Some(id), state: Some(state.to_string()), ..self }
    }

    pub fn within(self, line: &Name) -> Self {
        Self { within: Some(line.clone()), ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FoundKind {
    Queue,
    Job,
    Group,
    Mailbox,
    Message,
    Pool,
    Resource,
    Ticket,
    User,
    Schedule,
    Document,
    DocumentGroup,
    DocumentOwner,
    Token,
}
