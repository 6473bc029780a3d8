//! HTTP clients that connect only to addresses which have been checked.

use std::{
    net::SocketAddr,
    sync::{Arc, OnceLock},
    time::Duration,
};

use anteroom_core::Limits;
use reqwest::{
    Client, Url,
    dns::{Addrs, Name, Resolve, Resolving},
};

/// Below the 5 s after which common servers close an idle connection, since racing that would cost an attempt.
const KEEP_IDLE: Duration = Duration::from_secs(4);

/// Made on first use: most servers send no webhooks, and loading certificates takes time and memory.
pub struct Clients {
    limits: Arc<Limits>,
    plain: OnceLock<Client>,
    secure: OnceLock<Client>,
}

impl Clients {
    pub fn new(limits: Arc<Limits>) -> Self {
        Self { limits, plain: OnceLock::new(), secure: OnceLock::new() }
    }

    pub fn for_url(&self, url: &Url) -> reqwest::Result<&Client> {
        let is_secure = url.scheme() == "https";
        let slot = if is_secure { &self.secure } else { &self.plain };
        if let Some(client) = slot.get() {
            return Ok(client);
        }
        anteroom_store::tls_provider();
        let builder = Client::builder()
            .user_agent(concat!("Anteroom/", env!("CARGO_PKG_VERSION")))
            .dns_resolver(CheckingResolver(Arc::clone(&self.limits)))
            // A proxy would resolve the name itself, and a redirect could name an address: both skip the check.
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .pool_max_idle_per_host(32)
            .pool_idle_timeout(KEEP_IDLE);
        // Plain HTTP must work on a machine without certificates.
        let client = if is_secure { builder } else { builder.tls_certs_only([]) }.build()?;
        Ok(slot.get_or_init(|| client))
    }
}

/// Gives the connector only the addresses that pass, so the name cannot point elsewhere between check and use.
struct CheckingResolver(Arc<Limits>);

impl Resolve for CheckingResolver {
    fn resolve(&self, name: Name) -> Resolving {
        let limits = Arc::clone(&self.0);
        Box::pin(async move {
            let host = name.as_str();
            let check = |address: SocketAddr| limits.webhook_allow.check(host, address.ip()).map(|()| address);
            let checked: Vec<_> = tokio::net::lookup_host((host, 0)).await?.map(check).collect();
            match checked.first() {
                Some(Err(why)) if checked.iter().all(Result::is_err) => Err(why.clone().into()),
                _ => Ok(Box::new(checked.into_iter().flatten()) as Addrs),
            }
        })
    }
}
