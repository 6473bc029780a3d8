//! Accepting connections, and serving each until it closes.
//!
//! hyper's buffers take 16 KiB a connection. So a socket is given to hyper only once it has sent something, and is
//! taken away again while a GET waits.

use std::{
    convert::Infallible,
    future::poll_fn,
    pin::{Pin, pin},
    sync::{Arc, atomic::Ordering::Relaxed},
    task::Poll,
    time::Duration,
};

use http::{Version, header::CONNECTION, request::Parts};
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use parking_lot::Mutex;
use tokio::{
    net::{TcpListener, TcpStream},
    time::timeout,
};

use super::{
    App,
    answer::Response,
    line::{Line, Lines, Place, Takeover},
    socket::Socket,
};

/// How long a connection may be idle or take over its headers. Above the 60 s for which proxies keep theirs.
const HEADER_TIMEOUT: Duration = Duration::from_secs(75);
const MAX_HEADER_BYTES: usize = 32 << 10;
/// How long the rest of a refused body is read and dropped.
const LINGER: Duration = Duration::from_secs(2);

/// For a wait shorter than this, giving up hyper's buffers and making new ones is not worth the time.
pub const BRISK: Duration = Duration::from_millis(250);

/// Never returns.
pub async fn accept(listener: TcpListener, app: Arc<App>) {
    let lines = Lines::new(app.max_connections);
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                let place = lines.admit().await;
                let line = Arc::clone(&place.line);
                let task = app.namespaces.shared().tasks.spawn(serve(stream, Arc::clone(&app), place));
                line.task.get_or_init(|| task.abort_handle());
            }
            Err(error) => {
                // Mostly a lack of file descriptors, which trying again at once would not mend.
                tracing::warn!(%error, "cannot accept a connection");
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        }
    }
}

/// This future is most of what a waiting client costs, so its large parts are boxed.
async fn serve(stream: TcpStream, app: Arc<App>, place: Place) {
    let mut socket = Socket::new(stream, Arc::clone(&place.line));
    let stopping = &app.namespaces.shared().stopping;
    if Box::pin(stopping.run_until_cancelled(timeout(HEADER_TIMEOUT, socket.hears()))).await != Some(Ok(true)) {
        return;
    }
    let mut owed = None;
    loop {
        let takeover = Box::pin(speak_http(&mut socket, owed.take(), &app, &place.line)).await;
        match takeover {
            None => return,
            Some(Takeover::Upgrade(speak)) => return speak(socket).await,
            Some(Takeover::Park { response, stand_in }) => {
                socket.put_back(&stand_in);
                drop(stand_in);
                tokio::select! {
                    biased;
                    response = response => owed = Some(Box::new(response)),
                    () = socket.leaves(MAX_HEADER_BYTES) => return,
                }
            }
        }
    }
}

/// A request with all of `head` that bears on how hyper sends the response.
pub fn stand_in(head: &Parts) -> Vec<u8> {
    let mut request =
        Vec::from(if head.version == Version::HTTP_10 { "GET / HTTP/1.0\r\n" } else { "GET / HTTP/1.1\r\n" });
    for value in head.headers.get_all(CONNECTION) {
        request.extend([b"connection: ", value.as_bytes(), b"\r\n"].concat());
    }
    request.extend(b"\r\n");
    request
}

/// Serves requests until the connection ends or one takes it over. `owed` is the response to the first.
async fn speak_http(
    socket: &mut Socket,
    owed: Option<Box<Response>>,
    app: &Arc<App>,
    line: &Arc<Line>,
) -> Option<Takeover> {
    let (owed, stopping) = (Mutex::new(owed), app.namespaces.shared().stopping.child_token());
    let service = service_fn(|request| {
        let owed = owed.lock().take();
        async {
            Ok::<_, Infallible>(match owed {
                Some(response) => *response,
                None => app.serve(request, line).await,
            })
        }
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT).max_header_size(MAX_HEADER_BYTES);
    let mut connection = http.serve_connection(TokioIo::new(&mut *socket), service);
    let (mut stop, mut is_stopping) = (pin!(stopping.cancelled()), false);
    let takeover = poll_fn(|cx| {
        loop {
            // An error here is the client's: it left, or did not speak HTTP.
            if Pin::new(&mut connection).poll(cx).is_ready() {
                return Poll::Ready(None);
            }
            // While writes are blocked, hyper may still hold part of an earlier response.
            if !line.is_blocked.load(Relaxed)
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
        linger(socket).await;
    }
    takeover
}

/// Closing with unread bytes resets the connection, and the client might never see why it was refused.
pub async fn linger(socket: &mut Socket) {
    let _ = timeout(LINGER, tokio::io::copy(socket, &mut tokio::io::sink())).await;
}
