//! Documents, as they are read.

use std::{fmt, str::FromStr};

use minicbor::{Decode, Encode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::FileName;
use crate::{
    Cursor, Id, Json, Name, Tag, Timestamp, Version, WaitingFor,
    values::text::{display_as_word, text_value},
};

const MAX_PASSWORD_BYTES: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DocumentState {
    Queued,
    Converting,
    Ready,
    Failed,
}
display_as_word!(DocumentState, ConversionErrorCode);

impl DocumentState {
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Ready | Self::Failed)
    }
}

/// A document. Of another user's document, met through its `key`, only `id` and `state` are shown.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Document {
    pub id: Id,
    pub state: DocumentState,
    pub version: Option<Version>,
    pub name: Option<FileName>,
    /// Bytes of the original.
    pub size: Option<u64>,
    /// Of the original, in hexadecimal.
    pub sha256: Option<String>,
    pub group: Option<Name>,
    pub owner: Option<Tag>,
    /// The user of the token that uploaded it.
    pub user: Option<Tag>,
    pub key: Option<Tag>,
    #[serde(default)]
    pub data: Json,
    /// Attempts begun since it was uploaded or last retried.
    pub attempt: Option<u16>,
    /// An estimate of the documents that go first. Null unless it is queued, and in lists.
    #[serialize_always]
    pub ahead: Option<u64>,
    /// From recent conversions. Null until there are some, and in lists.
    #[serialize_always]
    pub estimated_start: Option<Timestamp>,
    /// Why it is still queued.
    pub waiting_for: Option<Box<WaitingFor>>,
    /// What the content turned out to be, such as `docx`. Only once it is ready.
    pub format: Option<String>,
    /// Null until it is ready.
    #[serialize_always]
    pub pages: Option<u32>,
    /// How many pages can be read now. The first page of a large document comes before the rest.
    pub pages_ready: u32,
    /// The address of its viewer, without a token. Null until it is ready.
    #[serialize_always]
    pub preview_url: Option<String>,
    /// Null unless it has failed.
    #[serialize_always]
    pub error: Option<ConversionError>,
    pub uploaded_at: Option<Timestamp>,
    /// When it became ready or failed.
    pub ended_at: Option<Timestamp>,
    /// Whether the token that asks may read the original.
    pub may_download: bool,
    /// Whether it may retry and delete the document. A password from any other token opens it for that token alone.
    pub may_retry: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Encode, Decode)]
pub struct ConversionError {
    #[n(0)]
    pub code: ConversionErrorCode,
    #[n(1)]
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Encode, Decode)]
#[serde(rename_all = "snake_case")]
#[cbor(index_only)]
pub enum ConversionErrorCode {
    /// The content is of no format that has a preview.
    #[n(0)]
    Unsupported,
    /// It is encrypted: retry it with its password.
    #[n(1)]
    Password,
    /// It cannot be read, or it crashed the converter at every attempt.
    #[n(2)]
    Corrupt,
    /// Its last attempt ran past the time limit.
    #[n(3)]
    Timeout,
    /// It would take too much memory.
    #[n(4)]
    TooLarge,
    /// The server lacks LibreOffice. The document is converted at the next start that has it.
    #[n(5)]
    NoConverter,
    /// The server could not read the file or store its preview. It is tried again at the next start.
    #[n(6)]
    Storage,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DocumentFilter {
    pub state: Option<DocumentState>,
    pub group: Option<Name>,
    pub owner: Option<Tag>,
    pub key: Option<Tag>,
    /// List the newest first.
    pub newest_first: Option<bool>,
    /// The `next` of the page before.
    pub cursor: Option<Cursor>,
    /// At most this many items: 1 to 1,000, by default 100.
    #[schemars(range(min = 1, max = crate::MAX_BATCH))]
    pub limit: Option<u32>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DocumentRetry {
    /// Opens an encrypted document. It is never stored, so a restart before the conversion forgets it. From a
    /// token that may only view or read the document, it opens the preview for that token alone.
    pub password: Option<Password>,
}

/// The password of an encrypted document. Debug output and errors never show it.
#[derive(Clone, PartialEq, Eq)]
pub struct Password(String);
text_value!(Password, "a password of 1 to 1,024 bytes", {"minLength": 1, "writeOnly": true}, |password, serializer| {
    serializer.serialize_str(password.reveal())
});

impl Password {
    pub fn reveal(&self) -> &str {
        &self.0
    }
}

impl FromStr for Password {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.is_empty() || text.len() > MAX_PASSWORD_BYTES {
            return Err(format!("it has {} bytes; 1 to {MAX_PASSWORD_BYTES} are allowed", text.len()));
        }
        if text.contains('\0') {
            return Err("it has a NUL character, which is not allowed".to_owned());
        }
        Ok(Self(text.to_owned()))
    }
}

impl fmt::Debug for Password {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Password(..)")
    }
}

/// The `data` of `document.ready` and `document.failed` events.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DocumentEvent {
    pub id: Id,
    pub state: DocumentState,
    pub group: Name,
    pub owner: Option<Tag>,
    pub key: Option<Tag>,
    /// The upload's own `data`.
    pub data: Option<Json>,
    pub pages: Option<u32>,
    pub preview_url: Option<String>,
    pub error: Option<ConversionError>,
}
