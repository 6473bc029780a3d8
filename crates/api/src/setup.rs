//! Setting up many pools, queues, mailboxes and schedules at once.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::{
    Name, Pattern, call::calls, mailboxes::MailboxChanges, pools::PoolChanges, queues::QueueChanges,
    schedules::NewSchedule, values::text::display_as_word,
};

calls! {
    /// Make the PUT of each pool, queue, mailbox and schedule given, wholly or not at all. Answers what that changes.
    /// A schedule that is set up this way is remembered for good once it has ended, so that it never fires again.
    ApplySetup: PUT "/v1/setup" () query(Rehearsal) body(Setup) => Answers SetupChanges;
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rehearsal {
    /// Only check, and answer what would change.
    pub dry_run: Option<bool>,
}

/// The body of each PUT, by the name in its path. Up to 1,000 of each kind.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Setup {
    pub pools: BTreeMap<Name, PoolChanges>,
    pub queues: BTreeMap<Name, QueueChanges>,
    pub mailboxes: BTreeMap<Pattern, MailboxChanges>,
    pub schedules: BTreeMap<Name, NewSchedule>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct SetupChanges {
    pub changes: Vec<ObjectChange>,
    /// How many objects are as given already.
    pub unchanged: u32,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ObjectChange {
    pub kind: SetupKind,
    pub name: String,
    pub created: bool,
    pub settings: Vec<SettingChange>,
    /// A webhook secret that this call made. It is shown only now.
    pub secret: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SetupKind {
    Pools,
    Queues,
    Mailboxes,
    Schedules,
}
display_as_word!(SetupKind);

/// Values are text for people: JSON, or a remark in brackets for secrets and payloads. Null means not set.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SettingChange {
    pub field: String,
    pub from: Option<String>,
    pub to: Option<String>,
}
