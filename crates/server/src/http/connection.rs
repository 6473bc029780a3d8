//! Accepting connections, and serving each until it closes.
//!
//! A connection has no buffers of its own while it is idle or waits. It goes to hyper, whose buffers take 16 KiB, only
//! for what [`direct`] cannot do, and is taken away again when a GET waits.

use std::{
    convert::Infallible,
    future::poll_fn,
    pin::{Pin, pin},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    task::{Context, Poll},
    time::Duration,
};

use bytes::Bytes;
use futures_util::{FutureExt, future::BoxFuture};
use http::response;
use http_body_util::Either;
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};

use rustix::io::Errno;
use tokio::{
    io::AsyncWriteExt,
    net::TcpListener,
    time::{Instant, sleep, timeout},
};

use super::{
    App,
    answer::{Response, Streamed},
    chunked,
    direct::{self, Manner},
    line::{Line, Place, Speak, Takeover},
    serving,
    socket::{LINGER, Socket, linger, refuse},
    unreadable::{self, MAX_HEADER_BYTES, Muted},
};
use crate::tls::Tls;

/// How long a connection may be idle or take over its headers. Above the 60 s for which proxies keep theirs.
const HEADER_TIMEOUT: Duration = Duration::from_secs(75);

/// What a connection does next.
enum Next<'a> {
    Read,
    Await(BoxFuture<'a, Response>, Manner),
    Write { bytes: (Vec<u8>, Bytes), closes: bool },
    Stream(Box<(response::Parts, Streamed)>, Manner),
    Hyper,
    Upgrade(Speak),
    Close,
}

impl From<Takeover> for Next<'_> {
    fn from(takeover: Takeover) -> Self {
        match takeover {
            Takeover::Park { response, manner } => Self::Await(response, manner),
            Takeover::Upgrade(speak) => Self::Upgrade(speak),
        }
    }
}

/// Never returns.
pub async fn accept(listener: TcpListener, tls: Option<Tls>, app: Arc<App>) {
    let (lines, mut warned_at) = (Arc::clone(&app.lines), None::<Instant>);
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                let place = lines.admit().await;
                let line = Arc::clone(&place.line);
                let opening = Box::pin(Socket::open(stream, tls.as_ref().map(Tls::acceptor)));
                let task = app.engines.shared.tasks.spawn(serve(opening, Arc::clone(&app), place));
                line.task.get_or_init(|| task.abort_handle());
            }
            Err(error) => {
                if warned_at.is_none_or(|at| at.elapsed() > Duration::from_secs(10)) {
                    tracing::warn!(%error, "cannot accept a connection");
                    warned_at = Some(Instant::now());
                }
                // Many namespaces may leave fewer descriptors than `--max-connections` counts on.
                let made_way = Errno::from_io_error(&error) == Some(Errno::MFILE) && lines.close_the_longest_silent();
                sleep(Duration::from_millis(if made_way { 1 } else { 50 })).await;
            }
        }
    }
}

/// This future is most of what a waiting client costs, so its large parts are boxed.
async fn serve(opening: impl Future<Output = Option<Socket>>, app: Arc<App>, place: Place) {
    let stopping = &app.engines.shared.stopping;
    let Some(Ok(Some(mut socket))) = Box::pin(stopping.run_until_cancelled(timeout(HEADER_TIMEOUT, opening))).await
    else {
        return;
    };
    let (line, mut next) = (&place.line, Next::Read);
    let (mut stop, mut idle) = (pin!(stopping.cancelled()), pin!(sleep(HEADER_TIMEOUT)));
    loop {
        next = match next {
            Next::Read => tokio::select! {
                biased;
                is_there = poll_fn(|cx| socket.poll_unread(cx)) => {
                    if is_there { begin(&mut socket, &app, line) } else { Next::Close }
                }
                () = &mut stop => Next::Close,
                // Left to ring too early, since moving it with each request costs more.
                () = &mut idle => HEADER_TIMEOUT.checked_sub(line.silence()).map_or(Next::Close, |left| {
                    idle.as_mut().reset(Instant::now() + left);
                    Next::Read
                }),
            },
            Next::Await(ref mut response, manner) => {
                poll_fn(|cx| poll_response(cx, response, manner, &mut socket, &app, line)).await
            }
            Next::Write { bytes: (ref first, ref rest), closes } => {
                if socket.write_all(first).await.is_err()
                    || socket.write_all(rest).await.is_err()
                    || socket.flush().await.is_err()
                {
                    return;
                }
                if closes {
                    return Box::pin(close(&mut socket, &app)).await;
                }
                // Otherwise it would never time out, or make way.
                if line.is_waiting() {
                    line.note_activity();
                }
                Next::Read
            }
            Next::Stream(response, manner) => match Box::pin(chunked::send(*response, manner, &mut socket, line)).await
            {
                Some(Manner { closes: false, .. }) => {
                    // However long that took, its silence begins only now.
                    line.note_activity();
                    Next::Read
                }
                Some(_) => return Box::pin(close(&mut socket, &app)).await,
                None => return,
            },
            Next::Hyper => Box::pin(speak_http(&mut socket, &app, line)).await.map_or(Next::Close, Next::from),
            Next::Upgrade(speak) => return speak(socket).await,
            Next::Close => return,
        };
    }
}

