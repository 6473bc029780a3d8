//! A TCP connection that writes once for each request and lends out what it read.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

const PATIENCE: Duration = Duration::from_secs(120);
const READ_ROOM: usize = 4096;

pub struct Wire {
    stream: TcpStream,
    /// What the next `flush` sends.
    pub out: Vec<u8>,
    input: Vec<u8>,
    consumed: usize,
}

impl Wire {
    pub async fn connect(address: SocketAddr) -> Result<Self> {
        let stream = TcpStream::connect(address).await.with_context(|| format!("cannot connect to {address}"))?;
        stream.set_nodelay(true)?;
        Ok(Self { stream, out: Vec::new(), input: Vec::new(), consumed: 0 })
    }

    pub async fn flush(&mut self) -> Result<()> {
        self.stream.write_all(&self.out).await?;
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
        let read = tokio::time::timeout(PATIENCE, self.stream.read_buf(&mut self.input)).await;
        ensure!(read.context("the server stopped answering")?? > 0, "the server closed the connection");
        Ok(())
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
