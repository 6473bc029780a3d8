//! One file per call.

mod get;
mod issue;
mod list;
mod me;
mod revoke;
mod set;
