//! Callers' own JSON, kept byte for byte.

use std::{borrow::Cow, fmt, str::FromStr};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;

use super::text::stored_as_text;

/// Any JSON value, exactly as it was written. The default is `null`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Json(Option<Box<RawValue>>);
stored_as_text!(Json);

impl Json {
    /// Serializes `value`.
    pub fn of(value: &(impl Serialize + ?Sized)) -> serde_json::Result<Self> {
        serde_json::value::to_raw_value(value).map(Self::from)
    }

    /// Takes text that must be one JSON value.
    pub fn from_string(text: String) -> serde_json::Result<Self> {
        RawValue::from_string(text).map(Self::from)
    }

    /// Deserializes the value.
    pub fn read<T: DeserializeOwned>(&self) -> serde_json::Result<T> {
        serde_json::from_str(self.as_str())
    }

    pub fn as_str(&self) -> &str {
        self.0.as_deref().map_or("null", RawValue::get)
    }

    pub fn is_null(&self) -> bool {
        self.0.is_none()
    }

    /// Whether arrays and objects nest more than `limit` deep.
    pub fn nests_deeper_than(&self, limit: usize) -> bool {
        let bytes = self.as_str().as_bytes();
        // Most values have too few brackets to need the exact walk.
        if memchr::memchr2_iter(b'[', b'{', bytes).nth(limit).is_none() {
            return false;
        }
        let (mut depth, mut in_string, mut escaped) = (0, false, false);
        bytes.iter().any(|byte| {
            match byte {
                _ if escaped => escaped = false,
                b'\\' => escaped = true,
                b'"' => in_string = !in_string,
                b'[' | b'{' if !in_string => depth += 1,
                b']' | b'}' if !in_string => depth -= 1,
                _ => {}
            }
            depth > limit
        })
    }
}

impl From<Box<RawValue>> for Json {
    fn from(raw: Box<RawValue>) -> Self {
        Self((raw.get() != "null").then_some(raw))
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl Eq for Json {}

impl FromStr for Json {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::from_string(text.to_owned()).map_err(|error| format!("not valid JSON: {error}"))
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl JsonSchema for Json {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Json".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_in_strings_and_side_by_side_are_not_nesting() {
        let deep = |text: &str| text.parse::<Json>().unwrap().nests_deeper_than(2);
        assert!(!deep(r#"[["[[[\"[[", "\\"], [], {}]"#));
        assert!(deep(r#"["\\", [{"a": 1}]]"#));
    }
}
