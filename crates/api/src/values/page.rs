//! Lists, a page at a time.

use std::{fmt, str::FromStr};

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::text::{quoted, text_value};
use crate::Problem;

/// One page of a list. It may be short, or even empty, before the end.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "{T}Page")]
pub struct Page<T> {
    pub items: Vec<T>,
    /// The `cursor` of the next page, or null at the end.
    pub next: Option<Cursor>,
}

/// Which page of a list to read.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Paging {
    /// The `next` of the page before.
    pub cursor: Option<Cursor>,
    /// At most this many items: 1 to 1,000, by default 100.
    #[schemars(range(min = 1, max = crate::MAX_BATCH))]
    pub limit: Option<u32>,
}

/// Where a list goes on. The empty string is its start.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cursor(String);
text_value!(Cursor, "the `next` of the page before", {});

impl Cursor {
    /// The place after the item with this key.
    pub fn after(key: &impl fmt::Display) -> Self {
        Self(key.to_string())
    }

    /// The key of the last item seen, if any.
    pub fn key<K: FromStr>(&self) -> Result<Option<K>, Problem> {
        let key = (!self.0.is_empty()).then(|| self.0.parse()).transpose();
        key.map_err(|_| Problem::invalid("cursor", "this cursor belongs to another list: use the `next` of this one"))
    }
}

impl FromStr for Cursor {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let key = URL_SAFE_NO_PAD.decode(text).ok().and_then(|bytes| String::from_utf8(bytes).ok());
        key.map(Self).ok_or_else(|| format!("{} is not a cursor: use the `next` of the page before", quoted(text)))
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&URL_SAFE_NO_PAD.encode(&self.0))
    }
}
