//! A connection's socket, with or without TLS. It can be given bytes to read again, and gives up on a peer that takes none.

use std::{
    io::{self, IoSlice},
    mem::MaybeUninit,
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    task::{Context, Poll, ready},
    time::Duration,
};

use anteroom_api::{Code, Problem};
use bytes::Bytes;
use http_body_util::Either as Body;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, ReadBuf},
    net::TcpStream,
    time::{Sleep, timeout},
};
use tokio_rustls::{TlsAcceptor, server::TlsStream};
use tokio_util::either::Either;

use super::{
    answer,
    direct::{self, Manner},
};

const WRITE_TIMEOUT: Duration = Duration::from_secs(30);
/// The rest of a refused body is read and dropped until it pauses for this long.
pub const LINGER: Duration = Duration::from_secs(2);
/// Many clients read their answer only once they have sent all of a large file.
const LONGEST_LINGER: Duration = Duration::from_secs(30);
/// The most that is read ahead at once.
const READ_BYTES: usize = 16 << 10;
/// The first byte that every TLS client sends.
const TLS_HANDSHAKE: u8 = 22;

pub struct Socket {
    stream: Either<TcpStream, Box<TlsStream<TcpStream>>>,
    /// Read before anything from the stream.
    pub unread: Bytes,
    /// Runs while writes are blocked.
    stall: Option<Pin<Box<Sleep>>>,
    /// Whether they are, for those who have lent the socket out.
    pub is_blocked: Arc<AtomicBool>,
}

impl Socket {
    /// `None` if the peer must shake hands, and does not.
    pub async fn open(stream: TcpStream, tls: Option<TlsAcceptor>) -> Option<Self> {
        // If these fail the connection is dead, which its first read will show.
        let _ = stream.set_nodelay(true);
        // A ping on a dead line fits in the kernel's buffer, and would otherwise be sent again for a quarter of an hour.
        #[cfg(target_os = "linux")]
        let _ = rustix::net::sockopt::set_tcp_user_timeout(&stream, WRITE_TIMEOUT.as_millis() as u32);
        let stream = match tls {
            None => Either::Left(stream),
            Some(tls) => Either::Right(Box::new(Box::pin(shake_hands(stream, tls)).await?)),
        };
        Some(Self { stream, unread: Bytes::new(), stall: None, is_blocked: Arc::default() })
    }

    /// Copies them, so that the large buffer which they are part of can go.
    pub fn put_back(&mut self, bytes: &[u8]) {
        if !bytes.is_empty() {
            self.unread = [bytes, &self.unread].concat().into();
        }
    }

    /// Adds what has arrived to the unread bytes. Returns whether the peer is still there.
    fn poll_more(&mut self, cx: &mut Context<'_>) -> Poll<bool> {
        let mut bytes = [MaybeUninit::uninit(); READ_BYTES];
        let mut buffer = ReadBuf::uninit(&mut bytes);
        let is_there =
            ready!(Pin::new(&mut self.stream).poll_read(cx, &mut buffer)).is_ok() && !buffer.filled().is_empty();
        let mut unread = Vec::from(std::mem::take(&mut self.unread));
        unread.extend_from_slice(buffer.filled());
        self.unread = unread.into();
        Poll::Ready(is_there)
    }

    /// Waits until there are unread bytes. Returns `false` if the peer leaves instead.
    pub fn poll_unread(&mut self, cx: &mut Context<'_>) -> Poll<bool> {
        if self.unread.is_empty() { self.poll_more(cx) } else { Poll::Ready(true) }
    }

    /// Waits until the peer has left, and keeps what it sends meanwhile to be read later.
    ///
    /// Past `most` bytes its leaving can no longer be seen, so a peer whose request is waiting then counts as gone.
    pub fn poll_leaving(&mut self, cx: &mut Context<'_>, most: usize, is_waiting: bool) -> Poll<()> {
        while self.unread.len() <= most {
            if !ready!(self.poll_more(cx)) {
                return Poll::Ready(());
            }
        }
        if is_waiting { Poll::Ready(()) } else { Poll::Pending }
    }

    fn watch<T>(&mut self, cx: &mut Context<'_>, written: Poll<io::Result<T>>) -> Poll<io::Result<T>> {
        if written.is_ready() {
            if self.stall.take().is_some() {
                self.is_blocked.store(false, Relaxed);
            }
            return written;
        }
        self.is_blocked.store(true, Relaxed);
        ready!(self.stall.get_or_insert_with(|| Box::pin(tokio::time::sleep(WRITE_TIMEOUT))).as_mut().poll(cx));
        Poll::Ready(Err(io::ErrorKind::TimedOut.into()))
    }
}

async fn shake_hands(mut stream: TcpStream, tls: TlsAcceptor) -> Option<TlsStream<TcpStream>> {
    let mut first = [0];
    stream.peek(&mut first).await.ok()?;
    if first == [TLS_HANDSHAKE] {
        return tls.accept(stream).await.inspect_err(|error| tracing::debug!(%error, "no TLS handshake")).ok();
    }
    let problem = Problem::new(Code::Malformed, "this port speaks TLS: use https:// in place of http://");
    refuse(&mut stream, &problem).await.ok()?;
    linger(&mut stream).await;
    None
}

/// Sends a problem as the last thing on a connection.
pub async fn refuse(socket: &mut (impl AsyncWrite + Unpin), problem: &Problem) -> io::Result<()> {
    let (head, Body::Left(body)) = answer::problem(problem).into_parts() else { unreachable!("a problem is whole") };
    let (first, rest) = direct::encode(&head, body.into_inner().unwrap_or_default(), Manner::LAST);
    socket.write_all(&[&first[..], &rest].concat()).await?;
    socket.shutdown().await
}

/// Closing with unread bytes resets the connection, and the client might never see why it was refused.
pub async fn linger(socket: &mut (impl AsyncRead + Unpin)) {
    let mut dropped = vec![0; READ_BYTES];
    let draining = async { while let Ok(Ok(1..)) = timeout(LINGER, socket.read(&mut dropped)).await {} };
    let _ = timeout(LONGEST_LINGER, draining).await;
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
        // TLS takes bytes that it cannot send yet, so there it is the flush that blocks.
        let Either::Right(stream) = &mut self.stream else { return Poll::Ready(Ok(())) };
        let flushed = Pin::new(stream).poll_flush(cx);
        self.watch(cx, flushed)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
