//! The server's log, on standard error.

use std::io::{IsTerminal, stderr};

use anyhow::Context;
use tracing_subscriber::EnvFilter;

use crate::exit::{Exit, ExitWith};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    /// For people
    Text,
    /// One object to a line, with `timestamp`, `level`, `message` and the event's own fields
    Json,
}

impl Format {
    pub fn start(self) -> anyhow::Result<()> {
        let filter =
            EnvFilter::builder().with_env_var("ANTEROOM_LOG").with_default_directive(tracing::Level::INFO.into());
        let filter = filter.from_env().context("ANTEROOM_LOG is not a log level such as `debug`")?;
        // These would log every frame, with its payload.
        let filter = filter
            .add_directive("tungstenite=off".parse()?)
            .add_directive("tokio_tungstenite=off".parse()?)
            .add_directive("tokio_postgres=warn".parse()?);
        let logs = tracing_subscriber::fmt().with_env_filter(filter).with_target(false).with_writer(stderr);
        // A line that cannot be written, as on a full disk, would be reported with `eprintln!`, which then panics.
        let logs = logs.log_internal_errors(false);
        match self {
            Self::Text => logs.with_ansi(stderr().is_terminal()).init(),
            Self::Json => {
                logs.json().flatten_event(true).init();
                // The usual report would be lines that a collector cannot read.
                std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
            }
        }
        Ok(())
    }

    /// Sees to it that the error with which the server ends is written in this format too.
    pub fn last_words(self, error: anyhow::Error) -> anyhow::Error {
        if matches!(self, Self::Text) || !tracing::enabled!(tracing::Level::ERROR) {
            return error;
        }
        tracing::error!("{error:#}");
        ExitWith(Exit::of(&error) as u8).into()
    }
}
