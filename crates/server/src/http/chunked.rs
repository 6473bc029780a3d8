//! Writing a body that is made as the client takes it, without hyper: an event stream then has no buffers either.

use std::{future::poll_fn, pin::Pin, task::Poll};

use bytes::{Buf, Bytes};
use http::{header::CONTENT_LENGTH, response};
use hyper::body::Body as _;
use tokio::io::AsyncWriteExt;

use super::{
    answer::Streamed,
    direct::{self, Manner},
    line::Line,
    socket::Socket,
    unreadable::MAX_HEADER_BYTES,
};

/// Returns how the connection goes on. `None` means that it must be cut: the client has left, or the body is not whole.
pub async fn send(
    (head, mut body): (response::Parts, Streamed),
    mut manner: Manner,
    socket: &mut Socket,
    line: &Line,
) -> Option<Manner> {
    let mut left: Option<u64> = head.headers.get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse().ok());
    // HTTP/1.0 has no chunks, so there a body of unknown length ends with its connection.
    let is_chunked = left.is_none() && !manner.is_http_10;
    manner.closes |= left.is_none() && !is_chunked;
    let opening = direct::encode_head(&head, left, manner, 0);
    drop(head);
    write(socket, Bytes::from(opening)).await?;
    loop {
        let next = poll_fn(|cx| match Pin::new(&mut body).poll_frame(cx) {
            Poll::Ready(frame) => Poll::Ready(Some(frame)),
            Poll::Pending => socket.poll_leaving(cx, MAX_HEADER_BYTES, line.is_waiting()).map(|()| None),
        });
        let Some(frame) = next.await? else { break };
        let data = frame.ok()?.into_data().unwrap_or_default();
        if let Some(left) = &mut left {
            *left = left.checked_sub(data.len() as u64)?;
        }
        if !is_chunked {
            write(socket, data).await?;
        } else if !data.is_empty() {
            let size = format!("{:x}\r\n", data.len());
            write(socket, Buf::chain(size.as_bytes(), data).chain(&b"\r\n"[..])).await?;
        }
    }
    if is_chunked {
        write(socket, &b"0\r\n\r\n"[..]).await?;
    }
    left.is_none_or(|left| left == 0).then_some(manner)
}

async fn write(socket: &mut Socket, mut bytes: impl Buf) -> Option<()> {
    socket.write_all_buf(&mut bytes).await.ok()?;
    socket.flush().await.ok()
}
