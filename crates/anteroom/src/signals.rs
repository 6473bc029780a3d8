//! Requests to stop.

use std::io;

use tokio::signal::unix::{Signal, SignalKind, signal};

use crate::exit::Exit;

/// While this exists, SIGINT and SIGTERM no longer end the process by themselves.
pub struct StopSignals {
    interrupt: Signal,
    terminate: Signal,
}

impl StopSignals {
    pub fn listen() -> io::Result<Self> {
        Ok(Self { interrupt: signal(SignalKind::interrupt())?, terminate: signal(SignalKind::terminate())? })
    }

    pub async fn next(&mut self) {
        tokio::select! {
            _ = self.interrupt.recv() => {}
            _ = self.terminate.recv() => {}
        }
    }
}

/// Drops `work` at SIGINT or SIGTERM, so that it can remove what it has half written.
pub async fn until_stopped<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    let mut signals = StopSignals::listen()?;
    tokio::select! {
        outcome = work => outcome,
        () = signals.next() => Err(interrupted()),
    }
}

/// The error of a command that a signal has ended.
pub fn interrupted() -> anyhow::Error {
    Exit::Interrupted.because("interrupted")
}
