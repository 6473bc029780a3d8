//! What is said about a file as it is uploaded.

use std::{fmt, ops::Deref, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Document;
use crate::{
    Duration, Json, Name, Tag, Target,
    call::calls,
    values::text::{check_line, quoted, stored_as_text, text_value},
};

/// The group of a document that was uploaded without one.
const DEFAULT_GROUP: &str = "default";

/// File systems allow 255 characters, of up to four bytes each.
const MAX_NAME_BYTES: usize = 1024;

calls! {
    /// Upload a file, as the body or in a multipart form. The answer comes once it is safely stored, and its preview is
    /// made in the background.
    UploadDocument: POST "/v1/documents" () query(Upload) => Creates Document;
}

/// In a multipart form, each of these may also be a field of the form.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Upload {
    /// By default the form's file name, or `document`. The content decides the format, not the name.
    pub name: Option<FileName>,
    /// Decides who may see it: by default `default`.
    pub group: Option<Name>,
    /// Owners share converter time equally. By default the token's `user`.
    pub owner: Option<Tag>,
    /// A repeated key in a group answers the existing document, or 409 if the bytes differ.
    pub key: Option<Tag>,
    /// Kept with the document and sent with its events.
    pub data: Option<JsonText>,
    /// Gets `document.ready` and `document.failed` events.
    pub notify: Option<TargetText>,
    /// How long the answer may be held until the document is ready or has failed: by default 0, at most 120 s.
    pub wait: Option<Duration>,
}

impl Upload {
    pub fn group_or_default(&self) -> Name {
        self.group.clone().unwrap_or_else(|| DEFAULT_GROUP.parse().expect("it is a valid name"))
    }
}

/// What a file is called. It is only ever shown, and is never part of a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileName(String);
text_value!(FileName, "a file's name: 1 to 1,024 bytes without control characters", {"minLength": 1, "maxLength": 1024});
stored_as_text!(FileName);

impl Default for FileName {
    fn default() -> Self {
        Self("document".to_owned())
    }
}

impl FromStr for FileName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        check_line(text, MAX_NAME_BYTES)?;
        Ok(Self(text.to_owned()))
    }
}

impl Deref for FileName {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for FileName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// A JSON value where only text can stand.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JsonText(pub Json);
text_value!(JsonText, "any JSON value, written as text", {"contentMediaType": "application/json"});

impl FromStr for JsonText {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let hint = |why| format!(r#"{} is {why}; write a value such as {{"letter":7}} or "text""#, quoted(text));
        text.parse().map(Self).map_err(hint)
    }
}

impl fmt::Display for JsonText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A target where only text can stand. It has no `ttl`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TargetText(Target);
text_value!(TargetText, "`queue:NAME` or `mailbox:NAME`", {"pattern": "^(queue|mailbox):"});

impl TargetText {
    pub fn target(&self) -> &Target {
        &self.0
    }
}

impl FromStr for TargetText {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once(':') {
            Some(("queue", name)) => Ok(Self(Target::Queue(name.parse()?))),
            Some(("mailbox", name)) => Ok(Self(Target::Mailbox { name: name.parse()?, ttl: None })),
            _ => Err(format!("{} is not a target: write `queue:NAME` or `mailbox:NAME`", quoted(text))),
        }
    }
}

impl fmt::Display for TargetText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Target::Queue(name) => write!(f, "queue:{name}"),
            Target::Mailbox { name, .. } => write!(f, "mailbox:{name}"),
        }
    }
}
