//! Wire and stored forms for values that are written as one string.

use std::{fmt, marker::PhantomData, str::FromStr};

/// Gives a type that has `FromStr<Err = String>` and `Display` its JSON form and schema.
macro_rules! text_value {
    ($type:ident, $expected:literal, $schema:tt) => {
        $crate::values::text::text_value!($type, $expected, $schema, |value, serializer| serializer.collect_str(value));
    };
    ($type:ident, $expected:literal, $schema:tt, |$value:ident, $serializer:ident| $serialize:expr) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, $serializer: S) -> Result<S::Ok, S::Error> {
                let $value = self;
                $serialize
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_str($crate::values::text::Parsed($expected, std::marker::PhantomData))
            }
        }

        impl schemars::JsonSchema for $type {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                let mut schema = schemars::json_schema!($schema);
                schema.insert("type".into(), "string".into());
                schema.insert("description".into(), $expected.into());
                schema
            }
        }
    };
}
pub(crate) use text_value;

/// Gives a type that has `FromStr<Err = String>` and `Display` its stored form: that same text.
macro_rules! stored_as_text {
    ($type:ident) => {
        impl<C> minicbor::Encode<C> for $type {
            fn encode<W: minicbor::encode::Write>(
                &self,
                encoder: &mut minicbor::Encoder<W>,
                _: &mut C,
            ) -> Result<(), minicbor::encode::Error<W::Error>> {
                encoder.str(&self.to_string())?.ok()
            }
        }

        impl<C> minicbor::Decode<'_, C> for $type {
            fn decode(decoder: &mut minicbor::Decoder<'_>, _: &mut C) -> Result<Self, minicbor::decode::Error> {
                decoder.str()?.parse().map_err(minicbor::decode::Error::message)
            }
        }
    };
}
pub(crate) use stored_as_text;

/// Displays an enum of single words as it is written in JSON.
macro_rules! display_as_word {
    ($($type:ty),+) => {$(
        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                serde::Serialize::serialize(self, f)
            }
        }
    )+};
}
pub(crate) use display_as_word;

/// Serializes a value that is slow to print, and that every item of a batch tends to repeat.
macro_rules! serialize_repeated {
    ($type:ty, $value:expr, $serializer:expr) => {{
        thread_local!(static LAST: std::cell::RefCell<(Option<$type>, String)> = Default::default());
        LAST.with_borrow_mut(|(last, text)| {
            if last.replace(*$value) != Some(*$value) {
                text.clear();
                std::fmt::Write::write_fmt(text, format_args!("{}", $value)).expect("writing to memory cannot fail");
            }
            $serializer.serialize_str(text)
        })
    }};
}
pub(crate) use serialize_repeated;

pub(crate) struct Parsed<T>(pub &'static str, pub PhantomData<T>);

impl<T: FromStr<Err = String>> serde::de::Visitor<'_> for Parsed<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a string: {}", self.0)
    }

    fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<T, E> {
        text.parse().map_err(E::custom)
    }
}

/// A caller's text as an error shows it: quoted, escaped and short.
pub(crate) fn quoted(text: &str) -> String {
    format!("{:?}", shorten(text, 60))
}

/// Cuts the middle out of a long text, so that an error never echoes a whole body.
pub fn shorten(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    let (head, tail) = (text.floor_char_boundary(limit / 2), text.ceil_char_boundary(text.len() - limit / 2));
    format!("{}…{}", &text[..head], &text[tail..])
}

/// Checks text that is shown on one line.
pub(crate) fn check_line(text: &str, max_bytes: usize) -> Result<(), String> {
    if text.is_empty() || text.len() > max_bytes {
        return Err(format!("{} has {} bytes; 1 to {max_bytes} are allowed", quoted(text), text.len()));
    }
    if text.chars().any(char::is_control) {
        return Err(format!("{} has a control character, which is not allowed", quoted(text)));
    }
    Ok(())
}
