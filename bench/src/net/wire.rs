//! A TCP connection that writes once for each request and lends out what it read.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::{Instant, Interval, MissedTickBehavior, interval_at};

use super::{Endpoint, Stream};

const PATIENCE: Duration = Duration::from_secs(120);
const READ_ROOM: usize = 4096;

pub struct Wire {
    stream: Stream,
    /// What the next `flush` sends.
    pub out: Vec<u8>,
    input: Vec<u8>,
    consumed: usize,
    /// Ticks on its own, since setting a timer for each read would take CPU time from the server.
    watch: Interval,
}

impl Wire {
    pub async fn connect(to: impl Into<Endpoint>) -> Result<Self> {
        to.into().dial().await.map(Self::over)
    }

    pub fn over(stream: Stream) -> Self {
        let mut watch = interval_at(Instant::now() + PATIENCE, PATIENCE);
        watch.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Self { stream, out: Vec::new(), input: Vec::new(), consumed: 0, watch }
    }

    pub async fn flush(&mut self) -> Result<()> {
        self.stream.write_all(&self.out).await?;
        // TLS may have kept some back.
        self.stream.flush().await?;
        self.out.clear();
        Ok(())
    }

    pub fn unread(&self) -> &[u8] {
        &self.input[self.consumed..]
    }

    /// Waits until more is unread.
    pub async fn fill(&mut self) -> Result<()> {
        self.input.drain(..self.consumed);
        self.consumed = 0;
        self.input.reserve(READ_ROOM);
        for _ in 0..2 {
            tokio::select! {
                biased;
                read = self.stream.read_buf(&mut self.input) => {
                    ensure!(read? > 0, "the server closed the connection");
                    return Ok(());
                }
                _ = self.watch.tick() => {}
            }
        }
        bail!("the server stopped answering")
    }

    pub async fn take(&mut self, length: usize) -> Result<&[u8]> {
        while self.unread().len() < length {
            self.fill().await?;
        }
        self.consumed += length;
        Ok(&self.input[self.consumed - length..self.consumed])
    }

    /// The next `length` bytes, which are followed by CRLF.
    pub async fn block(&mut self, length: usize) -> Result<&[u8]> {
        self.take(length + 2).await?.strip_suffix(b"\r\n").context("an answer does not end with CRLF")
    }

    /// The next line, without its CRLF.
    pub async fn line(&mut self) -> Result<&[u8]> {
        loop {
            match memchr::memchr(b'\r', self.unread()) {
                Some(length) => return self.block(length).await,
                None => self.fill().await?,
            }
        }
    }
}
