//! One file for each call.

mod cancel;
mod fire;
mod get;
mod list;
mod set;
