//! The Rust client for Anteroom.
//!
//! [`Client::call`] makes any call of [`api`], and retries it where that is safe. [`Client::worker`] runs a handler
//! over the jobs of a queue, [`Client::reader`] reads a mailbox, and [`Client::upload`] sends a document.
//!
//! ```no_run
//! use anteroom_client::{Client, Done, Task, api::{Json, Name}};
//!
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! let client = Client::from_env()?;
//! let queue: Name = "greetings".parse()?;
//! client.put(&queue, Json::of("Ada")?).await?;
//!
//! let greet = |task: Task<String>| async move { Done::with(&format!("Hello, {}", task.payload)) };
//! client.worker(queue).concurrency(8).run(greet).await?;
//! # Ok(())
//! # }
//! ```

#![warn(missing_docs)]

mod client;
mod documents;
mod download;
mod error;
mod gather;
mod nodes;
mod pin;
mod reader;
mod retry;
mod shortcuts;
mod transfer;
mod transport;
mod worker;

pub use anteroom_api as api;
pub use client::{Client, DEFAULT_URL, LONG_POLL, RawRequest};
pub use download::Download;
pub use error::{ConfigError, Error};
pub use reader::Reader;
pub use reqwest::Method;
pub use transport::is_loopback;
pub use worker::{Done, Ending, Failed, Progress, Report, Stopper, Summary, Task, Worker};