fn begin<'a>(socket: &mut Socket, app: &'a Arc<App>, line: &'a Arc<Line>) -> Next<'a> {
    let Some(request) = direct::take_request(&mut socket.unread) else { return Next::Hyper };
    let manner = Manner::of(request.version(), request.headers());
    Next::Await(serving::serve(app, request, line).boxed(), manner)
}

fn poll_response(
    cx: &mut Context<'_>,
    response: &mut BoxFuture<'_, Response>,
    mut manner: Manner,
    socket: &mut Socket,
    app: &App,
    line: &Line,
) -> Poll<Next<'static>> {
    let Poll::Ready(response) = response.poll_unpin(cx) else {
        return match line.takeover() {
            Some(takeover) => Poll::Ready(takeover.into()),
            // A client that has announced its last request may shut its side of the connection, and still be listening.
            None if manner.closes && !line.is_waiting() => Poll::Pending,
            None => socket.poll_leaving(cx, MAX_HEADER_BYTES, line.is_waiting()).map(|()| Next::Close),
        };
    };
    manner.closes |= direct::says(response.headers(), "close") || app.engines.shared.stopping.is_cancelled();
    Poll::Ready(match response.into_parts() {
        (head, Either::Left(body)) => {
            let bytes = direct::encode(&head, body.into_inner().unwrap_or_default(), manner);
            Next::Write { bytes, closes: manner.closes }
        }
        (head, Either::Right(body)) => Next::Stream(Box::new((head, body)), manner),
    })
}

async fn close(socket: &mut Socket, app: &App) {
    if matches!(timeout(LINGER, socket.shutdown()).await, Ok(Ok(()))) {
        app.engines.shared.stopping.run_until_cancelled(linger(socket)).await;
    }
}

/// Serves requests until the connection ends or one takes it over.
async fn speak_http(socket: &mut Socket, app: &Arc<App>, line: &Arc<Line>) -> Option<Takeover> {
    let (stopping, is_blocked) = (app.engines.shared.stopping.child_token(), Arc::clone(&socket.is_blocked));
    let (has_request, mut refusal) = (AtomicBool::new(false), None);
    let service = service_fn(|request: http::Request<_>| {
        has_request.store(true, Relaxed);
        serving::serve(app, request.map(Either::Right), line).map(Ok::<_, Infallible>)
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT).max_header_size(MAX_HEADER_BYTES);
    let mut connection =
        http.serve_connection(TokioIo::new(Muted { socket: &mut *socket, has_request: &has_request }), service);
    let (mut stop, mut is_stopping) = (pin!(stopping.cancelled()), false);
    let takeover = poll_fn(|cx| {
        loop {
            // An error here is the client's: it left, or did not speak HTTP.
            if let Poll::Ready(outcome) = Pin::new(&mut connection).poll(cx) {
                refusal = outcome.err().as_ref().and_then(unreadable::problem).filter(|_| !has_request.load(Relaxed));
                return Poll::Ready(None);
            }
            // While writes are blocked, hyper may still hold part of an earlier response.
            if !is_blocked.load(Relaxed)
                && let Some(takeover) = line.takeover()
            {
                return Poll::Ready(Some(takeover));
            }
            if is_stopping || stop.as_mut().poll(cx).is_pending() {
                return Poll::Pending;
            }
            is_stopping = true;
            Pin::new(&mut connection).graceful_shutdown();
        }
    });
    let takeover = takeover.await;
    let unread = connection.into_parts().read_buf;
    if takeover.is_some() {
        socket.put_back(&unread);
    } else if !is_stopping {
        drop((unread, line.takeover()));
        if let Some(problem) = refusal {
            refuse(socket, &problem).await.ok()?;
        }
        stopping.run_until_cancelled(linger(socket)).await;
    }
    takeover
}
