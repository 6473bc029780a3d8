//! Anteroom's server: an engine around each namespace's core, HTTP in front of them, and the webhook sender.

mod admin_token;
mod cluster;
mod config;
mod data_folder;
mod documents;
pub mod engine;
pub mod files;
mod http;
mod namespaces;
mod server;
mod tls;
pub mod transfer;
mod webhooks;

pub use anteroom_core::{AllowList, Limits};
pub use cluster::ClusterConfig;
pub use config::Config;
pub use http::Origins;
pub use server::{Server, StartError};
pub use tls::TlsFiles;
