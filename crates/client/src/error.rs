//! What can go wrong, sorted by what the caller may conclude from it.

use std::time::Duration;

use anteroom_api::{Code, Problem};

/// Why a call failed, after any retries. Unless it is [`Error::OutcomeUnknown`], the call changed nothing.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The server said no, and would say so again.
    #[error("{0}")]
    Refused(Problem),
    /// The server is full or overloaded for now.
    #[error("{problem}")]
    Busy {
        /// Its reason.
        problem: Problem,
        /// The pause that it asked for.
        retry_after: Option<Duration>,
    },
    /// No answer came.
    #[error("{0}")]
    Unreachable(String),
    /// The change may or may not have been made.
    #[error("the outcome is unknown: {0}")]
    OutcomeUnknown(String),
    /// The two ends cannot talk: the certificate is not trusted, or what answers is not Anteroom.
    #[error("{0}")]
    Protocol(String),
}

impl Error {
    /// The server's reason, if it gave one.
    pub fn problem(&self) -> Option<&Problem> {
        match self {
            Self::Refused(problem) | Self::Busy { problem, .. } => Some(problem),
            Self::Unreachable(_) | Self::OutcomeUnknown(_) | Self::Protocol(_) => None,
        }
    }

    /// The code of the server's reason, if it gave one.
    pub fn code(&self) -> Option<Code> {
        self.problem().map(|problem| problem.code)
    }

    /// Whether the cause may pass by itself.
    pub fn is_temporary(&self) -> bool {
        matches!(self, Self::Busy { .. } | Self::Unreachable(_) | Self::OutcomeUnknown(_))
    }

    /// Whether it speaks for an earlier try too, whose answer was lost. Any other "nothing was changed" does not.
    pub(crate) fn settles_doubt(&self) -> bool {
        matches!(self, Self::Refused(problem) if !matches!(problem.code, Code::Unauthorized | Code::Forbidden))
    }
}

/// Why a client could not be made.
#[derive(Clone, Debug, thiserror::Error)]
pub enum ConfigError {
    /// The URL is not a plain HTTP or HTTPS one.
    #[error("the server's URL {0}: write it as http://HOST:PORT or https://HOST")]
    Url(String),
    /// The token cannot go in a header.
    #[error("the token is empty, or has characters that no token has")]
    Token,
    /// [`Client::from_env`](crate::Client::from_env) found no token.
    #[error("ANTEROOM_TOKEN is not set")]
    NoToken,
    /// The namespace's name is not valid, or cannot go in a header.
    #[error("the namespace cannot be used: {0}")]
    Namespace(String),
    /// TLS cannot be set up, as when the system's certificates cannot be read.
    #[error("cannot set up TLS: {0}")]
    Tls(String),
}
