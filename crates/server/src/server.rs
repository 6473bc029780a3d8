//! Starting and stopping.

use std::{
    io,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    sync::Arc,
    time::Duration,
};

use anteroom_store::SqliteStore;
use tokio::net::{TcpListener, TcpSocket};

use crate::{
    Config,
    cluster::Cluster,
    data_folder::DataFolder,
    documents::Documents,
    engines::Engines,
    http::{self, App},
    namespaces::Namespaces,
    start_error::{MIN_ADMIN_TOKEN, StartError},
    tls::Tls,
};

/// Connections that may wait to be accepted: after a restart every client returns at once.
const BACKLOG: u32 = 8192;
/// How long requests and webhooks under way get to finish at a stop.
const GRACE: Duration = Duration::from_secs(5);

/// A server that has loaded its data and is listening.
pub struct Server {
    listener: TcpListener,
    tls: Option<Tls>,
    url: String,
    console_link: String,
    app: Arc<App>,
    folder: DataFolder,
}

impl Server {
    /// Locks the data folder, listens and loads. Nobody is answered before [`Self::run`].
    pub async fn start(config: Config) -> Result<Self, StartError> {
        if config.cluster.is_some() && config.admin_token.is_none() {
            return Err(StartError::Cluster("--database-url needs ANTEROOM_ADMIN_TOKEN, the same on every node"));
        }
        if config.cluster.is_some() && config.files.is_none() {
            return Err(StartError::Cluster(
                "--database-url needs --files: s3://BUCKET, or a folder that all nodes share",
            ));
        }
        let folder = DataFolder::lock(&config.data)?;
        SqliteStore::make_room(&folder.namespaces());
        let admin_token = config.admin_token.clone().map_or_else(|| folder.admin_token(), Ok)?;
        if admin_token.len() < MIN_ADMIN_TOKEN || !admin_token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(StartError::WeakAdminToken);
        }
        let tls = config
            .tls
            .clone()
            .map(|files| Tls::load(files, folder.certificate()))
            .transpose()
            .map_err(StartError::Tls)?;
        // Before the load, so that a taken port is reported at once and early clients wait instead of failing.
        let (listener, address) = listen(&config.listen)
            .await
            .map_err(|cause| StartError::Listen { address: config.listen.clone(), cause })?;
        let url = format!("{}://{}", if tls.is_some() { "https" } else { "http" }, reachable(address));
        let documents = Documents::new(&config).map_err(StartError::Files)?;
        documents.files.check().await.map_err(StartError::Files)?;
        let engines = Arc::new(Engines::new(&config, documents));
        let namespaces = match &config.cluster {
            Some(cluster) => {
                let bound = Some(&*url).filter(|_| !address.ip().is_unspecified());
                let cluster = Cluster::join(cluster, bound, &folder, &engines.documents.files).await?;
                Namespaces::share(engines, cluster)
            }
            None => Namespaces::load(engines, SqliteStore::open(&folder.namespaces())?, &url).await?,
        };
        let token: String = url::form_urlencoded::byte_serialize(admin_token.as_bytes()).collect();
        let console_link = format!("{url}/console#token={token}");
        Ok(Self {
            listener,
            tls,
            url,
            console_link,
            app: Arc::new(App::new(&config, &admin_token, namespaces)),
            folder,
        })
    }

    /// Where programs on this machine reach the server.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Opens the console as the admin. It holds the admin token, so it belongs in no log.
    pub fn console_link(&self) -> &str {
        &self.console_link
    }

    /// Serves until `stop`. Then answers the waiting requests, lets the others finish, and stores what is left.
    pub async fn run(self, stop: impl Future<Output = ()>) -> Result<(), StartError> {
        let Self { listener, tls, url, app, folder, .. } = self;
        // Only now, so that whoever finds the address and asks for a stop gets an orderly one.
        folder.record_address(&url)?;
        tracing::info!("serving on {url}");
        let pulse = tokio::spawn(Arc::clone(&app.engines).keep_pulse());
        let stop = async {
            stop.await;
            if let Some(cluster) = app.namespaces.cluster() {
                cluster.hand_over().await;
            }
        };
        tokio::select! {
            () = http::accept(listener, tls, Arc::clone(&app)) => {}
            () = stop => {}
        }
        tracing::info!("stopping");
        let shared = &app.engines.shared;
        shared.stopping.cancel();
        app.engines.drain();
        shared.tasks.close();
        if tokio::time::timeout(GRACE, shared.tasks.wait()).await.is_err() {
            tracing::warn!("{} connections or webhooks did not finish in time", shared.tasks.len());
        }
        if let Some(cluster) = app.namespaces.cluster() {
            cluster.leave().await;
        }
        app.engines.close().await;
        pulse.abort();
        // It holds the engines, whose files close when they are dropped.
        let _ = pulse.await;
        drop(folder);
        tracing::info!("stopped");
        Ok(())
    }
}

async fn listen(address: &str) -> io::Result<(TcpListener, SocketAddr)> {
    let address = tokio::net::lookup_host(address).await?.next().ok_or(io::ErrorKind::AddrNotAvailable)?;
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    let listener = socket.listen(BACKLOG)?;
    listener.local_addr().map(|address| (listener, address))
}

fn reachable(mut address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
    }
    address
}
