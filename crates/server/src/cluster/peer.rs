//! Connections to another node.

use std::{
    io,
    sync::{Arc, LazyLock},
    time::{Duration, Instant},
};

use bytes::Bytes;
use http_body_util::{Either, Full};
use hyper::{
    body::Incoming,
    client::conn::http1::{SendRequest, handshake},
};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use rustix::net::sockopt;
use rustls::{ClientConfig, RootCertStore, pki_types::ServerName};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
};
use tokio_rustls::TlsConnector;
use tokio_util::sync::CancellationToken;
use url::{Position, Url};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(1);
/// After a failure, how long others take its word. Every request for a dead node's namespaces is trying.
const REST: Duration = Duration::from_millis(50);
/// Far below the time after which the other node closes an idle connection.
const KEEP_IDLE: Duration = Duration::from_secs(5);
const PROBE_EVERY: Duration = Duration::from_secs(10);

/// Trusts the system's authorities, or those in `SSL_CERT_FILE`.
static TLS: LazyLock<TlsConnector> = LazyLock::new(|| {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    let builder = ClientConfig::builder_with_provider(anteroom_store::tls_provider());
    let builder = builder.with_safe_default_protocol_versions().expect("ring has them all");
    Arc::new(builder.with_root_certificates(roots).with_no_client_auth()).into()
});

pub type Outgoing = Either<Full<Bytes>, Incoming>;

pub struct Peer {
    pub address: String,
    /// Cancelled once it is no longer a member, or this node can no longer tell.
    pub gone: CancellationToken,
    /// Oldest first.
    idle: Mutex<Vec<(Instant, SendRequest<Outgoing>)>>,
    last_failure: Mutex<Option<(Instant, String)>>,
}

/// The address as nodes record it.
pub fn origin(address: &str) -> Result<String, &'static str> {
    let is_bare = |url: &Url| {
        matches!(url.scheme(), "http" | "https") && &url[Position::BeforePath..] == "/" && url.username().is_empty()
    };
    let url = Url::parse(address).ok().filter(is_bare);
    url.map(|url| url.origin().ascii_serialization())
        .ok_or("write --advertise as http://HOST:PORT or https://HOST:PORT")
}

impl Peer {
    pub fn new(address: &str) -> Self {
        let (gone, idle, last_failure) = Default::default();
        Self { address: address.to_owned(), gone, idle, last_failure }
    }

    /// A connection that is ready for one request. Dropping it closes it, which the other node takes for the client's
    /// leaving.
    pub async fn connection(&self) -> Result<SendRequest<Outgoing>, String> {
        while let Some(mut connection) = self.take_idle() {
            if connection.ready().await.is_ok() {
                return Ok(connection);
            }
        }
        if let Some((_, why)) = self.last_failure.lock().clone().filter(|(at, _)| at.elapsed() < REST) {
            return Err(why);
        }
        let outcome = tokio::time::timeout(CONNECT_TIMEOUT, Box::pin(self.connect())).await;
        outcome.unwrap_or_else(|_| Err(io::ErrorKind::TimedOut.into())).map_err(|error| {
            let why = error.to_string();
            let before = self.last_failure.lock().replace((Instant::now(), why.clone()));
            if before.is_none_or(|(at, _)| at.elapsed() > KEEP_IDLE) {
                tracing::warn!(address = self.address, %error, "cannot reach another node");
            }
            why
        })
    }

    fn take_idle(&self) -> Option<SendRequest<Outgoing>> {
        self.idle.lock().pop().map(|(_, connection)| connection)
    }

    /// Takes back a connection whose answer has been read to its end.
    pub fn keep(&self, connection: SendRequest<Outgoing>) {
        self.idle.lock().push((Instant::now(), connection));
    }

    pub fn close_idle(&self) {
        self.idle.lock().retain(|(since, _)| since.elapsed() < KEEP_IDLE);
    }

    async fn connect(&self) -> io::Result<SendRequest<Outgoing>> {
        let url = Url::parse(&self.address).map_err(io::Error::other)?;
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let stream = TcpStream::connect((host, url.port_or_known_default().unwrap_or_default())).await?;
        stream.set_nodelay(true)?;
        // Two nodes may lose each other while both keep their leases. A request on that line would wait for ever.
        sockopt::set_socket_keepalive(&stream, true)?;
        sockopt::set_tcp_keepidle(&stream, PROBE_EVERY)?;
        sockopt::set_tcp_keepintvl(&stream, PROBE_EVERY)?;
        #[cfg(target_os = "linux")]
        sockopt::set_tcp_user_timeout(&stream, 3 * PROBE_EVERY.as_millis() as u32)?;
        if url.scheme() == "http" {
            return speak(stream).await;
        }
        let name = ServerName::try_from(host.to_owned()).map_err(io::Error::other)?;
        speak(TLS.connect(name, stream).await?).await
    }
}

async fn speak(stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static) -> io::Result<SendRequest<Outgoing>> {
    let (sender, connection) = handshake(TokioIo::new(stream)).await.map_err(io::Error::other)?;
    tokio::spawn(connection.with_upgrades());
    Ok(sender)
}
