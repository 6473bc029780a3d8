//! The real binary, tested from outside through HTTP, signals and its data folder.

mod cluster;
mod console;
mod conventions;
mod crash;
mod documents;
#[cfg(target_os = "linux")]
mod edges;
#[cfg(target_os = "linux")]
mod failing_machine;
mod idempotency;
mod limits;
mod logs;
mod mailboxes;
mod metrics;
mod namespaces;
mod nouns;
#[cfg(target_os = "linux")]
mod openapi;
mod routes;
mod shutdown;
mod starting;
mod stored;
mod support;
mod tls;
mod tokens;
mod waiting;
mod webhooks;
