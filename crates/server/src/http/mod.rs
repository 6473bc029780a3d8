//! HTTP in front of the engines.
//!
//! [`connection`] reads a request and writes its response. [`serving`] is everything in between, and [`routes`] says
//! which handler that ends in.

mod answer;
mod body;
mod budget;
mod calling;
mod chunked;
mod conditions;
mod connection;
mod cors;
mod credentials;
mod direct;
#[cfg(test)]
mod direct_against_hyper;
mod documents;
mod history_csv;
mod lanes;
mod line;
mod metrics;
mod namespace_calls;
mod open_routes;
mod operator;
mod pages;
mod pass_check;
mod relay;
mod request;
mod routes;
mod serving;
mod socket;
mod streams;
mod turns;
mod unreadable;

use std::sync::{Arc, atomic::AtomicU64};

pub use connection::accept;
use tokio::sync::Semaphore;

use self::{body::Bodies, calling::Calling, line::Lines, routes::Routes};
use crate::{Config, Origins, admin_token::AdminToken, engines::Engines, namespaces::Namespaces};

/// Everything that a request may need.
pub struct App {
    pub engines: Arc<Engines>,
    pub namespaces: Namespaces,
    routes: Routes,
    admin_token: AdminToken,
    bodies: Bodies,
    uploads: documents::Uploads,
    fresh_previews: documents::FreshPreviews,
    lines: Arc<Lines>,
    calling: Arc<Calling>,
    /// One permit per request that is being forwarded to another node.
    relaying: Arc<Semaphore>,
    forwarded: AtomicU64,
    origins: Origins,
}

impl App {
    pub fn new(config: &Config, admin_token: &str, namespaces: Namespaces) -> Self {
        Self {
            engines: Arc::clone(&namespaces.engines),
            namespaces,
            routes: Routes::new(),
            admin_token: AdminToken::new(admin_token, config),
            bodies: Bodies::new(config.max_request),
            uploads: documents::Uploads::new(config.max_upload),
            fresh_previews: documents::FreshPreviews::default(),
            lines: Lines::new(config.max_connections),
            calling: Calling::new(config.max_waiting),
            relaying: Arc::new(Semaphore::new(Config::waiting_share(config.max_connections))),
            forwarded: AtomicU64::new(0),
            origins: config.cors_origins.clone(),
        }
    }
}
