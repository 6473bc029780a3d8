//! Accepting connections, and serving each until it closes.

use std::{convert::Infallible, pin::pin, sync::Arc, time::Duration};

use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{
    net::{TcpListener, TcpStream},
    sync::Semaphore,
};

use super::App;

/// How long a connection may be idle or take over its headers. Above the 60 s for which proxies keep theirs.
const HEADER_TIMEOUT: Duration = Duration::from_secs(75);
const MAX_HEADER_BYTES: usize = 32 << 10;
/// How long the rest of a refused body is read and dropped.
const LINGER: Duration = Duration::from_secs(2);

/// Never returns.
pub async fn accept(listener: TcpListener, app: Arc<App>) {
    let connections = Arc::new(Semaphore::new(app.max_connections));
    while let Ok(permit) = Arc::clone(&connections).acquire_owned().await {
        match listener.accept().await {
            Ok((stream, _)) => {
                let own_app = Arc::clone(&app);
                app.namespaces.shared().tasks.spawn(async move {
                    serve(stream, own_app).await;
                    drop(permit);
                });
            }
            Err(error) => {
                // Mostly a lack of file descriptors, which trying again at once would not mend.
                tracing::warn!(%error, "cannot accept a connection");
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        }
    }
}

async fn serve(mut stream: TcpStream, app: Arc<App>) {
    // If this fails the connection is dead, which its first read will show.
    let _ = stream.set_nodelay(true);
    let stopping = app.namespaces.shared().stopping.child_token();
    let service = service_fn(|request| {
        let response = Arc::clone(&app).serve(request);
        async { Ok::<_, Infallible>(response.await) }
    });
    {
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT).max_header_size(MAX_HEADER_BYTES);
        let mut connection = pin!(http.serve_connection(TokioIo::new(&mut stream), service));
        // An error here is the client's: it left, or did not speak HTTP.
        if stopping.run_until_cancelled(connection.as_mut()).await.is_none() {
            connection.as_mut().graceful_shutdown();
            let _ = connection.await;
            return;
        }
    }
    // Closing with unread bytes resets the connection, and the client might never see why it was refused.
    let _ = tokio::time::timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await;
}
