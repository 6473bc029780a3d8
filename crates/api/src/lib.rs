//! Anteroom's HTTP contract: every call, the types it carries and the problems it can meet.
//!
//! Each route is declared once, as a [`Call`]. The server's router, the client and the OpenAPI document are all
//! generic over it. Value types that records keep, such as [`Name`], also carry their stored encoding.

mod call;
pub mod documents;
pub mod mailboxes;
pub mod monitoring;
pub mod namespaces;
pub mod nodes;
mod openapi;
pub mod operator;
pub mod parse;
pub mod pools;
mod problem;
pub mod queues;
pub mod schedules;
pub mod setup;
pub mod spreadsheet;
mod strict;
pub mod tokens;
mod values;

pub use call::{Call, Lane, Nothing, Param, Success};
pub use openapi::openapi;
pub use problem::{Code, Problem};
pub use values::*;

/// The calls that work inside one namespace.
pub type NamespacedCalls = (
    queues::Calls,
    (
        mailboxes::Calls,
        (pools::Calls, (schedules::Calls, (setup::Calls, (documents::Calls, (tokens::Calls, monitoring::Calls))))),
    ),
);

/// The calls on the server itself.
pub type ServerCalls = (namespaces::Calls, nodes::Calls);

/// Every call of the API.
type AllCalls = (NamespacedCalls, ((documents::UploadCalls, documents::files::Calls), ServerCalls));

/// The header in which the admin token names a namespace other than `default`.
pub const NAMESPACE_HEADER: &str = "anteroom-namespace";

/// The header that makes a creating call safe to repeat.
pub const IDEMPOTENCY_HEADER: &str = "idempotency-key";
