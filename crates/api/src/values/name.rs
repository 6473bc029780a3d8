//! Names that callers choose.

use std::{borrow::Borrow, fmt, ops::Deref, str::FromStr};

use arcstr::ArcStr;
use minicbor::{Decode, Decoder, Encode, Encoder, decode, encode};
use smol_str::SmolStr;

use super::text::{check_line, quoted, stored_as_text, text_value};
use crate::Param;

const MAX_BYTES: usize = 200;

macro_rules! shared_text {
    ($(#[$doc:meta])* $type:ident($text:ty), $check:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $type($text);

        impl FromStr for $type {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                $check(text).map(|()| Self(text.into()))
            }
        }

        impl Deref for $type {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl Borrow<str> for $type {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }

        impl<C> Encode<C> for $type {
            fn encode<W: encode::Write>(&self, to: &mut Encoder<W>, _: &mut C) -> Result<(), encode::Error<W::Error>> {
                to.str(&self.0)?.ok()
            }
        }

        impl<C> Decode<'_, C> for $type {
            fn decode(from: &mut Decoder<'_>, _: &mut C) -> Result<Self, decode::Error> {
                Ok(Self(from.str()?.into()))
            }
        }
    };
}

shared_text! {
    /// The name of a queue, mailbox, pool, resource or namespace. Cheap to clone.
    ///
    /// A short one has nothing on the heap, since it is hashed and compared many times in each call.
    Name(SmolStr), check_name
}
text_value!(Name, "a name of 1 to 200 bytes without control characters or `*`, and not `me`, `.` or `..`", {
    "minLength": 1, "maxLength": 200, "pattern": "^[^*\\x00-\\x1f\\x7f-\\x9f]+$"
}, |text, serializer| serializer.serialize_str(text));
impl Param for Name {}

shared_text! {
    /// A user, group or key: text that is only ever compared. Cheap to clone, and one word in size.
    Tag(ArcStr), check_tag
}
text_value!(Tag, "1 to 200 bytes without control characters", {
    "minLength": 1, "maxLength": 200, "pattern": "^[^\\x00-\\x1f\\x7f-\\x9f]+$"
}, |text, serializer| serializer.serialize_str(text));

impl From<Name> for Tag {
    fn from(name: Name) -> Self {
        Self(name.0.as_str().into())
    }
}

fn check_tag(text: &str) -> Result<(), String> {
    check_line(text, MAX_BYTES)
}

fn check_name(text: &str) -> Result<(), String> {
    check_tag(text)?;
    if text.contains('*') {
        return Err(format!("{} has a `*`, which is not allowed in a name", quoted(text)));
    }
    if matches!(text, "me" | "." | "..") {
        return Err(format!("{} is reserved: a name cannot be `me`, `.` or `..`", quoted(text)));
    }
    Ok(())
}

/// One name, or every name with a prefix.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Pattern {
    Exact(Name),
    /// Written with a `*` at the end.
    Prefix(String),
}
text_value!(Pattern, "a name, or a prefix followed by `*`", { "minLength": 1, "maxLength": 201 });
stored_as_text!(Pattern);
impl Param for Pattern {}

impl Pattern {
    pub fn matches(&self, name: &str) -> bool {
        match self {
            Self::Exact(own) => **own == *name,
            // An empty string points nowhere, and comparing with it stalls processors that use masked loads.
            Self::Prefix(prefix) => prefix.is_empty() || name.starts_with(prefix.as_str()),
        }
    }

    /// Whether every name that `other` matches is matched here too.
    pub fn covers(&self, other: &Self) -> bool {
        match other {
            Self::Exact(name) => self.matches(name),
            Self::Prefix(prefix) => matches!(self, Self::Prefix(_)) && self.matches(prefix),
        }
    }
}

impl FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.strip_suffix('*') {
            None => text.parse().map(Self::Exact),
            Some("") => Ok(Self::Prefix(String::new())),
            Some(prefix) if prefix.contains('*') => Err(format!("{} may have a `*` only at its end", quoted(text))),
            Some(prefix) => check_tag(prefix).map(|()| Self::Prefix(prefix.to_owned())),
        }
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact(name) => write!(f, "{name}"),
            Self::Prefix(prefix) => write!(f, "{prefix}*"),
        }
    }
}
