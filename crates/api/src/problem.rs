//! Errors, as RFC 9457 problems.

use std::{borrow::Cow, fmt};

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};

macro_rules! codes {
    ($($name:ident $text:literal $status:literal $title:literal;)+) => {
        /// The stable cause of a problem.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        pub enum Code {
            $(#[doc = $title] #[serde(rename = $text)] $name,)+
            /// A code from a newer server.
            #[serde(other, rename = "unknown")]
            #[schemars(skip)]
            Unknown,
        }

        impl Code {
            fn row(self) -> (&'static str, u16, &'static str) {
                match self {
                    $(Self::$name => ($text, $status, $title),)+
                    Self::Unknown => ("unknown", 500, "Unknown problem"),
                }
            }
        }
    };
}

codes! {
    Malformed "malformed" 400 "The request cannot be read";
    Unauthorized "unauthorized" 401 "The token is missing, wrong, expired or revoked";
    Forbidden "forbidden" 403 "This is not allowed";
    NotFound "not_found" 404 "No such object";
    NoRoute "no_route" 404 "No such route";
    MethodNotAllowed "method_not_allowed" 405 "The route does not take this method";
    RequestTimeout "request_timeout" 408 "The request did not arrive in time";
    WrongState "wrong_state" 409 "The object's state does not allow this";
    Gone "gone" 410 "The object has been deleted";
    TooLarge "too_large" 413 "Past a size limit";
    Invalid "invalid" 422 "A value is not allowed";
    UnknownField "unknown_field" 422 "Unknown field or parameter";
    IdempotencyMismatch "idempotency_mismatch" 422 "The idempotency key was used for another request";
    TooManyWaiting "too_many_waiting" 429 "Too many waiting requests";
    MemoryFull "memory_full" 429 "The server's memory budget is used up";
    DiskFull "disk_full" 429 "The server's disk is nearly full";
    HeadersTooLarge "headers_too_large" 431 "The path and headers are too long";
    Damaged "damaged" 500 "Stored bytes are damaged";
    Overloaded "overloaded" 503 "The server is overloaded";
    Unavailable "unavailable" 503 "The server cannot serve now, and nothing was changed";
    OutcomeUnknown "outcome_unknown" 503 "The change may or may not have been stored";

    LeaseLost "lease_lost" 409 "The lease no longer holds the job";
    TimedOut "timed_out" 409 "The job ran past its timeout";
    Cancelled "cancelled" 409 "The job was cancelled";

    NoMailbox "no_mailbox" 403 "The token names no mailbox";
    AmbiguousMailbox "ambiguous_mailbox" 403 "The token names several mailboxes";
    Superseded "superseded" 409 "A newer reader took over";
    MailboxFull "mailbox_full" 429 "The mailbox is full";

    LineFull "line_full" 429 "The pool's line is full";
    TooManyTickets "too_many_tickets" 409 "The user has as many live tickets as the pool allows";
    NotHolding "not_holding" 403 "The pass does not hold this resource";

    StaleRevision "stale_revision" 409 "The schedule has a later revision, or another request with this one";
    StepDone "step_done" 409 "The step is done, so its time and place cannot change";

    NotReady "not_ready" 409 "The document has no preview";
    KeyConflict "key_conflict" 409 "A document with this key has other bytes";
    Undrawable "undrawable" 422 "The page cannot be drawn or read";
    BadRange "bad_range" 416 "The range lies outside the file";
}

impl Code {
    pub fn as_str(self) -> &'static str {
        self.row().0
    }

    /// The HTTP status that goes with this code.
    pub fn status(self) -> u16 {
        self.row().1
    }

    /// Whether the same request may succeed later. Such answers carry `Retry-After`.
    pub fn is_temporary(self) -> bool {
        matches!(self.status(), 429 | 503)
    }
}

/// Why a call was refused.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "Wire", from = "Wire")]
pub struct Problem {
    pub code: Code,
    /// The field or parameter at fault, such as `[2].priority`.
    pub field: Option<String>,
    /// What was given and what is allowed.
    pub detail: String,
}

impl Problem {
    pub fn new(code: Code, detail: impl Into<String>) -> Self {
        Self { code, field: None, detail: detail.into() }
    }

    /// A value in `field` that is not allowed.
    pub fn invalid(field: &str, detail: impl Into<String>) -> Self {
        Self::new(Code::Invalid, detail).at(field)
    }

    /// There is no `noun` that the caller may know of by this name or id.
    pub fn not_found(noun: &str, name: impl fmt::Display) -> Self {
        Self::new(Code::NotFound, format!("there is no {noun} `{name}`"))
    }

    /// Names the field at fault, or the part of the request that holds the field already named.
    pub fn at(mut self, outer: &str) -> Self {
        self.field = Some(match self.field {
            Some(inner) if inner.starts_with('[') => format!("{outer}{inner}"),
            Some(inner) => format!("{outer}.{inner}"),
            None => outer.to_owned(),
        });
        self
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(field) = &self.field {
            write!(f, "{field}: ")?;
        }
        write!(f, "{} ({})", self.detail, self.code.as_str())
    }
}

impl std::error::Error for Problem {}

/// Why a call was refused, as RFC 9457 describes.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Wire {
    r#type: String,
    title: String,
    status: u16,
    code: Code,
    /// The field or parameter at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    field: Option<String>,
    /// What was given and what is allowed.
    detail: String,
}

impl From<Problem> for Wire {
    fn from(Problem { code, field, detail }: Problem) -> Self {
        let (text, status, title) = code.row();
        Self { r#type: format!("urn:anteroom:problem:{text}"), title: title.to_owned(), status, code, field, detail }
    }
}

impl From<Wire> for Problem {
    fn from(Wire { code, field, detail, .. }: Wire) -> Self {
        Self { code, field, detail }
    }
}

impl JsonSchema for Problem {
    fn schema_name() -> Cow<'static, str> {
        "Problem".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Wire::json_schema(generator)
    }
}
