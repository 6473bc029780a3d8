//! A connection's socket. It can be given bytes to read again, and gives up on a peer that takes none.

use std::{
    io::{self, IoSlice},
    pin::Pin,
    sync::{Arc, atomic::Ordering::Relaxed},
    task::{Context, Poll, ready},
    time::Duration,
};

use bytes::Bytes;
use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::TcpStream,
    time::Sleep,
};

use super::line::Line;

const WRITE_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Socket {
    stream: TcpStream,
    /// Read before anything from the stream.
    unread: Bytes,
    /// Runs while writes are blocked.
    stall: Option<Pin<Box<Sleep>>>,
    line: Arc<Line>,
}

impl Socket {
    pub fn new(stream: TcpStream, line: Arc<Line>) -> Self {
        // If these fail the connection is dead, which its first read will show.
        let _ = stream.set_nodelay(true);
        // A ping on a dead line fits in the kernel's buffer, and would otherwise be sent again for a quarter of an hour.
        #[cfg(target_os = "linux")]
        let _ = rustix::net::sockopt::set_tcp_user_timeout(&stream, WRITE_TIMEOUT.as_millis() as u32);
        Self { stream, unread: Bytes::new(), stall: None, line }
    }

    /// Copies them, so that the large buffer which they are part of can go.
    pub fn put_back(&mut self, bytes: &[u8]) {
        if !bytes.is_empty() {
            self.unread = [bytes, &self.unread].concat().into();
        }
    }

    /// Waits until the peer has sent something or has left. Returns whether it is still there.
    pub async fn hears(&self) -> bool {
        let peek = |cx: &mut Context<'_>| self.stream.poll_peek(cx, &mut ReadBuf::new(&mut [0]));
        matches!(std::future::poll_fn(peek).await, Ok(1..))
    }

    /// Waits until the peer has left, and keeps what it sends meanwhile to be read later.
    ///
    /// One that sends more than `most` counts as gone, since its leaving could no longer be seen.
    pub fn leaves(&mut self, most: usize) -> impl Future<Output = ()> {
        std::future::poll_fn(move |cx| {
            loop {
                let mut bytes = [0; 1024];
                let mut buffer = ReadBuf::new(&mut bytes);
                let read = ready!(Pin::new(&mut self.stream).poll_read(cx, &mut buffer));
                if read.is_err() || buffer.filled().is_empty() || self.unread.len() + buffer.filled().len() > most {
                    return Poll::Ready(());
                }
                let mut unread = Vec::from(std::mem::take(&mut self.unread));
                unread.extend(buffer.filled());
                self.unread = unread.into();
            }
        })
    }

    fn watch(&mut self, cx: &mut Context<'_>, written: Poll<io::Result<usize>>) -> Poll<io::Result<usize>> {
        self.line.is_blocked.store(written.is_pending(), Relaxed);
        if written.is_ready() {
            self.stall = None;
            return written;
        }
        ready!(self.stall.get_or_insert_with(|| Box::pin(tokio::time::sleep(WRITE_TIMEOUT))).as_mut().poll(cx));
        Poll::Ready(Err(io::ErrorKind::TimedOut.into()))
    }
}

impl AsyncRead for Socket {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        if self.unread.is_empty() {
            return Pin::new(&mut self.stream).poll_read(cx, buffer);
        }
        let length = self.unread.len().min(buffer.remaining());
        buffer.put_slice(&self.unread.split_to(length));
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Socket {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.stream).poll_write(cx, bytes);
        self.watch(cx, written)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        parts: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.stream).poll_write_vectored(cx, parts);
        self.watch(cx, written)
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
