//! What the file of nearly every call needs.

pub use anteroom_api::{
    Code, Duration, Id, Problem,
    tokens::{Action, Noun},
};

pub use crate::{
    base::{
        Caller, Draft, Kind, Limits, Look, Op, Park, Ran, Result, Step, Topic,
        limits::{in_range, positive},
    },
    state::{HasKind, State},
    subject::Subject,
};
