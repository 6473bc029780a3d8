//! Requests that hyper cannot read. Its own refusal is a bare status line, so that is dropped and a problem is sent.

use std::{
    io::{self, IoSlice},
    pin::Pin,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    task::{Context, Poll},
};

use anteroom_api::{Code, Problem};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::socket::Socket;

pub const MAX_HEADER_BYTES: usize = 32 << 10;

/// Drops what is written until hyper has read a request, since that can only be its refusal.
pub struct Muted<'a> {
    pub socket: &'a mut Socket,
    pub has_request: &'a AtomicBool,
}

/// `None` if the client has merely left, or was too slow.
pub fn problem(error: &hyper::Error) -> Option<Problem> {
    if error.is_parse_too_large() {
        let detail = format!("the path and headers may have {MAX_HEADER_BYTES} bytes in all, in at most 100 headers");
        return Some(Problem::new(Code::HeadersTooLarge, detail));
    }
    error.is_parse().then(|| Problem::new(Code::Malformed, format!("this is not an HTTP/1.1 request: {error}")))
}

impl Muted<'_> {
    fn audible(&mut self) -> Option<Pin<&mut Socket>> {
        self.has_request.load(Relaxed).then(|| Pin::new(&mut *self.socket))
    }
}

impl AsyncRead for Muted<'_> {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.socket).poll_read(cx, buffer)
    }
}

impl AsyncWrite for Muted<'_> {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.audible().map_or(Poll::Ready(Ok(bytes.len())), |socket| socket.poll_write(cx, bytes))
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        parts: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        match self.audible() {
            Some(socket) => socket.poll_write_vectored(cx, parts),
            None => Poll::Ready(Ok(parts.iter().map(|part| part.len()).sum())),
        }
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.socket).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.audible().map_or(Poll::Ready(Ok(())), |socket| socket.poll_shutdown(cx))
    }
}
