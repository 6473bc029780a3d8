//! Exit codes, and the one place that turns an error into one.

use std::process::ExitCode;

use anteroom_client::{ConfigError, Error};

use crate::output::{self, PipeClosed};

pub const HELP: &str = "Exit codes:
  0    success
  1    any other failure
  2    a wrong argument, value or input line
  3    no such object
  4    the token is missing, wrong or lacks a grant
  5    the object's state does not allow it
  6    the server is unreachable, full or overloaded; nothing was changed
  7    the change may or may not have been made
  8    what was waited for ended badly: dead, cancelled, expired...
  9    the wait ran out
  130  interrupted";

#[derive(Clone, Copy, Debug)]
pub enum Exit {
    Failure = 1,
    Invalid = 2,
    NotFound = 3,
    Denied = 4,
    Conflict = 5,
    Unavailable = 6,
    OutcomeUnknown = 7,
    EndedBadly = 8,
    WaitRanOut = 9,
    Interrupted = 130,
}

/// An error that knows its exit code.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Stop {
    exit: Exit,
    message: String,
}

/// Ends with a code and no message, since what went wrong has been said already, as by a user's program.
#[derive(Debug, thiserror::Error)]
#[error("exit code {0}")]
pub struct ExitWith(pub u8);

impl Exit {
    pub fn because(self, message: impl Into<String>) -> anyhow::Error {
        Stop { exit: self, message: message.into() }.into()
    }

    pub fn of(error: &anyhow::Error) -> Self {
        if let Some(stop) = error.downcast_ref::<Stop>() {
            return stop.exit;
        }
        match error.downcast_ref() {
            Some(Error::Refused(problem)) => match problem.code.status() {
                400 | 405 | 413 | 422 => Self::Invalid,
                404 | 410 => Self::NotFound,
                401 | 403 => Self::Denied,
                409 => Self::Conflict,
                _ => Self::Failure,
            },
            Some(Error::Busy { .. } | Error::Unreachable(_)) => Self::Unavailable,
            Some(Error::OutcomeUnknown(_)) => Self::OutcomeUnknown,
            None if error.is::<ConfigError>() => Self::Invalid,
            Some(Error::Protocol(_)) | None => Self::Failure,
        }
    }
}

pub fn conclude(outcome: anyhow::Result<()>) -> ExitCode {
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        // The reader has all that it wants, as with `| head`.
        Err(error) if error.is::<PipeClosed>() => ExitCode::SUCCESS,
        Err(error) => {
            if let Some(ExitWith(code)) = error.downcast_ref() {
                return ExitCode::from(*code);
            }
            format!("error: {error:#}").lines().for_each(output::say);
            ExitCode::from(Exit::of(&error) as u8)
        }
    }
}
