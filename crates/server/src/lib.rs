//! Anteroom's server: an engine around each namespace's core, HTTP in front of them, and the webhook sender.
//!
//! [`Server`] runs one from a [`Config`], and [`transfer`] works on data folders and exports without one.

mod admin_token;
mod blocking;
mod cluster;
mod config;
mod data_folder;
mod disk;
mod documents;
pub mod engine;
mod engines;
mod files;
mod http;
mod namespaces;
mod origins;
mod server;
mod start_error;
mod tls;
pub mod transfer;
mod webhooks;

pub use anteroom_core::{AllowList, Limits};
pub use config::{ClusterConfig, Config};
pub use origins::Origins;
pub use server::Server;
pub use start_error::StartError;
pub use tls::TlsFiles;
