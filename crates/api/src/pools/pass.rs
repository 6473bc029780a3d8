//! Passes, and the route that checks them. It is no [`Call`](crate::Call), since it takes a pass in place of a token.

use std::{fmt, str::FromStr};

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Id, Name, values::text::text_value};

/// GET answers 204 if the pass holds the resource, and otherwise 403.
pub const CHECK_PATH: &str = "/v1/pools/{pool}/resources/{name}/check";

/// Proves one hold, and can do nothing else. It names its namespace, as a token does, and is safe in URLs and cookies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pass {
    pub namespace: Name,
    pub ticket: Id,
    pub secret: u128,
}
text_value!(Pass, "the `pass` of a ticket that is holding", {});

impl fmt::Display for Pass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "pass.{}.{}.{:032x}", URL_SAFE_NO_PAD.encode(&*self.namespace), self.ticket, self.secret)
    }
}

impl FromStr for Pass {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let read = || {
            let (namespace, rest) = text.strip_prefix("pass.")?.split_once('.')?;
            let (ticket, secret) = rest.split_once('.')?;
            Some(Self {
                namespace: String::from_utf8(URL_SAFE_NO_PAD.decode(namespace).ok()?).ok()?.parse().ok()?,
                ticket: ticket.parse().ok()?,
                secret: u128::from_str_radix(secret, 16).ok()?,
            })
        };
        read().ok_or_else(|| "this is not a pass: use the `pass` of a ticket that is holding".to_owned())
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Checking {
    /// Whether a person did something, so that the check counts as a confirm.
    pub active: Option<bool>,
}
